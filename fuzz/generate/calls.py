"""Calls of every kind. A function calls only finished ones, and itself to a bounded depth."""

from collections.abc import Sequence

from backend.ir import tree
from backend.ir.module import Declaration
from backend.ir.tree import Expr, Stmt, Var
from backend.ir.types import I64, PTR, REF, Signature, Type
from fuzz.generate import control
from fuzz.generate.expressions import even_condition, expression, rare_condition, variable_value
from fuzz.generate.scope import Callee, Program, Scope
from fuzz.generate.statements import define, raise_sometimes

MAX_RECURSION = 3


def result_types(program: Program) -> list[Type]:
    count = program.choices.pick((1, 1, 2, 2, 3, 0, 6))
    return [program.choices.pick(program.profile.types) for _ in range(count)]


def _can_be_extern(types: Sequence[Type], results: Sequence[Type]) -> bool:
    """A stand-in's pointer is null, which no `ptr` here may be."""
    return REF not in (*types, *results) and PTR not in results


def _new_extern(program: Program, params: Sequence[Type], results: Sequence[Type]) -> Callee:
    name = program.fresh_name("ext")
    program.externs[name] = Declaration(name, Signature(tuple(params), tuple(results)))
    variables = tuple(Var(f"a{index}", type) for index, type in enumerate(params))
    return Callee(name, variables, frozenset(), tuple(results), cost=5)


def _find_callee(scope: Scope, results: Sequence[Type] | None, budget: int) -> Callee | None:
    """A function with these results, old or new, that will not make the run too long."""
    program, choices = scope.program, scope.choices
    affordable = (200 + 2 * program.size) // scope.repeats
    suitable = [
        callee
        for callee in program.callees[-16:]
        if callee.cost <= affordable
        and (results is None or callee.results == tuple(results))
        and (scope.may_raise or not callee.may_raise)
    ]
    if suitable and choices.percent(50):
        return choices.pick(suitable)
    if results is None:
        results = result_types(program)
    if scope.profile.has_externs and choices.percent(40) and _can_be_extern((), results):
        types = [type for type in scope.profile.types if type is not REF]
        params = [choices.pick(types) for _ in range(choices.below(scope.profile.max_params + 1))]
        program.callees.append(_new_extern(program, params, results))
    elif budget >= 3 and scope.depth < control.MAX_DEPTH:
        size = choices.between(2, min(budget, 10 + program.size // 4))
        program.callees.append(scope.grammar.function(scope, results, size, None))
    else:
        return None
    return program.callees[-1]


def _twin(scope: Scope, callee: Callee) -> Callee:
    """Another function that the same arguments suit, or else the same one."""
    types = [param.type for param in callee.params]
    if scope.profile.has_externs and _can_be_extern(types, callee.results):
        return _new_extern(scope.program, types, callee.results)
    if scope.depth < control.MAX_DEPTH and scope.choices.percent(50):
        return scope.grammar.function(scope, callee.results, 2, callee)
    return callee


def invocation(
    scope: Scope, callee: Callee, *, depth: Expr | None = None, is_tail: bool = False
) -> tuple[str, list[Expr]]:
    """The name to call and the operands. A tail call must not be given this frame's slots."""
    name, operands = callee.name, []
    if scope.profile.has_indirect_calls and scope.choices.percent(40):
        name = scope.program.sig(Signature(tuple(p.type for p in callee.params), callee.results))
        pointer: Expr = tree.AddressOf(callee.name)
        if scope.choices.percent(70):
            other = tree.AddressOf(_twin(scope, callee).name)
            pointer = scope.apply("select.ptr", even_condition(scope), pointer, other)
        operands.append(pointer)

    for index, param in enumerate(callee.params):
        if index == 0 and callee.is_recursive:
            bounded = f"and.{param.type}"
            operands.append(
                depth or scope.apply(bounded, variable_value(scope, param.type), MAX_RECURSION)
            )
        else:
            strict = param.name in callee.strict_params or (is_tail and param.type is PTR)
            operands.append(expression(scope, param.type, scope.choices.percent(15), strict))
    scope.cost += scope.repeats * callee.cost
    scope.raises |= callee.may_raise
    return name, operands


def call_statement(scope: Scope, callee: Callee, depth: Expr | None = None) -> Stmt:
    name, operands = invocation(scope, callee, depth=depth)
    at = scope.program.position()
    targets = [Var(scope.program.fresh_name("r"), type) for type in callee.results]
    if scope.choices.percent(10):
        targets = []
    # A result that nothing reads still arrives in a register.
    for target in scope.choices.subset(targets) if scope.choices.percent(10) else targets:
        scope.define(target)
    scope.spend()
    if len(targets) == 1:
        return tree.Assign(targets, [tree.CallExpr(targets[0].type, name, operands, at)])
    return tree.Call(targets, name, operands, at)


def call(scope: Scope, budget: int) -> list[Stmt]:
    callee = _find_callee(scope, None, budget - 2)
    return define(scope, budget) if callee is None else [call_statement(scope, callee)]


def tail_call(scope: Scope, budget: int) -> Stmt | None:
    if scope.is_in_try:
        return None
    callee: Callee | None
    if scope.depth < control.MAX_DEPTH and scope.choices.percent(25):
        # One with this function's own signature, whose arguments go where its own lay.
        own = Callee("", tuple(scope.params), frozenset(scope.strict), scope.results)
        callee = scope.grammar.function(scope, scope.results, max(budget, 3), own)
    else:
        callee = _find_callee(scope, scope.results, budget)
    if callee is None:
        return None
    scope.spend()
    return tree.TailCall(*invocation(scope, callee, is_tail=True))


def early_tail_call(scope: Scope, budget: int) -> list[Stmt]:
    condition = rare_condition(scope)
    with scope.leaving():
        leave = tail_call(scope, budget - 4)
    scope.spend()
    return [tree.If(condition, (leave,) if leave else ())]


def guarded(scope: Scope, budget: int) -> list[Stmt]:
    """A `try` around a call, whose callee is likely to raise."""
    if budget < 8 or scope.depth >= control.MAX_DEPTH:
        return define(scope, budget)
    share = control.share_of(scope, budget, 3)
    # Some values are for the handler alone, so that only the exception edge keeps them alive.
    types = [scope.choices.pick(scope.profile.numbers) for _ in range(scope.choices.below(3))]
    kept = [Var(scope.program.fresh_name("kept"), type) for type in types]
    before: list[Stmt] = [tree.Assign([each], [expression(scope, each.type, 1)]) for each in kept]
    scope.spend(len(before))
    outer = scope.is_in_try, scope.may_raise, scope.raises
    scope.is_in_try = scope.may_raise = True
    body: list[Stmt] = []
    with control.nested(scope, body):
        body += control.fill(scope, share)
        if scope.choices.percent(50):
            # A try within this one, so that what follows it is just outside a handler's reach.
            body += guarded(scope, 8)
        body += scope.choices.pick((call, call, call, raise_sometimes))(scope, 5 + 2 * share)
        body += control.fill(scope, share // 2)
    scope.is_in_try, scope.may_raise, scope.raises = outer
    caught = Var(scope.program.fresh_name("e"), I64)
    scope.spend()
    return [
        *before,
        tree.Try(tuple(body), caught, control.block(scope, share // 2, [caught, *kept])),
    ]


def embedded(scope: Scope, type: Type, budget: int) -> Expr | None:
    """A call or a let, whose effects test the order of evaluation."""
    if scope.choices.percent(50):
        callee = _find_callee(scope, [type], budget + 2)
        return callee and tree.CallExpr(type, *invocation(scope, callee), scope.program.position())
    if scope.depth >= control.MAX_DEPTH:
        return None
    body = control.block(scope, budget)
    return tree.Let(body, expression(scope, type, 0, strict=type is PTR))
