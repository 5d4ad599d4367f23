"""Tiles of calls, with about as many arguments as there are registers to pass them in."""

from itertools import product

from backend.ir import tree
from backend.ir.errors import Position
from backend.ir.module import Declaration, Function, Module, Run
from backend.ir.operators import OPS
from backend.ir.tree import Const, Stmt, Var
from backend.ir.types import FLOATS, I64, INTS, VECTORS, Signature, Type
from fuzz.generate.choices import Choices

#: The integer arguments and the float ones. System V has registers for 6 and for 8.
COUNTS = tuple(product(range(4, 10), (0, 8, 9)))


def passing(ints: int, floats: int, choices: Choices, inputs: int) -> Module:
    """`main` calls a function, which tail-calls another, which calls an extern with all it got."""
    types = [choices.pick(INTS) for _ in range(ints - 1)]
    types += [choices.pick(FLOATS) for _ in range(floats)]
    types += [choices.pick(VECTORS)] * choices.percent(20)
    params = _variables("a", [I64, *choices.shuffled(types)])
    results = tuple(choices.pick(params).type for _ in range(choices.pick((1, 2, 3, 3, 4, 6))))
    received = _variables("r", [*results])

    def forwarding(name: str, own: list[Var], callee: str, args: list[Var]) -> Function:
        call: Stmt = tree.Call(received, callee, args)
        if len(received) == 1:
            call = tree.Assign(received, [tree.CallExpr(results[0], callee, args)])
        return Function(name, tuple(own), results, (call, tree.Return(received)))

    # The tail call passes a few arguments more, or fewer, or as many.
    passed = [*choices.shuffled(params), *params[:2]][: len(params) + choices.between(-2, 2)]
    last = _variables("b", [each.type for each in passed])
    functions = [
        forwarding("main", params, "middle", params),
        Function("middle", tuple(params), results, (tree.TailCall("last", passed),)),
        forwarding("last", last, "observe", last),
    ]
    # Some runs leave all these frames by a raise.
    count = next(each for each in last if each.type.is_int)
    is_small = tree.Apply(
        OPS[f"ltu.{count.type}"], [count, Const(count.type, count.type.sign // 4)]
    )
    leave = tree.If(is_small, (tree.Raise(Const(I64, 1), Position(1, 1)),))
    functions[-1] = functions[-1]._replace(body=(leave, *functions[-1].body))
    observe = Declaration("observe", Signature(tuple(each.type for each in last), results))
    runs = [
        Run(
            choices.pick(("main", "middle")),
            (serial, *(choices.bits(each.type.bits) for each in params[1:])),
        )
        for serial in range(inputs)
    ]
    by_name = {function.name: function for function in functions}
    return Module({}, by_name, tuple(runs), {observe.name: observe})


def _variables(stem: str, types: list[Type]) -> list[Var]:
    return [Var(f"{stem}{index}", type) for index, type in enumerate(types)]
