"""Tiles of independent expressions, which one function returns side by side."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from backend.ir import tree
from backend.ir.meaning import Trapped
from backend.ir.module import Data, Function, Module, Run
from backend.ir.operators import OPS, Op
from backend.ir.traverse import walk
from backend.ir.tree import Const, Expr, Var
from backend.ir.types import CC, FLOATS, I64, INTS, Type
from fuzz.generate.choices import Choices
from fuzz.generate.inputs import NO_ROOM, Arguments, distinct_inputs
from fuzz.generate.values import bit_range, interesting, near_midpoint, special

_SCALARS = frozenset([*INTS, *FLOATS, CC])
#: Tells runs apart whose other inputs are the same.
_SERIAL = Var("serial", I64)
_TIES_PER_RUN = 8


def computing_ops() -> list[Op]:
    return [op for op in OPS.values() if _SCALARS.issuperset((*op.params, op.result))]


def _ops_on(type: Type) -> list[Op]:
    return [op for op in computing_ops() if op.params[-1:] == (type,)]


def _variable(type: Type, index: int = 0) -> Var:
    return Var(f"{'xy'[index % 2]}_{type}", type)


def _constant(choices: Choices, type: Type) -> Const:
    """Often one that is a count of bits."""
    is_count = type.is_int and choices.percent(40)
    return Const(type, choices.below(type.bits + 1) if is_count else special(choices, type))


def _applied(choices: Choices, op: Op, given: Mapping[int, Expr]) -> Expr:
    """The operands that are not given are variables."""
    args = [given.get(at) or _variable(type, at) for at, type in enumerate(op.params)]
    if op.name == "bits":
        args[1:] = [Const(op.type, bound) for bound in bit_range(choices, op.type)]
    return tree.Apply(op, args)


def with_constant(type: Type, bits: int, choices: Choices, inputs: int) -> Module:
    """Every operator with one constant, on inputs that include its neighbours."""
    probes = []
    for op in _ops_on(type):
        places = [at for at, param in enumerate(op.params) if param is type]
        operands: dict[int, Expr] = dict.fromkeys(places, _variable(type))
        if op.commutative and choices.percent(75):
            places = places[1:]
        for place in places if len(op.params) > 1 else ():
            probes.append(_applied(choices, op, operands | {place: Const(type, bits)}))
    return _returning(choices, probes, inputs, neighbours_of=Const(type, bits))


def on_constants(type: Type, choices: Choices, inputs: int) -> Module:
    probes = []
    for op in _ops_on(type) * 2:
        operands = {at: _constant(choices, param) for at, param in enumerate(op.params)}
        if choices.percent(50):
            operands[0] = Const(op.params[0], interesting(choices, op.params[0]))
        probes.append(_applied(choices, op, operands))
    return _returning(choices, probes, inputs)


def on_variables_and_loads(type: Type, choices: Choices, inputs: int) -> Module:
    """Each load has an object to itself, or its one use would become many."""
    probes: list[Expr] = []
    data: dict[str, Data] = {}
    for op in _ops_on(type):
        places = [at for at, param in enumerate(op.params) if param is type]
        probes.append(_applied(choices, op, {}))
        if len(places) > 1:
            probes.append(_applied(choices, op, dict.fromkeys(places, _variable(type))))
        for place in () if type is CC or op.traps else places:
            name, contents = f"cell{len(data)}", interesting(choices, type)
            data[name] = Data(name, type.size, contents.to_bytes(type.size, "little"))
            load = tree.Apply(OPS[f"load.{type}"], [tree.AddressOf(name)])
            probes.append(_applied(choices, op, {place: load}))
    return _returning(choices, probes, inputs)._replace(data=data)


def near_ties(type: Type, choices: Choices, inputs: int) -> Module:
    """Every operator that may round its operand, on many numbers that are hard to round."""
    params = [Var(f"x{index}", type) for index in range(_TIES_PER_RUN)]
    rounding = [op for op in _ops_on(type) if op.params[0].is_float or op.result.is_float]
    unary = [op for op in rounding if len(op.params) == 1 and not op.traps]
    probes = [tree.Apply(op, [param]) for op in unary for param in params]
    ties = [[near_midpoint(choices, type) for _ in params] for _ in range(inputs)]
    return _module(probes, [_SERIAL, *params], [(at, *each) for at, each in enumerate(ties)])


def on_each_other(outer: Op, choices: Choices, inputs: int) -> Module:
    """One operator on the result of every operator that suits it."""
    places = [0] if outer.name == "bits" else range(len(outer.params))
    probes = []
    for inner in computing_ops():
        suitable = [at for at in places if outer.params[at] is inner.result]
        if inner.makes_nan and outer.reveals in suitable:
            suitable.remove(outer.reveals)
        if not suitable:
            continue
        forms = [_with_last_constant(choices, inner), _applied(choices, inner, {})]
        if len(outer.params) > 1 or len(inner.params) == 1:
            forms = [forms[choices.percent(35) and not inner.traps]]
        for form in forms:
            place = suitable[0] if choices.percent(70) else choices.pick(suitable)
            operands = {place: form}
            if len(places) == 2 and choices.percent(30):
                # The inner operator's own operand, once more.
                operands[1 - place] = _variable(outer.params[1 - place])
            elif place == 1 and choices.percent(60):
                operands[0] = _constant(choices, outer.params[0])
            probes.append(_with_last_constant(choices, outer, operands, chance=60))
    return _returning(choices, probes, inputs)


def on_own_operand(outer: Op, choices: Choices, inputs: int) -> Module:
    """x and something made from x, which is the shape of most tricks with bits."""
    x, probes = _variable(outer.type), []
    for inner in _ops_on(outer.type):
        if inner.result is outer.type and inner.params[0] is outer.type:
            near_zero = Const(outer.type, choices.pick((1, 2, -1, -2)) & outer.type.mask)
            made = [_with_last_constant(choices, inner)]
            made += [_applied(choices, inner, {1: near_zero})] * (len(inner.params) == 2)
            probes += [tree.Apply(outer, choices.shuffled([x, each])) for each in made]
    return _returning(choices, probes, inputs)


def _with_last_constant(
    choices: Choices, op: Op, given: Mapping[int, Expr] | None = None, chance: int = 100
) -> Expr:
    operands: dict[int, Expr] = {}
    if len(op.params) > 1 and choices.percent(chance):
        operands[len(op.params) - 1] = _constant(choices, op.params[-1])
    return _applied(choices, op, {**operands, **(given or {})})


def _returning(
    choices: Choices, probes: Sequence[Expr], inputs: int, neighbours_of: Const | None = None
) -> Module:
    """A probe that would trap is left out, since it would hide the others. Traps have own tiles."""
    params = {_SERIAL.name: _SERIAL}
    literals: dict[Type, list[int]] = defaultdict(list)
    for node in walk(probes):
        if isinstance(node, Var):
            params.setdefault(node.name, node)
        elif isinstance(node, Const):
            literals[node.type].append(node.bits)
    types = [param.type for param in params.values()]
    drawn = distinct_inputs(choices, types, literals, NO_ROOM, inputs)
    bindings = [dict(zip(params, args, strict=True)) for args in drawn]
    for serial, binding in enumerate(bindings):
        binding[_SERIAL.name] = serial
    if neighbours_of is not None:
        type = neighbours_of.type
        for step, binding in zip((0, -1, 1), bindings, strict=False):
            binding[_variable(type).name] = (neighbours_of.bits + step) & type.mask

    # The order decides which results wait in a spill slot.
    safe = choices.shuffled([probe for probe in probes if not _traps(probe, bindings)])
    return _module(safe, [*params.values()], [tuple(binding.values()) for binding in bindings])


def _module(probes: Sequence[Expr], params: Sequence[Var], inputs: Sequence[Arguments]) -> Module:
    results = tuple(probe.type for probe in probes)
    main = Function("main", tuple(params), results, (tree.Return(probes),))
    return Module({}, {main.name: main}, tuple(Run(main.name, args) for args in inputs))


def _traps(probe: Expr, bindings: Sequence[Mapping[str, object]]) -> bool:
    def value(node: Expr, binding: Mapping[str, object]) -> int:
        if isinstance(node, tree.Apply):
            assert node.op.meaning is not None
            return node.op.meaning(*[value(arg, binding) for arg in node.args])
        bits = binding[node.name] if isinstance(node, Var) else getattr(node, "bits", None)
        assert isinstance(bits, int)
        return bits

    if not any(isinstance(node, tree.Apply) and node.op.traps for node in (probe, *probe.args)):
        return False
    try:
        for binding in bindings:
            value(probe, binding)
    except Trapped:
        return True
    return False
