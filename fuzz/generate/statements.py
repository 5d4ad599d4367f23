"""Statements that have no blocks. Each production takes a scope and the budget that is left."""

from collections.abc import Sequence

from backend.ir import tree
from backend.ir.tree import Expr, Stmt, Var
from backend.ir.types import CC, PTR
from fuzz.generate import memory
from fuzz.generate.expressions import address, expression, rare_condition, variable_value
from fuzz.generate.scope import Scope


def expression_budget(scope: Scope, budget: int) -> int:
    return min(scope.choices.between(1, scope.profile.expression_size), max(budget - 1, 1))


def value_for(scope: Scope, target: Var, budget: int) -> Expr:
    return expression(scope, target.type, budget, scope.is_strict(target))


def assignment(scope: Scope, targets: Sequence[Var], values: Sequence[Expr]) -> Stmt:
    scope.spend()
    for target in targets:
        if target.name not in scope.frozen:
            scope.unread[target.name] = target
    return tree.Assign(targets, values)


def define(scope: Scope, budget: int) -> list[Stmt]:
    target = scope.new_variable(scope.choices.pick(scope.profile.types))
    value = value_for(scope, target, expression_budget(scope, budget))
    scope.define(target)
    return [assignment(scope, [target], [value])]


def update(scope: Scope, budget: int) -> list[Stmt]:
    """Assign to an existing variable, so that its values meet at joins and around loops."""
    candidates = scope.assignable()
    if not candidates:
        return define(scope, budget)
    target = scope.choices.pick(candidates)
    type = target.type
    value = value_for(scope, target, expression_budget(scope, budget))
    # Mix in an old value that would otherwise be lost.
    if (target.name in scope.unread or scope.repeats > 1) and type is not PTR:
        if not type.is_float:
            mix = "xor" if type is CC else scope.choices.pick(("xor", "add", "sub"))
            value = scope.apply(f"{mix}.{type}", target, value)
        elif not scope.is_strict(target):
            value = scope.apply(f"sub.{type}", target, value)
    return [assignment(scope, [target], [value])]


def permute(scope: Scope, budget: int) -> list[Stmt]:
    """A parallel assignment that exchanges variables."""
    candidates = scope.assignable()
    first = scope.choices.pick(candidates) if candidates else None
    peers = [
        each
        for each in candidates
        if first and each.type is first.type and scope.is_strict(each) == scope.is_strict(first)
    ]
    if len(peers) < 2:
        return define(scope, budget)
    targets = scope.choices.shuffled(peers)[: scope.choices.pick((2, 2, 3, 20))]
    return [assignment(scope, targets, [*targets[1:], targets[0]])]


def store(scope: Scope, budget: int) -> list[Stmt]:
    choices = scope.choices
    type = choices.pick(scope.profile.types)
    if type is CC or not scope.profile.has_memory:
        return define(scope, budget)
    size = expression_budget(scope, budget)
    if type is PTR or (type.is_float and choices.percent(40)):
        pointer, strict = memory.cell_address(scope, type), type is PTR
    else:
        pointer, strict = address(scope, type.size, size), True
    scope.spend()
    return [tree.Store(type, pointer, expression(scope, type, size - 1, strict))]


def publish(scope: Scope, variable: Var) -> Stmt:
    """Store a variable where the outcome shows it."""
    value: Expr = scope.read(variable)
    if value.type is CC:
        value = scope.apply("zx.i8.cc", value)
    scope.spend()
    return tree.Store(value.type, memory.out_address(scope, value.type), value)


def check_bound(scope: Scope, budget: int) -> list[Stmt]:
    type = scope.choices.pick(scope.profile.ints)
    index, limit = variable_value(scope, type), expression(scope, type, 0)
    if not scope.choices.percent(scope.profile.risk):
        # This fails only when the index is at its largest and the limit at its smallest.
        mask = scope.choices.pick((type.sign - 1, 63))
        index = scope.apply(f"and.{type}", index, mask)
        limit = scope.apply(f"or.{type}", limit, mask)
    scope.spend()
    return [tree.CheckBound(type, index, limit)]


def returning(scope: Scope) -> Stmt:
    """A returned pointer must outlive the frame."""
    values = [
        expression(scope, PTR, 0, strict=True) if type is PTR else variable_value(scope, type)
        for type in scope.results
    ]
    scope.spend()
    return tree.Return(values)


def exiting(scope: Scope, handler: tree.Handler) -> Stmt:
    args = [value_for(scope, param, scope.choices.below(2)) for param in handler.params]
    scope.spend()
    return tree.Exit(handler.name, args)


def leave_early(scope: Scope, budget: int) -> list[Stmt]:
    """Now and then, skip ahead: to a handler or a label, out of the function, or to a trap."""
    choices = scope.choices
    condition = rare_condition(scope)
    # The values that wait here must still be used on the path that goes on.
    waiting = dict(scope.unread)
    way: Stmt
    if scope.exits and choices.percent(70):
        way = exiting(scope, choices.pick(scope.exits))
    elif scope.labels and choices.percent(80):
        scope.spend()
        way = tree.Goto(choices.pick(scope.labels))
    elif choices.percent(scope.profile.risk):
        scope.spend()
        way = tree.Trap("unreachable")
    else:
        way = returning(scope)
    scope.unread.update(waiting)
    scope.spend()
    return [tree.If(condition, (way,))]
