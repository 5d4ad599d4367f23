"""Statements that have blocks.

Every cycle in the flow of control counts down a variable that nothing else assigns.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from backend.ir import tree
from backend.ir.tree import Body, Expr, Handler, Stmt, Var
from backend.ir.types import CC, PTR
from fuzz.generate import memory, statements
from fuzz.generate.expressions import even_condition, expression, variable_value
from fuzz.generate.scope import Scope
from fuzz.generate.statements import assignment, exiting, expression_budget, publish
from fuzz.generate.values import interesting

MAX_DEPTH = 5
_MAX_REPEATS = 24
_MIN_COMPOUND_BUDGET = 5
# A value that nothing reads costs a store and its address in the end.
PUBLISHING_COST = 2

Production = Callable[[Scope, int], Sequence[Stmt]]


def fill(scope: Scope, budget: int) -> list[Stmt]:
    """Statements up to a budget, leaving enough of it to publish what they leave unread."""
    program = scope.program
    limit = program.spent + PUBLISHING_COST * len(scope.unread) + budget
    body: list[Stmt] = []
    while (left := limit - program.spent - PUBLISHING_COST * len(scope.unread)) > 0:
        produce = scope.choices.pick(scope.grammar.statements)
        if produce not in SIMPLE and (left < _MIN_COMPOUND_BUDGET or scope.depth >= MAX_DEPTH):
            produce = statements.update
        body += produce(scope, left)
    return body


@contextmanager
def nested(scope: Scope, body: list[Stmt], repeats: int = 1) -> Iterator[None]:
    """Variables defined inside are not visible afterwards, so `body` ends by using them up."""
    outer, outer_start = len(scope.visible), scope.block_start
    scope.block_start = outer
    scope.depth += 1
    scope.repeats *= repeats
    yield
    inner, scope.visible = scope.visible[outer:], scope.visible[:outer]
    body += [_use_up(scope, variable) for variable in inner if variable.name in scope.unread]
    scope.repeats //= repeats
    scope.depth -= 1
    scope.block_start = outer_start


def _use_up(scope: Scope, variable: Var) -> Stmt:
    type = variable.type
    sinks = scope.assignable(type) if type.is_int or type is CC else []
    if not sinks or (scope.profile.is_shallow and scope.repeats == 1):
        return publish(scope, variable)
    del scope.unread[variable.name]
    sink = scope.choices.pick(sinks)
    return assignment(scope, [sink], [scope.apply(f"xor.{type}", sink, variable)])


def block(scope: Scope, budget: int, defined: Sequence[Var] = (), repeats: int = 1) -> Body:
    body: list[Stmt] = []
    with nested(scope, body, repeats):
        for variable in defined:
            scope.define(variable)
        body += fill(scope, budget)
    return tuple(body)


def share_of(scope: Scope, budget: int, parts: int = 1) -> int:
    """The budget of each block of a compound statement."""
    most = min(budget - 4, 12 + scope.program.size // 6)
    return max(scope.choices.between(1, max(most, 1)) // parts, 1)


def _condition(scope: Scope, budget: int) -> Expr:
    if scope.choices.percent(35):
        return even_condition(scope)
    return expression(scope, CC, expression_budget(scope, budget))


def branch(scope: Scope, budget: int) -> list[Stmt]:
    condition = _condition(scope, budget)
    share = share_of(scope, budget, 2)
    then = block(scope, share)
    otherwise = block(scope, share) if scope.choices.percent(55) else ()
    scope.spend()
    chance = (
        scope.choices.pick((None, 0.0, 0.05, 0.5, 0.95, 1.0)) if scope.profile.promises else None
    )
    return [tree.If(condition, then, otherwise, chance=chance)]


def switch(scope: Scope, budget: int) -> list[Stmt]:
    choices = scope.choices
    type = choices.pick(scope.profile.ints)
    index = variable_value(scope, type)
    if choices.percent(75):
        span = choices.pick((4, 8, 8, 16, 32, 64, 128))
        lowest = interesting(choices, type) if choices.percent(40) else 0
        index = scope.apply(f"and.{type}", index, span - 1)
        if lowest:
            index = scope.apply(f"add.{type}", index, lowest)
        # How far the cases reach decides between a tree, bit tests and a table.
        reach = range(choices.pick((span, span - 1, span // 2 + 1)))
        steps = choices.subset(reach) if choices.percent(60) else reach
        values = [(lowest + step) & type.mask for step in steps]
    else:
        values = list(dict.fromkeys(interesting(choices, type) for _ in range(choices.below(9))))
        scope.program.literals[type] += values

    groups: list[list[int]] = [[] for _ in range(choices.between(1, min(budget // 4, 5)))]
    for value in values:
        choices.pick(groups).append(value)
    cases = [tuple(group) for group in groups if group]
    share = share_of(scope, budget, len(cases) + 1)
    bodies = [block(scope, share) for _ in cases]
    bodies.append(block(scope, share) if choices.percent(60) else ())
    scope.spend()
    return [tree.Switch(type, index, cases, bodies)]


def _counter(scope: Scope) -> tuple[Var, Expr, int]:
    """A new counter, its first value, and the most that this can be."""
    type = scope.choices.pick(scope.profile.ints)
    counter = Var(scope.program.fresh_name("n"), type)
    scope.frozen.add(counter.name)
    most = max(min(_MAX_REPEATS // scope.repeats, 4), 1)
    if most == 4 and scope.choices.percent(40):
        odd_count = scope.apply(f"or.{type}", variable_value(scope, type), 1)
        return counter, scope.apply(f"and.{type}", odd_count, 3), 3
    count = scope.choices.between(min(most, 2), most)
    return counter, tree.Const(type, count), count


def _count_down(scope: Scope, counter: Var) -> Stmt:
    return assignment(scope, [counter], [scope.apply(f"sub.{counter.type}", counter, 1)])


def _when(scope: Scope, test: str, counter: Var, bound: int, jump: Stmt) -> Stmt:
    scope.spend(2)
    return tree.If(scope.apply(f"{test}.{counter.type}", counter, bound), (jump,))


def _loop_body(scope: Scope, budget: int, counter: Var, repeats: int) -> Body:
    scope.visible.append(counter)
    body = block(scope, budget, repeats=repeats)
    scope.visible.pop()
    return body


def counted_loop(scope: Scope, budget: int) -> list[Stmt]:
    counter, first, repeats = _counter(scope)
    start = assignment(scope, [counter], [first])
    done = Handler(scope.program.fresh_name("done"))
    scope.exits.append(done)
    body = [*_loop_body(scope, share_of(scope, budget - 7), counter, repeats)]
    scope.exits.pop()
    body.append(_count_down(scope, counter))
    test = _when(scope, scope.choices.pick(("eq", "les")), counter, 0, tree.Exit(done.name))
    body.insert(scope.choices.pick((0, len(body))), test)
    scope.spend(2)
    return [start, tree.Catch([done], [(tree.Loop(tuple(body)),), ()])]


def goto_loop(scope: Scope, budget: int) -> list[Stmt]:
    """A loop of gotos. With a second entry it is irreducible."""
    program = scope.program
    counter, first, repeats = _counter(scope)
    top, middle = program.fresh_name("top"), program.fresh_name("middle")
    has_two_entries = scope.choices.percent(50)
    share = share_of(scope, budget - 6, 1 + has_two_entries)
    code = [assignment(scope, [counter], [first])]
    if has_two_entries:
        scope.spend(2)
        code.append(tree.If(even_condition(scope), (tree.Goto(middle),)))
    code += [tree.Label(top), *_loop_body(scope, share, counter, repeats)]
    if has_two_entries:
        code += [tree.Label(middle), *_loop_body(scope, share, counter, repeats)]

    if scope.choices.percent(50):
        return [*code, _count_down(scope, counter), _when(scope, "gts", counter, 0, tree.Goto(top))]
    # The branch reads the counter's old value, after the new one has been computed.
    old = Var(program.fresh_name("old"), counter.type)
    scope.frozen.add(old.name)
    step = assignment(scope, [old, counter], [counter, scope.apply(f"sub.{old.type}", counter, 1)])
    return [*code, step, _when(scope, "gts", old, 1, tree.Goto(top))]


def skip_ahead(scope: Scope, budget: int) -> list[Stmt]:
    label = scope.program.fresh_name("skip")
    scope.labels.append(label)
    share = share_of(scope, budget - 4, 2)
    code = [*block(scope, share), *statements.leave_early(scope, 0), *block(scope, share)]
    scope.labels.pop()
    return [*code, tree.Label(label)]


def computed_goto(scope: Scope, budget: int) -> list[Stmt]:
    """Into one of several blocks, each of which falls into the next or skips the rest."""
    choices, program = scope.choices, scope.program
    labels = [program.fresh_name("to") for _ in range(choices.between(2, min(budget // 3 + 1, 6)))]
    pointer: Expr = tree.AddressOf(labels[0])
    for label in labels[1:]:
        pointer = scope.apply("select.ptr", even_condition(scope), tree.AddressOf(label), pointer)
    target = Var(program.fresh_name("target"), PTR)
    scope.spend(2)
    code: list[Stmt] = [tree.Assign([target], [pointer])]
    if choices.percent(30):
        code.append(memory.output(scope, target))
    code.append(tree.ComputedGoto(target, choices.shuffled(labels)))
    share = share_of(scope, budget - 3 * len(labels), len(labels))
    for label in labels[:-1]:
        code += [tree.Label(label), *block(scope, share)]
        if choices.percent(50):
            scope.spend()
            code.append(tree.Goto(labels[-1]))
    return [*code, tree.Label(labels[-1])]


def _new_handler(scope: Scope) -> Handler:
    types = [scope.choices.pick(scope.profile.types) for _ in range(scope.choices.below(4))]
    params = tuple(scope.new_variable(type, "p") for type in types)
    return Handler(scope.program.fresh_name("h"), params)


def catch(scope: Scope, budget: int) -> list[Stmt]:
    """Each body may exit to the handlers after it."""
    handlers = [_new_handler(scope) for _ in range(scope.choices.between(1, 2))]
    share = share_of(scope, budget - 4, len(handlers) + 1)
    outer = scope.exits
    bodies = []
    for index, params in enumerate([(), *(handler.params for handler in handlers)]):
        ahead = handlers[index:]
        scope.exits = [*outer, *ahead]
        body = [*block(scope, share, params)]
        if ahead and scope.choices.percent(60):
            scope.spend()
            body.append(tree.If(even_condition(scope), (exiting(scope, ahead[0]),)))
        elif ahead:
            body.append(exiting(scope, ahead[0]))
        bodies.append(tuple(body))
    scope.exits = outer
    scope.spend()
    return [tree.Catch(handlers, bodies)]


def handler_loop(scope: Scope, budget: int) -> list[Stmt]:
    """A handler that exits to itself, with its other parameters rotated."""
    counter, first, repeats = _counter(scope)
    type = scope.choices.pick([each for each in scope.profile.types if each is not PTR])
    carried = [Var(scope.program.fresh_name("p"), type) for _ in range(scope.choices.between(1, 4))]
    handler = Handler(scope.program.fresh_name("again"), (counter, *carried))
    start = tree.Exit(handler.name, [first, *(expression(scope, type, 0) for _ in carried)])
    body: list[Stmt] = []
    with nested(scope, body):
        scope.visible += carried
        body += _loop_body(scope, share_of(scope, budget - 8), counter, repeats)
        next_values = [scope.apply(f"sub.{counter.type}", counter, 1), *carried[1:], carried[0]]
        body.append(_when(scope, "gtu", counter, 1, tree.Exit(handler.name, next_values)))
        scope.unread[carried[-1].name] = carried[-1]
    scope.spend(2)
    return [tree.Catch([handler], [(start,), tuple(body)])]


#: The productions that add no more than a few operators, and no block.
SIMPLE = (
    statements.define,
    statements.update,
    statements.permute,
    statements.store,
    statements.hint,
    statements.raise_sometimes,
)
COMPOUND: tuple[Production, ...] = (
    branch,
    switch,
    counted_loop,
    goto_loop,
    skip_ahead,
    catch,
    handler_loop,
    computed_goto,
)
