"""Tiles in which a load and a store reach one place by different ways, on some of the inputs."""

from backend.ir import tree
from backend.ir.module import Address, Data, Function, Module, Run, StackSlot
from backend.ir.operators import OPS
from backend.ir.tree import AddressOf, Const, Expr, Stmt, Var
from backend.ir.types import CC, I64, INTS, PTR
from fuzz.generate.choices import Choices

_STEPS = (0, 8)
_OBJECT_BYTES = 32
_SERIAL, _POINTER, _FLAG = Var("serial", I64), Var("p", PTR), Var("flag", CC)
_I, _J = Var("i", I64), Var("j", I64)


def _apply(name: str, *operands: Expr) -> Expr:
    return tree.Apply(OPS[name], list(operands))


def _ways() -> list[Expr]:
    """From the one that says most about where it leads to those that say least."""
    return [
        AddressOf("first"),
        AddressOf("slot"),
        _apply("offset.ptr", AddressOf("first"), _I),
        _apply("offset.ptr", AddressOf("first"), _J),
        _apply("select.ptr", _FLAG, AddressOf("first"), AddressOf("slot")),
        _POINTER,
        _apply("offset.ptr", _POINTER, _I),
    ]


WAYS = range(len(_ways()))


def around_stores(way: int, choices: Choices, inputs: int) -> Module:
    """A load by one way on both sides of a store by each way, in a row or in a short loop."""
    total, turn = Var("total", I64), Var("turn", CC)
    body: list[Stmt] = [tree.Assign([total], [_SERIAL])]

    def address(way: int, step: int) -> Expr:
        return _apply("offset.ptr", _ways()[way], Const(I64, step))

    for other in WAYS:
        for stored_step in _STEPS:
            type, step = choices.pick(INTS), choices.pick(_STEPS)
            # A number that no earlier store has left there.
            news = Const(I64, 0x0101_0101_0101_0101 * (2 * other + 1 + bool(stored_step)))
            store = tree.Store(tree.STORE, I64, [address(other, stored_step), news])
            loads = [_apply(f"load.{type}", address(way, step)) for _ in range(2)]
            before, after = [_mixed_into(total, each) for each in loads]
            if choices.percent(50):
                body += [before, store, after]
                continue
            label = f"again{len(body)}"
            flip = tree.Assign([turn], [_apply("not.cc", turn)])
            body += [tree.Assign([turn], [Const(CC, 0)]), tree.Label(label), before, store, flip]
            body.append(tree.If(turn, (tree.Goto(label),), ()))

    params, slots = (_SERIAL, _POINTER, _FLAG, _I, _J), (StackSlot("slot", _OBJECT_BYTES),)
    main = Function("main", params, (I64,), (*body, tree.Return([total])), slots)
    runs = []
    for serial in range(inputs):
        pointer = Address(choices.pick(("first", "first", "second")), choices.pick(_STEPS))
        i, j = choices.pick(_STEPS), choices.pick(_STEPS)
        runs.append(Run(main.name, (serial, pointer, choices.below(2), i, j)))
    data = {name: Data(name, _OBJECT_BYTES) for name in ("first", "second")}
    return Module(data, {main.name: main}, tuple(runs))


def _mixed_into(total: Var, value: Expr) -> Stmt:
    wide = value if value.type is I64 else _apply(f"zx.i64.{value.type}", value)
    return tree.Assign([total], [_apply("add.i64", _apply("mul.i64", total, Const(I64, 31)), wide)])
