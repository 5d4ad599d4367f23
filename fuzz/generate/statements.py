"""Statements that have no blocks. Each production takes a scope and the budget that is left."""

from collections.abc import Sequence

from backend.ir import tree
from backend.ir.tree import Expr, Stmt, Var
from backend.ir.types import CC, I64, PTR, REF, V64, Type
from fuzz.generate import memory
from fuzz.generate.expressions import (
    even_condition,
    expression,
    rare_condition,
    raw_place,
    variable_value,
)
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
    code = [assignment(scope, [target], [value])]
    if isinstance(value, tree.Apply) and value.op.name == "alloc":
        code += _initialize(scope, target)
    return code


def _initialize(scope: Scope, new: Var) -> list[Stmt]:
    """Only variables are read on the way, so nothing else can touch the object first."""
    number = variable_value(scope, scope.choices.pick(scope.profile.ints))
    code: list[Stmt] = []
    for value in number, scope.choices.pick(scope.recent(REF)):
        code.append(memory.field_place(scope, new, value.type).store(scope, value, is_first=True))
    return code


def box(scope: Scope, budget: int) -> list[Stmt]:
    """Any value, through an object that is made to hold it, and that may move in between."""
    # Few programs have both vectors and objects, so those that do must put them together.
    prefers_vector = scope.profile.vectors and scope.choices.percent(50)
    type = scope.choices.pick(scope.profile.vectors if prefers_vector else scope.profile.types)
    if type in (CC, REF) or not scope.profile.ref_fields:
        return define(scope, budget)
    holder, target = Var(scope.program.fresh_name("box"), REF), scope.new_variable(type)
    place = memory.Place((holder, tree.Const(I64, 0)))
    scope.spend()
    code = [
        tree.Assign([holder], [scope.apply("alloc.ref", 0, type.size)]),
        place.store(scope, value_for(scope, target, 1), is_first=True),
        *define(scope, budget - 5),
        assignment(scope, [target], [place.load(scope, type)]),
    ]
    scope.define(target)
    return code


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
        if type.is_int or type is CC:
            mix = "xor" if type is CC else scope.choices.pick(("xor", "add", "sub"))
            value = scope.apply(f"{mix}.{type}", target, value)
        elif type.is_float and not scope.is_strict(target):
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
    choices, profile = scope.choices, scope.profile
    type = choices.pick(profile.types)
    if type is CC or not (profile.has_memory or profile.ref_fields):
        return define(scope, budget)
    size = expression_budget(scope, budget)
    if type is V64 and choices.percent(50):
        # A copy of a whole cell keeps the NaN or the address in it.
        held = choices.pick(memory.CELL_TYPES)
        target = memory.cell_place(scope, held)
        return [target.store(scope, memory.cell_place(scope, held).load(scope, V64))]
    if type is REF:
        place, strict = memory.field_place(scope, variable_value(scope, REF), REF), False
    elif type is PTR or (type.is_float and choices.percent(40)):
        place, strict = memory.cell_place(scope, type), type is PTR
    else:
        place, strict = raw_place(scope, type, size), True
    return [place.store(scope, expression(scope, type, size - 1, strict))]


def publish(scope: Scope, variable: Var) -> Stmt:
    """Store a variable where the outcome shows it. Of an object, its first raw bytes are shown."""
    value: Expr = variable
    scope.unread.pop(variable.name, None)
    if value.type is CC:
        value = scope.apply("zx.i8.cc", value)
    elif value.type is REF:
        value = scope.apply("field.i64", value, 8 * scope.profile.ref_fields)
    return memory.output(scope, value)


def hint(scope: Scope, budget: int) -> list[Stmt]:
    """A note, a `live`, or a `kill` of a variable that this block defined and has used."""
    choices = scope.choices
    own = scope.visible[scope.block_start :][-16:]
    done_with = [
        each for each in own if each.name not in scope.unread and each.name not in scope.frozen
    ]
    scope.spend()
    if done_with and scope.profile.promises and choices.percent(50):
        victim = choices.pick(done_with)
        scope.visible.remove(victim)
        return [tree.Kill([victim])]
    if scope.visible and choices.percent(80):
        return [tree.Live([choices.pick(scope.recent()) for _ in range(choices.between(1, 3))])]
    return [tree.Note(choices.pick(("a note", '*/ "\\ %s\n')))]


def raise_sometimes(scope: Scope, budget: int) -> list[Stmt]:
    if not scope.may_raise:
        return define(scope, budget)
    condition = even_condition(scope) if scope.choices.percent(40) else rare_condition(scope)
    with scope.leaving():
        exception = variable_value(scope, I64)
    scope.spend(2)
    scope.raises = True
    at = scope.program.position()
    return [tree.If(condition, (tree.Raise(exception, at, is_traced=scope.choices.percent(70)),))]


def check_bound(scope: Scope, budget: int) -> list[Stmt]:
    type = scope.choices.pick(scope.profile.ints)
    index, limit = variable_value(scope, type), expression(scope, type, 0)
    if not scope.choices.percent(scope.profile.risk):
        # This fails only when the index is at its largest and the limit at its smallest.
        mask = scope.choices.pick((type.sign - 1, 63))
        index = scope.apply(f"and.{type}", index, mask)
        limit = scope.apply(f"or.{type}", limit, mask)
    scope.spend()
    return [tree.CheckBound(type, index, limit, scope.program.position())]


def _result(scope: Scope, type: Type) -> Expr:
    waiting = [each for each in scope.recent(type) if each.name in scope.unread]
    return scope.unread.pop(waiting[-1].name) if waiting else variable_value(scope, type)


def returning(scope: Scope) -> Stmt:
    """A returned pointer must outlive the frame."""
    values = [
        expression(scope, PTR, 0, strict=True) if type is PTR else _result(scope, type)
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
    condition = rare_condition(scope)
    with scope.leaving():
        way = _way_out(scope)
    scope.spend()
    return [tree.If(condition, (way,))]


def _way_out(scope: Scope) -> Stmt:
    choices = scope.choices
    if scope.exits and choices.percent(70):
        return exiting(scope, choices.pick(scope.exits))
    if scope.labels and choices.percent(80):
        scope.spend()
        return tree.Goto(choices.pick(scope.labels))
    if choices.percent(scope.profile.risk):
        scope.spend()
        return tree.Trap("unreachable", scope.program.position())
    return returning(scope)
