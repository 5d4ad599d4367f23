"""Whole functions."""

from collections.abc import Sequence

from backend.ir import tree
from backend.ir.module import Function
from backend.ir.tree import Stmt, Var
from backend.ir.types import REF, Type
from fuzz.generate import calls, control
from fuzz.generate.scope import Callee, Scope
from fuzz.generate.statements import publish, raise_sometimes, returning


def new_function(
    caller: Scope, results: Sequence[Type], budget: int, like: Callee | None
) -> Callee:
    """A function for `caller` to call. With `like`, it takes that function's parameters."""
    scope = Scope(caller.program, caller.grammar, results, caller.depth + 1)
    # The callee's loops multiply with those around the call.
    scope.repeats = caller.repeats
    scope.may_raise = caller.may_raise
    if like is None:
        params = _new_params(
            scope, scope.choices.below(scope.profile.max_params + 1), scope.profile.types
        )
    else:
        params = list(like.params)
        scope.strict.update(like.strict_params)
    callee = _write(scope, scope.program.fresh_name("f"), params, budget)
    return callee._replace(cost=callee.cost // caller.repeats)


def entry_function(scope: Scope, budget: int) -> Callee:
    """Its arguments come from `run` lines, and so have fixed bits, and are not refs."""
    scope.is_entry = True
    scope.may_raise = scope.choices.percent(scope.profile.risk)
    types = [type for type in scope.profile.types if type is not REF]
    count = scope.choices.between(2, scope.profile.max_params)
    params = _new_params(scope, 1 if scope.profile.is_shallow else count, types)
    if scope.profile.is_shallow:
        # An operator needs two inputs of its type.
        params += [scope.new_variable(type, "a") for type in scope.profile.numbers * 2]
    scope.strict.update(param.name for param in params)
    return _write(scope, "main", params, budget)


def _new_params(scope: Scope, count: int, types: Sequence[Type]) -> list[Var]:
    """An integer comes first: conditions, counts and missing types are all made from integers."""
    chosen = [scope.choices.pick(types if at else scope.profile.ints) for at in range(count)]
    return [scope.new_variable(type, "a") for type in chosen]


def _write(scope: Scope, name: str, params: list[Var], budget: int) -> Callee:
    choices, program = scope.choices, scope.program
    limit = program.spent + budget
    scope.visible += params
    scope.params = params
    if not scope.is_entry:
        # An argument that is passed wrongly shows only if the callee looks at it.
        scope.unread.update((param.name, param) for param in params[-2:] if len(params) > 6)
    # Some keep their values, or a long function would soon have nothing but zeros to work on.
    scope.frozen.update(param.name for param in params[:: 1 if scope.profile.is_shallow else 3])
    is_recursive = bool(params) and not scope.is_entry and budget >= 12 and choices.percent(20)
    callee = Callee(name, tuple(params), frozenset(scope.strict), scope.results, is_recursive)

    body: list[Stmt] = []
    if is_recursive:
        body += control.fill(scope, budget // 3)
        body.append(_recursion(scope, callee))
    ends_with_tail_call = scope.profile.has_tail_calls and choices.percent(40)
    tail_budget = budget // 3 if ends_with_tail_call else 0
    # The return reads as many of the unread values as it can, and so saves publishing them.
    still_owed = control.PUBLISHING_COST * (len(scope.unread) - min(len(scope.results), 1))
    body += control.fill(scope, max(limit - program.spent - still_owed - tail_budget - 1, 1))
    if scope.may_raise and scope.profile.has_exceptions and choices.percent(60):
        body += raise_sometimes(scope, 0)
    # Only a plain return can be made before the statements that precede it: it has no effects.
    final = None if ends_with_tail_call else returning(scope)
    body += [publish(scope, variable) for variable in list(scope.unread.values())]
    body.append(final or calls.tail_call(scope, tail_budget) or returning(scope))

    slots = tuple(scope.slots)
    parts = callee.params, scope.results, tuple(body), slots
    program.functions[name] = Function(name, *parts, for_size=choices.percent(10))
    cost = scope.cost * (1 + calls.MAX_RECURSION * is_recursive)
    return callee._replace(cost=cost, may_raise=scope.raises)


def _recursion(scope: Scope, callee: Callee) -> Stmt:
    depth = callee.params[0]
    body: list[Stmt] = []
    shallower = scope.apply(f"sub.{depth.type}", depth, 1)
    if scope.profile.has_tail_calls and scope.choices.percent(50):
        scope.spend()
        with scope.leaving():
            body.append(
                tree.TailCall(*calls.invocation(scope, callee, depth=shallower, is_tail=True))
            )
    else:
        with control.nested(scope, body):
            body.append(calls.call_statement(scope, callee, shallower))
    scope.spend()
    return tree.If(scope.apply(f"ne.{depth.type}", depth, 0), tuple(body))
