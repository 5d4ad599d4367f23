"""Groups of statements that give the optimiser and the allocator something to get wrong."""

from collections.abc import Sequence

from backend.ir import tree
from backend.ir.module import Data
from backend.ir.tree import Const, Expr, Handler, Stmt, Var
from backend.ir.types import CC, I64, Type
from fuzz.generate import control, memory
from fuzz.generate.expressions import even_condition, expression, literal, raw_place, variable_value
from fuzz.generate.scope import Scope
from fuzz.generate.statements import assignment, define
from fuzz.generate.values import special

_WINDOW = 24


def _new(scope: Scope, value: Expr, code: list[Stmt]) -> Var:
    """A variable that the pattern itself keeps track of."""
    variable = Var(scope.program.fresh_name("t"), value.type)
    scope.spend()
    code.append(tree.Assign([variable], [value]))
    return variable


def _mix(scope: Scope, total: Expr, more: Expr) -> Expr:
    """A combination in which order matters, so that two values cannot change places unseen."""
    type = total.type
    if type.is_float:
        return scope.apply(f"sub.{type}", more, total)
    return scope.apply(f"{scope.choices.pick(('sub', 'xor', 'sub'))}.{type}", more, total)


def _distinct(scope: Scope, type: Type, step: int) -> Expr:
    """A value that differs from its neighbours, and is seldom zero or a NaN."""
    if scope.choices.percent(50):
        return expression(scope, type, scope.choices.between(1, 2))
    source = scope.choices.pick(scope.profile.ints) if type.is_float else type
    name = scope.choices.pick(("add", "xor", "sub"))
    number = scope.apply(f"{name}.{source}", variable_value(scope, source), 37 * step + 11)
    return scope.apply(f"itof.{type}.{source}", number) if type.is_float else number


def pressure(scope: Scope, budget: int) -> list[Stmt]:
    """Many values that stay live across other code, or that a loop rotates."""
    choices = scope.choices
    type = choices.pick(scope.profile.numbers)
    code: list[Stmt] = []
    count = max(min(choices.pick((4, 6, 9, 18)), budget // 3), 2)
    held = [_new(scope, _distinct(scope, type, step), code) for step in range(count)]
    if choices.percent(35) and scope.repeats <= 8:
        counter_type = choices.pick(scope.profile.ints)
        passes = scope.apply(f"and.{counter_type}", variable_value(scope, counter_type), 3)
        counter, top = _new(scope, passes, code), scope.program.fresh_name("top")
        scope.spend(3)
        order = choices.shuffled(held)
        step = scope.apply(f"sub.{counter_type}", counter, 1)
        again = tree.If(scope.apply(f"ges.{counter_type}", counter, 0), (tree.Goto(top),))
        code += [tree.Label(top), tree.Assign([*held, counter], [*order, step]), again]
    else:
        code += control.block(scope, control.share_of(scope, budget - 3 * count))
    total: Expr = held[0]
    for value in choices.shuffled(held[1:]):
        total = _mix(scope, total, value)
    scope.define(_new(scope, total, code))
    return code


def memory_traffic(scope: Scope, budget: int) -> list[Stmt]:
    """Accesses to one place, with others that overlap it, or just miss it, in between."""
    choices, profile = scope.choices, scope.profile
    type = choices.pick(profile.ints)
    code: list[Stmt] = []
    window = memory.raw_place(scope, _WINDOW, lambda each: variable_value(scope, each))
    base = _new(scope, window.operands[0], code)

    def at(offset: int) -> memory.Place:
        return window._replace(operands=(scope.apply("offset.ptr", base, offset),))

    place = at(8)
    for _ in range(choices.between(2, 5)):
        step, other = choices.below(7), choices.pick(profile.ints)
        if step == 0:
            code.append(place.store(scope, variable_value(scope, type)))
        elif step == 1:
            code.append(raw_place(scope, other, 0).store(scope, variable_value(scope, other)))
        elif step < 4:
            nearby = at(8 + choices.pick((1 - other.size, type.size - 1, -other.size, type.size)))
            scope.define(_new(scope, place.load(scope, type), code))
            code.append(nearby.store(scope, variable_value(scope, other)))
        else:
            name = choices.pick(("add", "sub", "and", "or", "xor"))
            change = literal(scope, type) if choices.percent(55) else variable_value(scope, type)
            pair = [place.load(scope, type), change][:: -1 if choices.percent(20) else 1]
            code.append(place.store(scope, scope.apply(f"{name}.{type}", *pair)))
    scope.define(_new(scope, place.load(scope, type), code))
    return code


def initialization(scope: Scope, budget: int) -> list[Stmt]:
    """A loop that initialises an array of its own, and reads its first element as it goes."""
    if not scope.runs_once:
        return define(scope, budget)
    type, name = scope.choices.pick(scope.profile.ints), scope.program.fresh_name("array")
    scope.program.data[name] = Data(name, 3 * type.size)
    code: list[Stmt] = []
    total, offset = _new(scope, Const(type, 0), code), _new(scope, Const(I64, 0), code)
    top, first = scope.program.fresh_name("top"), memory.Place((tree.AddressOf(name),), name)
    element = first._replace(operands=(scope.apply("offset.ptr", first.operands[0], offset),))
    code += [tree.Label(top), element.store(scope, variable_value(scope, type), is_first=True)]
    steps = _mix(scope, total, first.load(scope, type)), scope.apply("add.i64", offset, type.size)
    again = tree.If(scope.apply("ltu.i64", offset, 3 * type.size), (tree.Goto(top),))
    scope.spend(3)
    scope.define(total)
    return [*code, tree.Assign([total, offset], steps), again]


def short_branch(scope: Scope, budget: int) -> list[Stmt]:
    """Arms that only assign, and then perhaps a branch on what they assigned."""
    choices = scope.choices
    type = choices.pick((*scope.profile.ints, CC))
    code: list[Stmt] = []
    is_flag = choices.percent(40)

    def value() -> Expr:
        return (
            Const(type, choices.below(2)) if is_flag else expression(scope, type, choices.below(2))
        )

    target = _new(scope, value(), code)
    condition = expression(scope, CC, choices.between(1, 2))
    arms = [(assignment(scope, [target], [value()]),) for _ in range(choices.between(1, 2))]
    chance = choices.pick((None, None, 0.05, 0.95)) if scope.profile.promises else None
    scope.spend()
    then: tree.Body = arms[0]
    if choices.percent(25):
        # As for `a || b`: the arm has two ways in.
        label = scope.program.fresh_name("either")
        scope.spend(2)
        code.append(tree.If(even_condition(scope), (tree.Goto(label),)))
        then = (tree.Label(label), *then)
    code.append(tree.If(condition, then, arms[1] if len(arms) > 1 else (), chance=chance))
    scope.define(target)
    if is_flag:
        test = (
            target if type is CC else scope.apply(f"{choices.pick(('eq', 'ne'))}.{type}", target, 0)
        )
        scope.spend()
        code.append(tree.If(test, control.block(scope, choices.between(2, 4))))
    return code


def guarded_trap(scope: Scope, budget: int) -> list[Stmt]:
    """Something that would trap or fault, but for the branch that guards it."""
    choices = scope.choices
    type = choices.pick(scope.profile.ints)
    code: list[Stmt] = []
    result = _new(scope, variable_value(scope, type), code)
    subject = variable_value(scope, type)
    if choices.percent(50):
        guard = scope.apply(f"ne.{type}", subject, 0)
        name = choices.pick(("divu", "remu", "divs"))
        risky = scope.apply(f"{name}.{type}", variable_value(scope, type), subject)
    else:
        data = memory.raw_data(scope.program)
        guard = scope.apply(f"leu.{type}", subject, min(data.size - type.size, 127))
        index = subject if type.bits == 64 else scope.apply(f"zx.i64.{type}", subject)
        risky = scope.apply(
            f"load.{type}", scope.apply("offset.ptr", tree.AddressOf(data.name), index)
        )
    scope.spend()
    code.append(tree.If(guard, (assignment(scope, [result], [risky]),)))
    scope.define(result)
    return code


def late_trap(scope: Scope, budget: int) -> list[Stmt]:
    """An effect, then something that traps on a few inputs, and whose result may go unused."""
    choices = scope.choices
    type = choices.pick(scope.profile.ints)
    code: list[Stmt] = [memory.output(scope, variable_value(scope, type))]
    inputs = [each for each in scope.recent(type) if each in scope.params]
    x = choices.pick(inputs) if inputs else variable_value(scope, type)
    forms: list[tuple[str, Sequence[Expr | int]]]
    forms = [("divu", (100, x)), ("negt", (x,)), ("addt", (x, 1)), ("subt", (x, 1))]
    name, operands = choices.pick(forms)
    result = _new(scope, scope.apply(f"{name}.{type}", *operands), code)
    if choices.percent(50):
        scope.define(result)
    return code


def related_checks(scope: Scope, budget: int) -> list[Stmt]:
    """A bounds check that something before it settles, or nearly settles."""
    choices = scope.choices
    type = choices.pick(scope.profile.ints)
    bound = special(choices, type) or 1
    limit = Const(type, bound) if choices.percent(70) else variable_value(scope, type)
    scope.program.literals[type] += [bound] * 3
    # A near miss lets the limit itself through, and so can trap.
    misses = choices.percent(max(scope.profile.risk, 25))
    index = variable_value(scope, type)

    def check(checked: Expr) -> Stmt:
        scope.spend()
        return tree.CheckBound(type, checked, limit, scope.program.position())

    if choices.percent(50) or not isinstance(limit, Const):
        near = ("leu", "lts") if misses else ("ltu",)
        scope.spend()
        guard = scope.apply(f"{choices.pick(near)}.{type}", index, limit)
        return [tree.If(guard, (check(index), *[check(index)] * choices.below(2)))]
    name = choices.pick(("and", "minu", "remu"))
    slack = (bound + (name == "remu") - 1 + misses) & type.mask
    return [check(scope.apply(f"{name}.{type}", index, slack or 1))]


def while_loop(scope: Scope, budget: int) -> list[Stmt]:
    """A loop that counts up with its test at the top, and may run no pass at all."""
    if scope.repeats > 8:
        return define(scope, budget)
    choices = scope.choices
    type = choices.pick(scope.profile.ints)
    code: list[Stmt] = []
    limit = _new(scope, scope.apply(f"and.{type}", variable_value(scope, type), 3), code)
    counter = _new(scope, Const(type, 0), code)
    scope.frozen.add(counter.name)
    done = Handler(scope.program.fresh_name("done"))
    scope.spend(4)
    test = scope.apply(f"{choices.pick(('geu', 'geu', 'ges', 'eq'))}.{type}", counter, limit)
    body: list[Stmt] = [tree.If(test, (tree.Exit(done.name),))]
    if choices.percent(30):
        scope.spend()
        body.append(tree.CheckBound(type, counter, limit, scope.program.position()))
    scope.visible.append(counter)
    body += control.block(scope, control.share_of(scope, budget - 8), repeats=3)
    body.append(assignment(scope, [counter], [scope.apply(f"add.{type}", counter, 1)]))
    if choices.percent(30):
        scope.spend(2)
        body.append(tree.If(even_condition(scope), (tree.Exit(done.name),)))
    return [*code, tree.Catch([done], [(tree.Loop(tuple(body)),), ()])]


_REPEATABLE: tuple[control.Production, ...] = (
    pressure,
    memory_traffic,
    short_branch,
    guarded_trap,
    late_trap,
    related_checks,
)
PATTERNS = (*_REPEATABLE, while_loop, initialization)


def repeated(scope: Scope, budget: int) -> list[Stmt]:
    """A pattern as all the body of a loop, so that much of it is the same on every pass."""
    if scope.repeats > 8:
        return define(scope, budget)
    type, top = scope.choices.pick(scope.profile.ints), scope.program.fresh_name("top")
    code: list[Stmt] = []
    counter = _new(scope, Const(type, 2), code)
    loop: list[Stmt] = [tree.Label(top)]
    with control.nested(scope, loop, repeats=2):
        loop += scope.choices.pick((guarded_trap, late_trap, *_REPEATABLE))(scope, budget - 5)
    scope.spend(3)
    loop.append(tree.Assign([counter], [scope.apply(f"sub.{type}", counter, 1)]))
    loop.append(tree.If(scope.apply(f"ne.{type}", counter, 0), (tree.Goto(top),)))
    if scope.choices.percent(60):
        return code + loop
    # Whatever leaves the loop must stay behind the branch that leads to it.
    scope.spend()
    return [*code, tree.If(even_condition(scope), tuple(loop))]
