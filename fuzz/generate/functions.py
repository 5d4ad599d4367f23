"""Functions and calls. A function calls only finished ones, and itself to a bounded depth."""

from collections.abc import Sequence

from backend.ir import tree
from backend.ir.module import Function
from backend.ir.tree import Expr, Stmt, Var
from backend.ir.types import PTR, Type
from fuzz.generate import control
from fuzz.generate.expressions import expression, variable_value
from fuzz.generate.scope import Callee, Program, Scope
from fuzz.generate.statements import assignment, define, publish, returning

_MAX_RECURSION = 3


def result_types(program: Program) -> list[Type]:
    count = program.choices.pick((1, 1, 2, 2, 3, 0, 6))
    return [program.choices.pick(program.profile.types) for _ in range(count)]


def write_function(scope: Scope, name: str, budget: int, *, is_entry: bool = False) -> Callee:
    """Fill a new scope with a function, and add that to the program."""
    choices, profile = scope.choices, scope.profile
    limit = scope.program.spent + budget
    count = choices.between(2 if is_entry else 0, profile.max_params)
    # An integer comes first: conditions, counts and missing types are all made from integers.
    types = [choices.pick(profile.ints if at == 0 else profile.types) for at in range(count)]
    params = [scope.new_variable(type, "a") for type in types]
    scope.visible += params
    # Some keep their values, or a long function would soon have nothing but zeros to work on.
    scope.frozen.update(param.name for param in params[::3])
    if is_entry:
        scope.strict.update(param.name for param in params)
    is_recursive = bool(params) and not is_entry and budget >= 12 and choices.percent(20)
    callee = Callee(name, tuple(params), frozenset(scope.strict), scope.results, is_recursive)

    body: list[Stmt] = []
    if is_recursive:
        body += control.fill(scope, budget // 3)
        body.append(_recursion(scope, callee))
    # The return reads as many of the unread values as it can, and so saves publishing them.
    still_owed = control.PUBLISHING_COST * (len(scope.unread) - min(len(scope.results), 1))
    body += control.fill(scope, max(limit - scope.program.spent - still_owed - 1, 1))
    final = returning(scope)
    body += [publish(scope, variable) for variable in list(scope.unread.values())]
    body.append(final)

    scope.program.functions[name] = Function(
        name, callee.params, scope.results, tuple(body), tuple(scope.slots)
    )
    return callee._replace(cost=scope.cost * (1 + _MAX_RECURSION * is_recursive))


def _recursion(scope: Scope, callee: Callee) -> Stmt:
    depth = callee.params[0]
    body: list[Stmt] = []
    with control.nested(scope, body):
        shallower = scope.apply(f"sub.{depth.type}", depth, 1)
        body.append(_call_statement(scope, callee, _arguments(scope, callee, shallower)))
    scope.spend()
    return tree.If(scope.apply(f"ne.{depth.type}", depth, 0), tuple(body))


def _arguments(scope: Scope, callee: Callee, depth: Expr | None = None) -> list[Expr]:
    args = []
    if callee.is_recursive:
        type = callee.params[0].type
        args.append(
            depth or scope.apply(f"and.{type}", variable_value(scope, type), _MAX_RECURSION)
        )
    for param in callee.params[len(args) :]:
        budget = scope.choices.percent(15)
        args.append(expression(scope, param.type, budget, param.name in callee.strict_params))
    scope.cost += scope.repeats * callee.cost
    return args


def _call_statement(scope: Scope, callee: Callee, args: Sequence[Expr]) -> Stmt:
    targets = [Var(scope.program.fresh_name("r"), type) for type in callee.results]
    if scope.choices.percent(10):
        targets = []
    for target in targets:
        scope.define(target)
    if len(targets) == 1:
        return assignment(scope, targets, [tree.CallExpr(targets[0].type, callee.name, args)])
    scope.spend()
    return tree.Call(targets, callee.name, args)


def _find_callee(scope: Scope, results: Sequence[Type] | None, budget: int) -> Callee | None:
    """A function with these results, old or new, that will not make the run too long."""
    program = scope.program
    affordable = (200 + 2 * program.size) // scope.repeats
    suitable = [
        callee
        for callee in program.callees[-16:]
        if callee.cost <= affordable and (results is None or callee.results == tuple(results))
    ]
    if suitable and scope.choices.percent(60):
        return scope.choices.pick(suitable)
    if budget < 3 or scope.depth >= control.MAX_DEPTH:
        return None
    inner = Scope(program, scope.grammar, results or result_types(program), scope.depth + 1)
    # The callee's loops multiply with those around this call.
    inner.repeats = scope.repeats
    size = scope.choices.between(2, min(budget, 10 + program.size // 4))
    callee = write_function(inner, program.fresh_name("f"), size)
    program.callees.append(callee._replace(cost=callee.cost // scope.repeats))
    return program.callees[-1]


def call(scope: Scope, budget: int) -> list[Stmt]:
    callee = _find_callee(scope, None, budget - 2)
    if callee is None:
        return define(scope, budget)
    return [_call_statement(scope, callee, _arguments(scope, callee))]


def embedded(scope: Scope, type: Type, budget: int) -> Expr | None:
    """A call or a let, whose effects test the order of evaluation."""
    if scope.choices.percent(50):
        callee = _find_callee(scope, [type], budget + 2)
        return callee and tree.CallExpr(type, callee.name, _arguments(scope, callee))
    if scope.depth >= control.MAX_DEPTH:
        return None
    body = control.block(scope, budget)
    return tree.Let(body, expression(scope, type, 0, strict=type is PTR))
