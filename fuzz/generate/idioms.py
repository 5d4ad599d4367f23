"""Shapes of expression that compilers look for, and their near misses.

Left to chance, two operators seldom stand in the relation that a rewrite or a selection rule
needs. Each idiom takes a type and a source of operands, and gives an expression or None.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from backend.ir.floats import round_ratio
from backend.ir.operators import OPS, Op
from backend.ir.tree import Const, Expr
from backend.ir.types import CC, INTS, Type
from fuzz.generate.scope import Scope
from fuzz.generate.values import special

_SHIFTS = ("shl", "shru", "shrs", "rotl", "rotr")
_ARITHMETIC = ("add", "sub", "and", "or", "xor", "mul")
#: Against zero, these need only the zero and sign flags.
_FLAG_TESTS = ("eq", "ne", "eq", "ne", "lts", "ges")
_COMPARISONS = (*_FLAG_TESTS, "les", "gts", "ltu", "geu", "leu", "gtu")
_WRAPPING_DIVISIONS = ("divs", "divu", "rems", "remu", "divf", "remf")
_DIVISIONS = (*_WRAPPING_DIVISIONS, "divt", "divft")
_FLOAT_ARITHMETIC = ("add", "sub", "mul", "div")
_FLOAT_TESTS = [
    op.name for op in OPS.values() if op.type.bits == 32 and op.type.is_float and op.result is CC
]


class Operands(Protocol):
    def any(self, type: Type) -> Expr:
        """A small expression."""

    def plain(self, type: Type) -> Expr:
        """A value that is not known at compile time, and that may be used more than once."""

    def load(self, type: Type) -> Expr: ...


Idiom = Callable[[Scope, Type, Operands], Expr | None]


def _special(scope: Scope, type: Type) -> Const:
    bits = special(scope.choices, type)
    scope.program.literals[type].append(bits)
    return Const(type, bits)


def _either_order(scope: Scope, op: Op | str, a: Expr, b: Expr) -> Expr:
    return scope.apply(op, *((b, a) if scope.choices.percent(25) else (a, b)))


def _safe_op(scope: Scope, type: Type, arity: int) -> Op | None:
    """One of the program's operators that cannot trap, and whose operands all have one type."""
    for _ in range(4):
        op = scope.choices.pick(scope.profile.ops[type])
        if len(op.params) == arity and not op.traps and op.reveals is None:
            return op
    return None


def with_special_constant(scope: Scope, type: Type, operands: Operands) -> Expr | None:
    op = _safe_op(scope, type, 2)
    return (
        None
        if op is None
        else _either_order(scope, op, operands.any(op.type), _special(scope, op.type))
    )


def on_constants(scope: Scope, type: Type, operands: Operands) -> Expr | None:
    if type.is_int and scope.choices.percent(40):
        name = scope.choices.pick(_SHIFTS + _ARITHMETIC)
        return scope.apply(f"{name}.{type}", _special(scope, type), _special(scope, type))
    op = _safe_op(scope, type, scope.choices.pick((2, 2, 1)))
    return None if op is None else scope.apply(op, *[_special(scope, each) for each in op.params])


def same_operand_twice(scope: Scope, type: Type, operands: Operands) -> Expr | None:
    op = _safe_op(scope, type, 2)
    return None if op is None else scope.apply(op, *[operands.plain(op.type)] * 2)


def operator_on_itself(scope: Scope, type: Type, operands: Operands) -> Expr | None:
    """op(op(x, c), d), or op(op(x)); now and then the inner one is another."""
    arity = scope.choices.pick((2, 2, 1))
    outer = _safe_op(scope, type, arity)
    inner = _safe_op(scope, type, arity) if scope.choices.percent(30) else outer
    if not (outer and inner) or outer.params[0] is not type:
        return None
    value = operands.plain(inner.params[0])
    for op in inner, outer:
        value = scope.apply(op, value, *[_special(scope, each) for each in op.params[1:]])
    return value


def with_load(scope: Scope, type: Type, operands: Operands) -> Expr | None:
    """A load whose one use could be an operand in memory."""
    op = _safe_op(scope, type, scope.choices.pick((2, 2, 2, 1)))
    if op is None or op.params[0] is CC:
        return None
    load = operands.load(op.params[0])
    if len(op.params) == 1:
        return scope.apply(op, load)
    other = _special(scope, op.type) if scope.choices.percent(35) else operands.plain(op.type)
    return scope.apply(op, *scope.choices.pick(((other, load), (load, other))))


def checked_arithmetic(scope: Scope, type: Type, operands: Operands) -> Expr | None:
    """With no guard, but a constant or a load that is often small enough not to need one."""
    if not scope.choices.percent(max(scope.profile.risk, 20)):
        return None
    other = operands.load(type) if scope.choices.percent(40) else _special(scope, type)
    name = scope.choices.pick(("addt", "subt", "mult"))
    return scope.apply(f"{name}.{type}", operands.plain(type), other)


def seen_before(scope: Scope, type: Type, operands: Operands) -> Expr | None:
    """An earlier computation again, or with its operands exchanged."""
    visible = {variable.name for variable in scope.recent()}
    earlier = [each for each in scope.computed[-12:] if each[0].type is type and each[1] <= visible]
    if not earlier:
        return None
    node, _ = scope.choices.pick(earlier)
    can_swap = len(node.args) == 2 and node.args[0].type is node.args[1].type and not node.op.traps
    swaps = can_swap and node.op.reveals is None and scope.choices.percent(40)
    return scope.apply(node.op, *(node.args[::-1] if swaps else node.args))


# Integers


def _count(scope: Scope, type: Type) -> int:
    width = type.bits
    return scope.choices.pick(
        (scope.choices.below(width), 1, 2, 3, 0, width, width // 2, width - 1)
    )


def opposite_shifts(scope: Scope, type: Type, operands: Operands) -> Expr:
    choices, x, count = scope.choices, operands.plain(type), _count(scope, type)
    other = operands.plain(type) if choices.percent(20) else x
    left = scope.apply(f"shl.{type}", x, count)
    back = type.bits - count + choices.pick((0, 0, 0, 0, 1))
    right = scope.apply(f"{choices.pick(('shru', 'shru', 'shru', 'shrs'))}.{type}", other, back)
    return _either_order(scope, f"{choices.pick(('or', 'or', 'xor', 'add'))}.{type}", left, right)


def shift(scope: Scope, type: Type, operands: Operands) -> Expr:
    """By a constant, twice, or by a masked count."""
    choices = scope.choices
    op = f"{choices.pick(_SHIFTS)}.{type}"
    if choices.percent(30):
        mask = choices.pick((type.bits - 1, type.bits - 1, type.bits // 2 - 1, 2 * type.bits - 1))
        return scope.apply(
            op, operands.any(type), scope.apply(f"and.{type}", operands.plain(type), mask)
        )
    shifted = scope.apply(op, operands.any(type), _count(scope, type))
    return scope.apply(op, shifted, _count(scope, type)) if choices.percent(40) else shifted


def address_tree(scope: Scope, type: Type, operands: Operands) -> Expr:
    """base + index * scale + displacement, as a number. The scaling may be a checked one."""
    choices = scope.choices
    index = operands.plain(type)
    if choices.percent(40):
        index = scope.apply(f"shl.{type}", index, choices.between(1, 4))
    elif choices.percent(70):
        name = "mult" if choices.percent(scope.profile.risk) else "mul"
        index = scope.apply(f"{name}.{type}", index, choices.pick((2, 4, 8, 3, 5, 9, 16)))
    total = _either_order(scope, f"add.{type}", operands.plain(type), index)
    return (
        scope.apply(f"add.{type}", total, _special(scope, type)) if choices.percent(50) else total
    )


def _resized(scope: Scope, value: Expr, type: Type) -> Expr:
    if value.type is type:
        return value
    name = "narrow" if value.type.bits > type.bits else scope.choices.pick(("zx", "zx", "sx"))
    return scope.apply(f"{name}.{type}.{value.type}", value)


def conversion_chain(scope: Scope, type: Type, operands: Operands) -> Expr:
    """Arithmetic, a shift or a load at another width, and one or two conversions of it."""
    choices = scope.choices
    # The width below is the usual source, and the one for which a compiler has special cases.
    below = [each for each in INTS if 2 * each.bits == type.bits]
    source = choices.pick([each for each in INTS if each is not type] + below * 2)
    start = choices.below(6)
    if start == 0:
        value = operands.load(source)
    elif start <= 2:
        value = scope.apply(
            f"{choices.pick(_SHIFTS)}.{source}", operands.plain(source), _count(scope, source)
        )
    else:
        value = operands.plain(source)
        if start < 5:
            value = scope.apply(
                f"{choices.pick(_ARITHMETIC)}.{source}", value, operands.plain(source)
            )
    if choices.percent(35):
        value = _resized(scope, value, choices.pick(INTS))
    return _resized(scope, value, type)


def division_by_constant(scope: Scope, type: Type, operands: Operands) -> Expr:
    name, divisor = scope.choices.pick(_DIVISIONS), _special(scope, type)
    if not divisor.bits and not scope.choices.percent(scope.profile.risk):
        divisor = Const(type, 7)
    return scope.apply(f"{name}.{type}", operands.plain(type), divisor)


def division_of_variables(scope: Scope, type: Type, operands: Operands) -> Expr:
    """The dividend is an input as it came, and the divisor is changed only if it is even."""
    divisor = scope.apply(f"or.{type}", operands.plain(type), 1)
    name = scope.choices.pick(_WRAPPING_DIVISIONS)
    return scope.apply(f"{name}.{type}", operands.plain(type), divisor)


def bit_trick(scope: Scope, type: Type, operands: Operands) -> Expr:
    choices, x = scope.choices, operands.plain(type)
    other = choices.pick(("less", "neg", "not", "mask"))
    if other == "less":
        partner = scope.apply(f"add.{type}", x, choices.pick((-1, -1, 1)))
    elif other == "mask":
        partner = Const(type, ((1 << choices.pick((8, 16, 32, 31, 7))) - 1) & type.mask)
    else:
        partner = scope.apply(f"{other}.{type}", x if other == "neg" else operands.plain(type))
    return _either_order(scope, f"{choices.pick(('and', 'and', 'and', 'or'))}.{type}", x, partner)


def select_of_constants(scope: Scope, type: Type, operands: Operands) -> Expr:
    choices = scope.choices
    arms = [choices.pick((Const(type, 0), Const(type, 1), _special(scope, type))) for _ in range(2)]
    if choices.percent(40):
        return scope.apply(
            f"select.{type}", operands.any(CC), *choices.shuffled([arms[0], operands.plain(type)])
        )
    return scope.apply(f"select.{type}", operands.any(CC), *arms)


def select_of_compared(scope: Scope, type: Type, operands: Operands) -> Expr:
    a, b = operands.plain(type), operands.plain(type)
    names = ("olt", "ogt", "olt", "ogt", "ole", "uge", "ult") if type.is_float else _COMPARISONS
    test = scope.apply(f"{scope.choices.pick(names)}.{type}", a, b)
    return scope.apply(f"select.{type}", test, *scope.choices.pick(((a, b), (b, a))))


def through_a_float(scope: Scope, type: Type, operands: Operands) -> Expr | None:
    floats = [each for each in scope.profile.floats if each.bits == type.bits]
    if not floats:
        return None
    as_float = scope.apply(f"bitcast.{floats[0]}.{type}", operands.plain(type))
    return scope.apply(f"bitcast.{type}.{floats[0]}", as_float)


# Floats


def float_with_constant(scope: Scope, type: Type, operands: Operands) -> Expr:
    name = scope.choices.pick(_FLOAT_ARITHMETIC)
    return _either_order(scope, f"{name}.{type}", operands.plain(type), _special(scope, type))


def float_chain(scope: Scope, type: Type, operands: Operands) -> Expr:
    """Two steps of arithmetic, which must be neither regrouped nor fused."""
    value = operands.plain(type)
    for _ in range(2):
        other = _special(scope, type) if scope.choices.percent(40) else operands.plain(type)
        name = scope.choices.pick(_FLOAT_ARITHMETIC)
        value = _either_order(scope, f"{name}.{type}", value, other)
    return value


def from_an_integer(scope: Scope, type: Type, operands: Operands) -> Expr:
    source = scope.choices.pick(scope.profile.ints)
    return scope.apply(
        f"{scope.choices.pick(('itof', 'utof'))}.{type}.{source}", operands.plain(source)
    )


def signs(scope: Scope, type: Type, operands: Operands) -> Expr:
    value = operands.load(type) if scope.choices.percent(30) else operands.plain(type)
    for _ in range(scope.choices.between(1, 2)):
        name = scope.choices.pick(("neg", "abs", "copysign"))
        if name == "copysign":
            sign = operands.load(type) if scope.choices.percent(50) else round_ratio(type, -1)
            value = scope.apply(f"copysign.{type}", value, sign)
        else:
            value = scope.apply(f"{name}.{type}", value)
    return value


# Conditions


def _test(
    scope: Scope, value: Expr, against: Expr | int, names: Sequence[str] = _COMPARISONS
) -> Expr:
    return scope.apply(f"{scope.choices.pick(names)}.{value.type}", value, against)


def arithmetic_against_zero(scope: Scope, type: Type, operands: Operands) -> Expr:
    choices = scope.choices
    number = choices.pick(scope.profile.ints)
    name = choices.pick((*_ARITHMETIC, "add", "sub", *_SHIFTS))
    right = _special(scope, number) if choices.percent(25) else operands.plain(number)
    value = scope.apply(f"{name}.{number}", operands.plain(number), right)
    return _test(scope, value, 0, choices.pick((_FLAG_TESTS, _FLAG_TESTS, _COMPARISONS)))


def test_of_a_bit(scope: Scope, type: Type, operands: Operands) -> Expr:
    choices = scope.choices
    number = choices.pick(scope.profile.ints)
    x, shape = operands.plain(number), choices.below(4)
    if shape == 0:
        masked = scope.apply(
            f"and.{number}", scope.apply(f"shru.{number}", x, operands.plain(number)), 1
        )
    elif shape == 1:
        masked = _either_order(
            scope, f"and.{number}", x, scope.apply(f"shl.{number}", 1, operands.plain(number))
        )
    else:
        mask = 1 << choices.below(number.bits) if shape == 2 else _special(scope, number)
        masked = scope.apply(f"and.{number}", x, mask)
    return _test(scope, masked, 0, ("eq", "ne"))


def comparison(scope: Scope, type: Type, operands: Operands) -> Expr:
    """Perhaps negated, or passed through an integer."""
    choices = scope.choices
    number = choices.pick(scope.profile.numbers + scope.profile.leader * 4)
    left = operands.load(number) if choices.percent(20) else operands.plain(number)
    if choices.percent(30):
        right: Expr = _special(scope, number)
    else:
        right = operands.load(number) if choices.percent(25) else operands.plain(number)
    test = _test(scope, left, right, _FLOAT_TESTS if number.is_float else _COMPARISONS)
    shape = choices.below(5)
    if shape == 4:
        return _test(
            scope,
            scope.apply(f"zx.{choices.pick(scope.profile.ints)}.cc", test),
            choices.pick((0, 0, 1)),
        )
    return scope.apply("not.cc", test) if shape == 3 else test


_GENERAL: tuple[Idiom, ...] = (
    with_special_constant,
    with_special_constant,
    on_constants,
    same_operand_twice,
    operator_on_itself,
    with_load,
    seen_before,
)
_INTEGER: tuple[Idiom, ...] = (
    opposite_shifts,
    shift,
    address_tree,
    conversion_chain,
    conversion_chain,
    division_by_constant,
    division_of_variables,
    bit_trick,
    select_of_constants,
    select_of_compared,
    through_a_float,
    checked_arithmetic,
)
_FLOAT: tuple[Idiom, ...] = (
    *[float_with_constant] * 3,
    float_chain,
    from_an_integer,
    signs,
    select_of_compared,
)
_CONDITION: tuple[Idiom, ...] = (arithmetic_against_zero, test_of_a_bit, comparison) * 4


def idioms_for(type: Type) -> tuple[Idiom, ...]:
    if type.is_int:
        return _GENERAL + _INTEGER
    return _GENERAL + (_FLOAT * 2 if type.is_float else _CONDITION)
