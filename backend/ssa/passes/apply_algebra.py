"""Algebraic rules. Each has a name, and gives a simpler value or None.

No rule changes whether or where a program traps, and none touches a NaN's bits or a zero's sign.
"""

from collections import defaultdict
from collections.abc import Callable

from backend.ir.floats import FRACTION_BITS, infinity, round_ratio
from backend.ir.operators import OPS, Op
from backend.ir.types import CC, I64, PTR, Type
from backend.ssa.sweep import Sweep, constant, evaluate
from backend.ssa.values import CONST, Opcode, SsaFunction, Value

Rule = Callable[[Sweep, Value], Value | None]
RULES: dict[Op | Opcode, list[Rule]] = defaultdict(list)

_SHIFTS = "shl shrs shru rotl rotr"
_MIRRORED = {"lts": "gts", "les": "ges", "ltu": "gtu", "leu": "geu"}
_MIRRORED |= {mirror: name for name, mirror in _MIRRORED.items()}
_OPPOSITE = {"eq": "ne", "lts": "ges", "les": "gts", "ltu": "geu", "leu": "gtu", "ord": "uno"}
_OPPOSITE |= {"oeq": "une", "one": "ueq", "olt": "uge", "ole": "ugt", "ogt": "ule", "oge": "ult"}
_OPPOSITE |= {opposite: name for name, opposite in _OPPOSITE.items()}


def apply_algebra(function: SsaFunction, may_try: Callable[[Rule], bool] | None = None) -> bool:
    """`may_try` is asked before each attempt of a rule, so that rewrites can be bisected."""

    def simplify(w: Sweep, v: Value) -> Value | None:
        candidates = RULES.get(v.op, [])
        if v.args and v.args[0].op is CONST and all(arg.op is CONST for arg in v.args):
            candidates = [fold_constants, *candidates]
        for candidate in candidates if may_try is None else filter(may_try, candidates):
            simpler = candidate(w, v)
            if simpler is not None:
                function.events.add(f"rewrite {candidate.__name__}")
                return simpler
        return None

    return Sweep(function, simplify).run()


def fold_constants(w: Sweep, v: Value) -> Value | None:
    bits = evaluate(v.op, [arg.detail for arg in v.args])
    if bits is None or (v.type is PTR and bits):
        return None
    return w.function.const(v.result_type, bits)


def rule(names: str, *, floats: bool = False) -> Callable[[Rule], Rule]:
    """Register a rule for these operators, on floats or else on every other type."""

    def register(function: Rule) -> Rule:
        wanted = names.split()
        for op in OPS.values():
            if op.name in wanted and (
                op.type.is_float == floats or op.name in ("select", "bitcast")
            ):
                RULES[op].append(function)
        return function

    return register


def _number(w: Sweep, type: Type, number: int) -> Value:
    return w.function.const(type, number & type.mask)


def _with_constant(v: Value, name: str) -> tuple[Value, int] | None:
    """x and c, if the value is `name(x, c)`."""
    if v.op.name == name and v.args[1].op is CONST:
        return v.args[0], v.args[1].detail
    return None


# Canonical forms. The rules after these look for a constant only on the right.


@rule(
    "add mul and or xor eqv mins maxs minu maxu mulhs mulhu addt mult eq ne " + " ".join(_MIRRORED)
)
def constant_to_the_right(w: Sweep, v: Value) -> Value | None:
    a, b = v.args
    if a.op is not CONST or b.op is CONST:
        return None
    return w.make(f"{_MIRRORED.get(v.op.name, v.op.name)}.{a.type}", b, a)


@rule("sub")
def subtract_constant(w: Sweep, v: Value) -> Value | None:
    a, b = v.args
    if b.op is CONST:
        return w.make(f"add.{v.type}", a, -b.detail)
    return w.make(f"neg.{v.type}", b) if constant(a) == 0 else None


# Identities


@rule("add or xor addt subt maxu offset")
def neutral_zero(w: Sweep, v: Value) -> Value | None:
    return v.args[0] if constant(v.args[1]) == 0 else None


@rule("mul mult divs divu divf divt divft")
def neutral_one(w: Sweep, v: Value) -> Value | None:
    return v.args[0] if constant(v.args[1]) == 1 else None


@rule("and minu eqv")
def neutral_ones(w: Sweep, v: Value) -> Value | None:
    return v.args[0] if constant(v.args[1]) == v.result_type.mask else None


@rule("and mul mult minu mulhs mulhu")
def absorbing_zero(w: Sweep, v: Value) -> Value | None:
    return v.args[1] if constant(v.args[1]) == 0 else None


@rule("or maxu")
def absorbing_ones(w: Sweep, v: Value) -> Value | None:
    return v.args[1] if constant(v.args[1]) == v.result_type.mask else None


@rule("and or mins maxs minu maxu")
def idempotent(w: Sweep, v: Value) -> Value | None:
    return v.args[0] if v.args[0] is v.args[1] else None


@rule("sub subt xor eqv eq ne " + " ".join(_MIRRORED))
def same_operands(w: Sweep, v: Value) -> Value | None:
    """The result is then the same for every operand, and so the one for zero."""
    bits = evaluate(v.op, [0, 0]) if v.args[0] is v.args[1] else None
    return None if bits is None else _number(w, v.result_type, bits)


@rule("neg not bswap")
@rule("neg", floats=True)
def involution(w: Sweep, v: Value) -> Value | None:
    return v.args[0].args[0] if v.args[0].op is v.op else None


# Constants brought together


@rule("add mul and or xor")
def combine_constants(w: Sweep, v: Value) -> Value | None:
    inner = _with_constant(v.args[0], v.op.name)
    if inner is None or v.args[1].op is not CONST:
        return None
    return w.make(v.op.text, inner[0], w.make(v.op.text, inner[1], v.args[1]))


@rule("mul")
def multiply_by_power_of_two(w: Sweep, v: Value) -> Value | None:
    factor = constant(v.args[1]) or 0
    if factor == v.result_type.mask:
        return w.make(f"neg.{v.type}", v.args[0])
    if factor.bit_count() != 1:
        return None
    return w.make(f"shl.{v.type}", v.args[0], factor.bit_length() - 1)


@rule("offset")
def constant_offset_outermost(w: Sweep, v: Value) -> Value | None:
    """There it becomes the displacement of an address."""
    pointer, distance = v.args
    if inner := _with_constant(pointer, "offset"):
        if distance.op is CONST:
            return w.make("offset.ptr", inner[0], inner[1] + distance.detail)
        return w.make("offset.ptr", w.make("offset.ptr", inner[0], distance), inner[1])
    if total := _with_constant(distance, "add"):
        return w.make("offset.ptr", w.make("offset.ptr", pointer, total[0]), total[1])
    scaled = _with_constant(distance, "shl")
    if scaled and (total := _with_constant(scaled[0], "add")):
        index = w.make("shl.i64", total[0], scaled[1])
        displacement = total[1] << scaled[1] % I64.bits
        return w.make("offset.ptr", w.make("offset.ptr", pointer, index), displacement)
    return None


# Shifts


@rule(_SHIFTS)
def shift_by_nothing(w: Sweep, v: Value) -> Value | None:
    count = constant(v.args[1])
    return v.args[0] if count is not None and count % v.result_type.bits == 0 else None


@rule(_SHIFTS)
def count_already_masked(w: Sweep, v: Value) -> Value | None:
    masked, needed = _with_constant(v.args[1], "and"), v.result_type.bits - 1
    if masked is None or masked[1] & needed != needed:
        return None
    return w.make(v.op.text, v.args[0], masked[0])


@rule("shl shrs shru")
def combine_shifts(w: Sweep, v: Value) -> Value | None:
    inner, count, type = _with_constant(v.args[0], v.op.name), constant(v.args[1]), v.result_type
    if inner is None or count is None:
        return None
    total = inner[1] % type.bits + count % type.bits
    if total >= type.bits and v.op.name != "shrs":
        return _number(w, type, 0)
    return w.make(v.op.text, inner[0], min(total, type.bits - 1))


@rule("or xor add")
def shifts_as_rotation(w: Sweep, v: Value) -> Value | None:
    for a, b in v.args, v.args[::-1]:
        left, right, width = _with_constant(a, "shl"), _with_constant(b, "shru"), v.result_type.bits
        if left and right and left[0] is right[0] and left[1] % width + right[1] % width == width:
            return w.make(f"rotl.{v.type}", *left)
    return None


# Conversions


@rule("sx zx")
def extend_twice(w: Sweep, v: Value) -> Value | None:
    inner = v.args[0]
    if inner.op.name != "zx" and inner.op.name != v.op.name:
        return None
    return w.make(f"{inner.op.name}.{v.type}.{inner.args[0].type}", inner.args[0])


@rule("narrow")
def narrow_a_conversion(w: Sweep, v: Value) -> Value | None:
    inner = v.args[0]
    if inner.op.name not in ("sx", "zx", "narrow"):
        return None
    source = inner.args[0]
    if source.type is v.type:
        return source
    name = "narrow" if source.result_type.bits > v.result_type.bits else inner.op.name
    return w.make(f"{name}.{v.type}.{source.type}", source)


@rule("bitcast")
def cast_back(w: Sweep, v: Value) -> Value | None:
    return v.args[0].args[0] if v.args[0].op.name == "bitcast" else None


# Conditions


@rule("not")
def opposite_comparison(w: Sweep, v: Value) -> Value | None:
    test = v.args[0]
    if test.op.name not in _OPPOSITE:
        return None
    return w.make(f"{_OPPOSITE[test.op.name]}.{test.args[0].type}", *test.args)


@rule("eq ne")
def test_of_a_condition(w: Sweep, v: Value) -> Value | None:
    number = v.args[0]
    if constant(v.args[1]) != 0 or number.op.name != "zx" or number.args[0].type is not CC:
        return None
    return number.args[0] if v.op.name == "ne" else w.make("not.cc", number.args[0])


@rule("ltu geu leu gtu")
def unsigned_against_zero(w: Sweep, v: Value) -> Value | None:
    name = v.op.name
    if constant(v.args[1]) != 0:
        return None
    if name in ("ltu", "geu"):
        return _number(w, CC, name == "geu")
    return w.make(f"{'eq' if name == 'leu' else 'ne'}.{v.args[0].type}", *v.args)


@rule("select")
def select_without_choice(w: Sweep, v: Value) -> Value | None:
    condition, a, b = v.args
    if condition.op is CONST:
        return a if condition.detail else b
    return a if a is b else None


@rule("select")
def select_one_or_zero(w: Sweep, v: Value) -> Value | None:
    condition, a, b = v.args
    if not v.result_type.is_int or (constant(a), constant(b)) not in ((1, 0), (0, 1)):
        return None
    return w.make(f"zx.{v.type}.cc", condition if a.detail else w.make("not.cc", condition))


# Floats


@rule("abs", floats=True)
def sign_that_abs_drops(w: Sweep, v: Value) -> Value | None:
    inner = v.args[0]
    return w.make(v.op.text, inner.args[0]) if inner.op.name in ("neg", "abs", "copysign") else None


@rule("div", floats=True)
def divide_by_power_of_two(w: Sweep, v: Value) -> Value | None:
    """The reciprocal is exact, as long as both are normal numbers."""
    type, bits = v.result_type, constant(v.args[1]) or 0
    magnitude, least_normal = bits & ~type.sign, 1 << FRACTION_BITS[type]
    reciprocal = 2 * round_ratio(type, 1) - magnitude
    if magnitude % least_normal or not (0 < magnitude < infinity(type) and reciprocal > 0):
        return None
    return w.make(f"mul.{type}", v.args[0], bits & type.sign | reciprocal)
