"""Expressions. Operators come from the table, and their rows say what care each one needs."""

from typing import NamedTuple

from backend.ir import tree
from backend.ir.floats import round_ratio
from backend.ir.meaning import BAD_CONVERSION, DIV_ZERO, OVERFLOW
from backend.ir.module import Constant
from backend.ir.operators import OPS, Op
from backend.ir.tree import Const, Expr, Var
from backend.ir.types import CC, PTR, REF, Type
from fuzz.generate import memory
from fuzz.generate.idioms import idioms_for
from fuzz.generate.scope import Scope
from fuzz.generate.values import bit_range, interesting

_CONVERSIONS = ("sx", "zx", "narrow", "itof", "utof", "ftoi_sat")
_ORDERINGS = ("lts", "les", "gts", "ges", "ltu", "leu", "gtu", "geu")


def expression(scope: Scope, type: Type, budget: int, strict: bool = False) -> Expr:
    """An expression of about `budget` operators."""
    choices, profile = scope.choices, scope.profile
    if budget <= 0:
        return _leaf(scope, type, strict)
    may_embed = profile.embedding and not (strict and (type.is_float or type.is_vector))
    if may_embed and choices.percent(profile.embedding):
        embedded = scope.grammar.embedded(scope, type, budget)
        if embedded is not None:
            return embedded
    if type is PTR:
        return _pointer(scope, budget, strict)
    if type is REF:
        return _ref(scope, budget)
    if (profile.has_memory or profile.ref_fields) and choices.percent(50 if type.is_vector else 12):
        return _address_test(scope, budget) if type is CC else _load(scope, type, budget, strict)

    may_be_idiom = type in profile.ops and not type.is_vector and not (strict and type.is_float)
    if may_be_idiom and choices.percent(profile.idioms):
        idiom = choices.pick(idioms_for(type))(scope, type, _IdiomOperands(scope, budget))
        if idiom is not None:
            return idiom
    if type not in profile.ops:
        return _leaf(scope, type, strict)

    op = choices.pick(profile.ops[type])
    if strict and op.makes_nan:
        return _leaf(scope, type, strict)
    if op.name == "bits":
        return scope.apply(op, expression(scope, type, budget - 1), *bit_range(choices, type))
    if op.traps and not choices.percent(profile.risk):
        return scope.apply(op, *_guarded_operands(scope, op, budget - 1))
    applied = scope.apply(op, *_operands(scope, op, budget - 1, strict))
    is_plain = all(isinstance(arg, (Var, Const)) for arg in applied.args)
    if is_plain and isinstance(applied, tree.Apply):
        scope.computed.append((applied, {arg.name for arg in applied.args if isinstance(arg, Var)}))
    return applied


class _IdiomOperands(NamedTuple):
    scope: Scope
    budget: int

    def any(self, type: Type) -> Expr:
        return (
            expression(self.scope, type, self.budget // 2) if self.budget > 1 else self.plain(type)
        )

    def plain(self, type: Type) -> Expr:
        return variable_value(self.scope, type)

    def load(self, type: Type) -> Expr:
        return raw_place(self.scope, type, 0).load(self.scope, type)


def _operands(scope: Scope, op: Op, budget: int, strict: bool = False) -> list[Expr]:
    operands: list[Expr] = []
    for index, type in enumerate(op.params):
        is_last = index == len(op.params) - 1
        share = budget if is_last or budget <= 0 else scope.choices.below(budget + 1)
        budget -= share
        must_be_strict = index == op.reveals or (strict and type is op.result)
        operands.append(expression(scope, type, share, must_be_strict))
    return operands


def _guarded_operands(scope: Scope, op: Op, budget: int) -> list[Expr]:
    """Operands that seldom trap, since a trap hides the rest of the run."""
    type = op.params[-1]
    if BAD_CONVERSION in op.traps:
        return [_convertible(scope, op, budget)]
    operands = _operands(scope, op, budget - 1)
    if DIV_ZERO in op.traps:
        divisor = operands[-1]
        if isinstance(divisor, Const):
            operands[-1] = Const(type, divisor.bits or 1)
        else:
            operands[-1] = scope.apply(f"or.{type}", divisor, 1 << scope.choices.below(3))
    elif OVERFLOW in op.traps:
        operands = [_half_width(scope, operand) for operand in operands]
    return operands


def _half_width(scope: Scope, operand: Expr) -> Expr:
    type = operand.type
    if isinstance(operand, Const):
        return Const(type, type.signed(operand.bits) >> type.bits // 2 & type.mask)
    return scope.apply(f"shrs.{type}", operand, type.bits // 2)


def _convertible(scope: Scope, op: Op, budget: int) -> Expr:
    """A float that is left as it is if it fits the result, right up to the limits."""
    type, result = op.params[0], op.result
    number = variable_value(scope, type)
    if scope.choices.percent(40):
        source = scope.choices.pick(scope.profile.ints)
        quarters = scope.apply(f"and.{source}", expression(scope, source, budget - 4), 127)
        number = scope.apply(f"itof.{type}.{source}", quarters)
        return scope.apply(f"mul.{type}", number, round_ratio(type, 1, 4))
    lowest, highest = (0, result.mask) if op.name == "ftou" else (-result.sign, result.sign - 1)
    is_above = scope.apply(f"oge.{type}", number, round_ratio(type, lowest))
    is_below = scope.apply(f"olt.{type}", number, round_ratio(type, highest))
    fits = scope.apply("and.cc", is_above, is_below)
    return scope.apply(f"select.{type}", fits, number, round_ratio(type, 5, 2))


def literal(scope: Scope, type: Type) -> Const:
    bits = interesting(scope.choices, type)
    scope.program.literals[type].append(bits)
    return Const(type, bits)


def _link_constant(scope: Scope, type: Type) -> Expr:
    name = scope.program.fresh_name("k")
    scope.program.constants[name] = Constant(name, type, literal(scope, type).bits)
    return tree.LinkConst(name, type)


def _leaf(scope: Scope, type: Type, strict: bool) -> Expr:
    if type is PTR:
        return _pointer(scope, 0, strict)
    if type is not REF and scope.choices.percent(
        scope.profile.literals // (4 if type is CC else 1)
    ):
        is_number = type.is_int or type.is_float
        if is_number and scope.profile.uses_environment and scope.choices.percent(25):
            return _link_constant(scope, type)
        return literal(scope, type)
    return variable_value(scope, type, strict)


def _choose(scope: Scope, candidates: list[Var]) -> Var:
    if scope.profile.is_shallow:
        inputs = [each for each in candidates if each in scope.params]
        if inputs and scope.choices.percent(85):
            candidates = inputs
    elif not scope.profile.hoards:
        waiting = [each for each in candidates if each.name in scope.unread]
        if waiting and scope.choices.percent(75):
            candidates = waiting
    return scope.read(scope.choices.pick(candidates))


def variable_value(scope: Scope, type: Type, strict: bool = False) -> Expr:
    """A value that is not known at compile time, if there is any variable to take it from."""
    candidates = scope.recent(type)
    if strict and type.is_vector:
        candidates = [each for each in candidates if scope.is_strict(each)]
    if candidates:
        variable = _choose(scope, candidates)
        if strict and type.is_float and not scope.is_strict(variable):
            is_number = scope.apply(f"ord.{type}", variable, variable)
            return scope.apply(f"select.{type}", is_number, variable, literal(scope, type))
        return variable
    if type is CC:
        return even_condition(scope)
    if type is REF:
        return memory.allocation(scope)
    if type.is_vector:
        return raw_place(scope, type, 0).load(scope, type)
    convertible = [each for each in scope.recent() if each.type.is_int]
    if not convertible:
        return literal(scope, type)
    source = _choose(scope, convertible)
    names = [f"{name}.{type}.{source.type}" for name in _CONVERSIONS]
    return scope.apply(scope.choices.pick([name for name in names if name in OPS]), source)


def even_condition(scope: Scope) -> Expr:
    """A condition that is true for about half of all inputs."""
    choices = scope.choices
    type = choices.pick(scope.profile.ints)
    value = variable_value(scope, type)
    if choices.percent(50):
        return scope.apply(f"{choices.pick(_ORDERINGS)}.{type}", value, variable_value(scope, type))
    bit = scope.apply(f"and.{type}", value, 1 << choices.pick((0, 0, 1, 2, type.bits - 1)))
    return scope.apply(f"{choices.pick(('eq', 'ne'))}.{type}", bit, 0)


def rare_condition(scope: Scope) -> Expr:
    type = scope.choices.pick(scope.profile.ints)
    low_bits = scope.apply(f"and.{type}", variable_value(scope, type), 7)
    return scope.apply(f"eq.{type}", low_bits, scope.choices.between(2, 6))


def _operand_source(scope: Scope, budget: int) -> memory.Operand:
    return lambda type: expression(scope, type, budget - 3)


def raw_place(scope: Scope, type: Type, budget: int) -> memory.Place:
    """Somewhere that holds only fixed bits: a field, or memory."""
    profile, operand = scope.profile, _operand_source(scope, budget)
    if profile.ref_fields and (not profile.has_memory or scope.choices.percent(60)):
        return memory.field_place(scope, expression(scope, REF, budget // 3), type, operand)
    return memory.raw_place(scope, type.size, operand)


def _load(scope: Scope, type: Type, budget: int, strict: bool) -> Expr:
    if not strict and not type.is_int and scope.choices.percent(30):
        if type.is_vector:
            return memory.cells_window(scope, type.size).load(scope, type)
        return memory.cell_place(scope, type).load(scope, type)
    if scope.profile.uses_environment and scope.choices.percent(15):
        return memory.module_place(scope, type.size).load(scope, type)
    return raw_place(scope, type, budget - 1).load(scope, type)


def _unless_null(scope: Scope, loaded: Expr, strict: bool) -> Expr:
    """A cell or a ref field is null until something is stored in it."""
    type = loaded.type
    held = Var(scope.program.fresh_name("held"), type)
    scope.spend()
    is_set = scope.apply(f"ne.{type}", held, 0)
    chosen = scope.apply(f"select.{type}", is_set, held, _leaf(scope, type, strict))
    return tree.Let((tree.Assign([held], [loaded]),), chosen)


def _pointer(scope: Scope, budget: int, strict: bool) -> Expr:
    shape = scope.choices.below(8) if budget > 1 else 0
    if shape == 6:
        return scope.apply("select.ptr", *_operands(scope, OPS["select.ptr"], budget - 1, strict))
    if shape == 7:
        return _unless_null(scope, memory.cell_place(scope, PTR).load(scope, PTR), strict)
    operand = _operand_source(scope, budget)
    return memory.raw_place(scope, memory.REACH, operand, lasting=strict).operands[0]


def _ref(scope: Scope, budget: int) -> Expr:
    shape = scope.choices.below(6)
    if shape < 2:
        return memory.allocation(scope)
    if shape == 2:
        return scope.apply("select.ref", *_operands(scope, OPS["select.ref"], budget - 1))
    place = memory.field_place(scope, expression(scope, REF, budget - 4), REF)
    return _unless_null(scope, place.load(scope, REF), strict=False)


def _address_test(scope: Scope, budget: int) -> Expr:
    types = [type for type in (PTR, REF) if type in scope.profile.types]
    op = OPS[f"{scope.choices.pick(('eq', 'ne'))}.{scope.choices.pick(types)}"]
    return scope.apply(op, *_operands(scope, op, budget - 1))
