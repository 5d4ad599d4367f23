"""Building modules from Python.

Wherever an operand goes, a Python number stands for a literal of the type that the place needs.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from backend.ir import floats, tree
from backend.ir.checker import check_module
from backend.ir.errors import IRError, count_error, unknown
from backend.ir.literals import fit_integer, parse_literal
from backend.ir.module import (
    Constant,
    Data,
    Declaration,
    Expectation,
    Function,
    Module,
    Raises,
    Returns,
    Run,
    StackSlot,
    Traps,
)
from backend.ir.operators import OPS
from backend.ir.traverse import variables
from backend.ir.tree import Body, Expr, Handler, Stmt, Var
from backend.ir.types import CC, I64, PTR, Signature, Type

#: A string is a literal in the text form, such as "nan:0x1" or "null".
Operand = Expr | int | float | str


def _bits(value: int | float | str, type: Type) -> int:
    if isinstance(value, str):
        return parse_literal(value, type)
    if type is CC and isinstance(value, bool):
        return int(value)
    if (type.is_int or type.is_vector) and isinstance(value, int):
        return fit_integer(value, type, str(value))
    if type.is_float and isinstance(value, int):
        return floats.round_ratio(type, value)
    if type.is_float:
        bits = floats.ENCODE[type](value)
        return floats.quiet_nan(type) if bits == floats.ANY_NAN else bits
    raise IRError(f"{value!r} is not a literal of type {type}")


def _operand(value: Operand, type: Type) -> Expr:
    return value if isinstance(value, Expr) else tree.Const(type, _bits(value, type))


def _operands(values: Sequence[Operand], types: Sequence[Type], what: str) -> list[Expr]:
    if len(values) != len(types):
        raise count_error(what, len(types), len(values))
    return list(map(_operand, values, types))


def op(name: str, *operands: Operand, region: str | None = None) -> Expr:
    """An operator application: `op("add.i32", x, 1)`."""
    if name not in OPS:
        raise IRError(unknown("operator", name, OPS))
    return tree.Apply(OPS[name], _operands(operands, OPS[name].params, name), region=region)


class Callee:
    """Something to call: a function, an extern, or a `sig`, which takes the pointer first."""

    def __init__(self, name: str, operand_types: Sequence[Type], results: Sequence[Type]):
        self.name = name
        self.results = tuple(results)
        self.address: Expr = tree.AddressOf(name)
        self._operand_types = operand_types

    def operands(self, args: Sequence[Operand]) -> list[Expr]:
        return _operands(args, self._operand_types, repr(self.name))

    def __call__(self, *args: Operand) -> Expr:
        """A call as an expression."""
        if len(self.results) != 1:
            raise IRError("a call in an expression needs exactly one result")
        return tree.CallExpr(self.results[0], self.name, self.operands(args))


class FunctionBuilder(Callee):
    """Each method adds a statement to the innermost open `with` block."""

    def __init__(self, name: str, params: dict[str, Type], results: Sequence[Type]):
        super().__init__(name, list(params.values()), results)
        self.params = tuple(Var(param, type) for param, type in params.items())
        #: Set this to make the function's code small rather than fast.
        self.for_size = False
        self._names = set(params)
        self._slots: list[StackSlot] = []
        self._open: list[Stmt] = []

    def build(self) -> Function:
        parts = self.params, self.results, tuple(self._open), tuple(self._slots)
        function = Function(self.name, *parts, for_size=self.for_size)
        for name in variables(function):
            if name not in self._names:
                raise IRError(f"{self.name!r} uses {name!r}, which is another function's variable")
        return function

    def var(self, name: str, type: Type, value: Operand | None = None) -> Var:
        if name in self._names:
            raise IRError(f"variable {name!r} is declared twice")
        self._names.add(name)
        variable = Var(name, type)
        if value is not None:
            self.assign(variable, value)
        return variable

    def stack(self, name: str, size: int) -> Expr:
        """Add a stack slot, and return its address."""
        self._slots.append(StackSlot(name, size))
        return tree.AddressOf(name)

    def assign(self, target: Var, value: Operand) -> None:
        self.assign_all([target], [value])

    def assign_all(self, targets: Sequence[Var], values: Sequence[Operand]) -> None:
        types = [target.type for target in targets]
        self._open.append(tree.Assign(targets, _operands(values, types, "the assignment")))

    def store(
        self, type: Type, *operands: Operand, kind: str = "store", region: str | None = None
    ) -> None:
        """`kind` is "store" or "init", after a pointer; or "setfield" or "initfield"."""
        if kind not in tree.STORE_KINDS:
            raise IRError(unknown("kind of store", kind, tree.STORE_KINDS))
        how = tree.STORE_KINDS[kind]
        args = _operands(operands, (*how.place, type), f"{kind}.{type}")
        self._open.append(tree.Store(how, type, args, region=region))

    def call(self, callee: Callee, *args: Operand, into: Sequence[Var] = ()) -> None:
        if len(into) == 1:
            self.assign(into[0], callee(*args))
        else:
            self._open.append(tree.Call(into, callee.name, callee.operands(args)))

    def tailcall(self, callee: Callee, *args: Operand) -> None:
        self._open.append(tree.TailCall(callee.name, callee.operands(args)))

    def ret(self, *values: Operand) -> None:
        self._open.append(tree.Return(_operands(values, self.results, "return")))

    def exit(self, handler: Handler, *args: Operand) -> None:
        types = [param.type for param in handler.params]
        self._open.append(tree.Exit(handler.name, _operands(args, types, f"exit {handler.name}")))

    def label(self, name: str) -> None:
        self._open.append(tree.Label(name))

    def goto(self, label: str) -> None:
        self._open.append(tree.Goto(label))

    def address_of(self, label: str) -> Expr:
        return tree.AddressOf(label)

    def computed_goto(self, pointer: Expr, labels: Sequence[str]) -> None:
        self._open.append(tree.ComputedGoto(pointer, labels))

    def raise_(self, exception: Operand, *, trace: bool = True) -> None:
        self._open.append(tree.Raise(_operand(exception, I64), is_traced=trace))

    def live(self, *named: Var) -> None:
        self._open.append(tree.Live(named))

    def kill(self, *named: Var) -> None:
        self._open.append(tree.Kill(named))

    def note(self, text: str) -> None:
        self._open.append(tree.Note(text))

    def checkbound(self, type: Type, index: Operand, limit: Operand) -> None:
        self._open.append(tree.CheckBound(type, _operand(index, type), _operand(limit, type)))

    def trap(self, kind: str) -> None:
        self._open.append(tree.Trap(kind))

    def let(self, build: Callable[[], Expr]) -> Expr:
        """An expression that runs the statements `build` adds, then gives what `build` returns."""
        with self._nested() as body:
            result = build()
        return tree.Let(tuple(body), result)

    @contextmanager
    def _nested(self) -> Iterator[list[Stmt]]:
        outer, self._open = self._open, []
        try:
            yield self._open
        finally:
            self._open = outer

    @contextmanager
    def _fill(self, kind: type[Stmt], what: str, place: Callable[[Stmt], int]) -> Iterator[None]:
        """Fill one block of the statement that was added last."""
        if not self._open or not isinstance(self._open[-1], kind):
            raise IRError(f"{what} must follow its {kind.__name__.lower()}")
        with self._nested() as body:
            yield
        last = self._open[-1]
        blocks: list[Body] = list(last.blocks)
        blocks[place(last)] = tuple(body)
        self._open[-1] = last.replace(blocks=tuple(blocks))

    @contextmanager
    def if_(self, condition: Operand, chance: float | None = None) -> Iterator[None]:
        with self._nested() as body:
            yield
        self._open.append(tree.If(_operand(condition, CC), tuple(body), chance=chance))

    @contextmanager
    def else_(self) -> Iterator[None]:
        with self._fill(tree.If, "else", lambda _: 1):
            yield

    @contextmanager
    def loop(self) -> Iterator[None]:
        with self._nested() as body:
            yield
        self._open.append(tree.Loop(tuple(body)))

    def switch(self, index: Expr) -> None:
        """Begin a switch. Its `case` and `default` blocks follow."""
        self._open.append(tree.Switch(index.type, index, [], [()]))

    @contextmanager
    def case(self, *values: int) -> Iterator[None]:
        last = self._open[-1] if self._open else None
        if isinstance(last, tree.Switch):
            cases = (*last.cases, tuple(_bits(value, last.type) for value in values))
            blocks = (*last.blocks[:-1], (), last.blocks[-1])
            self._open[-1] = last.replace(cases=cases, blocks=blocks)
        with self._fill(tree.Switch, "case", lambda _: -2):
            yield

    @contextmanager
    def default(self) -> Iterator[None]:
        with self._fill(tree.Switch, "default", lambda _: -1):
            yield

    @contextmanager
    def try_(self, caught: str) -> Iterator[None]:
        """The guarded body. `caught` names the variable that an `except_` block gets."""
        with self._nested() as body:
            yield
        self._open.append(tree.Try(tuple(body), self.var(caught, I64), ()))

    @contextmanager
    def except_(self) -> Iterator[Var]:
        statement = self._open[-1] if self._open else None
        with self._fill(tree.Try, "except", lambda _: 1):
            assert isinstance(statement, tree.Try)
            yield statement.caught

    def handler(self, name: str, /, **params: Type) -> Handler:
        """Declare a handler, for use in `catch`, `exit` and `handle`."""
        return Handler(name, tuple(self.var(param, type) for param, type in params.items()))

    @contextmanager
    def catch(self, *handlers: Handler) -> Iterator[None]:
        """The guarded body. A handler is empty unless a `handle` block follows."""
        with self._nested() as body:
            yield
        self._open.append(tree.Catch(handlers, [tuple(body), *[()] * len(handlers)]))

    @contextmanager
    def handle(self, handler: Handler) -> Iterator[tuple[Var, ...]]:
        def place(catch: Stmt) -> int:
            if not isinstance(catch, tree.Catch) or handler not in catch.handlers:
                raise IRError(f"handler {handler.name!r} is not one of this catch")
            return 1 + catch.handlers.index(handler)

        with self._fill(tree.Catch, "a handler", place):
            yield handler.params


class ModuleBuilder:
    def __init__(self) -> None:
        self._data: dict[str, Data] = {}
        self._functions: dict[str, FunctionBuilder] = {}
        self._externs: dict[str, Declaration] = {}
        self._sigs: dict[str, Declaration] = {}
        self._constants: dict[str, Constant] = {}
        self._names: set[str] = set()
        self._runs: list[Run] = []

    def _claim(self, name: str) -> None:
        if name in self._names:
            raise IRError(f"{name!r} is defined twice")
        self._names.add(name)

    def data(self, name: str, size: int, initial: bytes = b"") -> Expr:
        """Add a data object, and return its address."""
        self._claim(name)
        self._data[name] = Data(name, size, initial)
        return tree.AddressOf(name)

    def const(self, name: str, type: Type, value: int | float | str) -> Expr:
        """Add a link-time constant, and return the expression that reads it."""
        self._claim(name)
        self._constants[name] = Constant(name, type, _bits(value, type))
        return tree.LinkConst(name, type)

    def extern(self, name: str, params: Sequence[Type], results: Sequence[Type] = ()) -> Callee:
        self._claim(name)
        self._externs[name] = Declaration(name, Signature(tuple(params), tuple(results)))
        return Callee(name, params, results)

    def sig(self, name: str, params: Sequence[Type], results: Sequence[Type] = ()) -> Callee:
        self._claim(name)
        self._sigs[name] = Declaration(name, Signature(tuple(params), tuple(results)))
        return Callee(name, [PTR, *params], results)

    def function(
        self, name: str, params: dict[str, Type], results: Sequence[Type] = ()
    ) -> FunctionBuilder:
        self._claim(name)
        self._functions[name] = FunctionBuilder(name, params, results)
        return self._functions[name]

    def run(
        self,
        function: FunctionBuilder,
        *args: int | float | str,
        returns: Sequence[int | float | str] | None = None,
        traps: str | None = None,
        raises: int | None = None,
    ) -> None:
        def data(values: Sequence[int | float | str], types: Sequence[Type]) -> tuple[int, ...]:
            if len(values) != len(types):
                raise count_error(f"a run of {function.name!r}", len(types), len(values))
            return tuple(map(_bits, values, types))

        expected: Expectation | None = None
        if traps is not None:
            expected = Traps(traps)
        elif raises is not None:
            expected = Raises(_bits(raises, I64))
        elif returns is not None:
            expected = Returns(data(returns, function.results))
        types = [param.type for param in function.params]
        self._runs.append(Run(function.name, data(args, types), expected))

    def build(self) -> Module:
        """The finished module. Raises `IRError` if it is ill-typed."""
        functions = {name: builder.build() for name, builder in self._functions.items()}
        declarations = dict(self._externs), dict(self._sigs), dict(self._constants)
        module = Module(dict(self._data), functions, tuple(self._runs), *declarations)
        check_module(module)
        return module
