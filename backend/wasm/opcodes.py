"""The instruction table. A numeric instruction's row also gives its meaning in the IR."""

from enum import Enum, auto
from typing import NamedTuple

from backend.ir.operators import OPS, Op
from backend.ir.types import CC, F32, F64, I8, I16, I32, I64, Type

PREFIX = 0xFC


class Kind(Enum):
    """Instructions of one kind are decoded, validated and translated alike."""

    UNREACHABLE = auto()
    NOP = auto()
    BLOCK = auto()
    LOOP = auto()
    IF = auto()
    ELSE = auto()
    END = auto()
    BR = auto()
    BR_IF = auto()
    BR_TABLE = auto()
    RETURN = auto()
    CALL = auto()
    CALL_INDIRECT = auto()
    DROP = auto()
    SELECT = auto()
    TYPED_SELECT = auto()
    LOCAL_GET = auto()
    LOCAL_SET = auto()
    LOCAL_TEE = auto()
    GLOBAL_GET = auto()
    GLOBAL_SET = auto()
    LOAD = auto()
    STORE = auto()
    MEMORY_SIZE = auto()
    MEMORY_GROW = auto()
    MEMORY_COPY = auto()
    MEMORY_FILL = auto()
    CONST = auto()
    EQZ = auto()
    NUMERIC = auto()

    # Enum's own hash is a Python function, and a kind is looked up for every instruction.
    __hash__ = object.__hash__


#: The kinds that an `end` closes.
OPENERS = frozenset({Kind.BLOCK, Kind.LOOP, Kind.IF})


class Opcode(NamedTuple):
    name: str
    kind: Kind
    #: The types on the operand stack, where the opcode alone decides them.
    params: tuple[Type, ...] = ()
    results: tuple[Type, ...] = ()
    #: The IR operators that are applied in turn: to the operands of a numeric instruction, to
    #: what a load has read, or to what a store is to write.
    ops: tuple[Op, ...] = ()
    #: What a load or a store has in memory.
    stored: Type = I8


OPCODES = {
    0x00: Opcode("unreachable", Kind.UNREACHABLE),
    0x01: Opcode("nop", Kind.NOP),
    0x02: Opcode("block", Kind.BLOCK),
    0x03: Opcode("loop", Kind.LOOP),
    0x04: Opcode("if", Kind.IF),
    0x05: Opcode("else", Kind.ELSE),
    0x0B: Opcode("end", Kind.END),
    0x0C: Opcode("br", Kind.BR),
    0x0D: Opcode("br_if", Kind.BR_IF),
    0x0E: Opcode("br_table", Kind.BR_TABLE),
    0x0F: Opcode("return", Kind.RETURN),
    0x10: Opcode("call", Kind.CALL),
    0x11: Opcode("call_indirect", Kind.CALL_INDIRECT),
    0x1A: Opcode("drop", Kind.DROP),
    0x1B: Opcode("select", Kind.SELECT),
    0x1C: Opcode("select", Kind.TYPED_SELECT),
    0x20: Opcode("local.get", Kind.LOCAL_GET),
    0x21: Opcode("local.set", Kind.LOCAL_SET),
    0x22: Opcode("local.tee", Kind.LOCAL_TEE),
    0x23: Opcode("global.get", Kind.GLOBAL_GET),
    0x24: Opcode("global.set", Kind.GLOBAL_SET),
    0x3F: Opcode("memory.size", Kind.MEMORY_SIZE, (), (I32,)),
    0x40: Opcode("memory.grow", Kind.MEMORY_GROW, (I32,), (I32,)),
    0x41: Opcode("i32.const", Kind.CONST, (), (I32,)),
    0x42: Opcode("i64.const", Kind.CONST, (), (I64,)),
    0x43: Opcode("f32.const", Kind.CONST, (), (F32,)),
    0x44: Opcode("f64.const", Kind.CONST, (), (F64,)),
    0x45: Opcode("i32.eqz", Kind.EQZ, (I32,), (I32,)),
    0x50: Opcode("i64.eqz", Kind.EQZ, (I64,), (I32,)),
}

#: The opcodes that follow `PREFIX`.
PREFIXED_OPCODES = {
    10: Opcode("memory.copy", Kind.MEMORY_COPY, (I32, I32, I32)),
    11: Opcode("memory.fill", Kind.MEMORY_FILL, (I32, I32, I32)),
}


def _load(type: Type, stored: Type | None = None, sign: str = "") -> Opcode:
    if stored is None:
        return Opcode(f"{type}.load", Kind.LOAD, (I32,), (type,), (), type)
    widen = OPS[f"{'sx' if sign == 's' else 'zx'}.{type}.{stored}"]
    return Opcode(f"{type}.load{stored.bits}_{sign}", Kind.LOAD, (I32,), (type,), (widen,), stored)


def _store(type: Type, stored: Type | None = None) -> Opcode:
    if stored is None:
        return Opcode(f"{type}.store", Kind.STORE, (I32, type), (), (), type)
    narrow = OPS[f"narrow.{stored}.{type}"]
    return Opcode(f"{type}.store{stored.bits}", Kind.STORE, (I32, type), (), (narrow,), stored)


def _numeric(name: str, *operators: str) -> Opcode:
    ops = [OPS[each] for each in operators]
    if ops[-1].result is CC:
        ops.append(OPS["zx.i32.cc"])
    return Opcode(name, Kind.NUMERIC, ops[0].params, (ops[-1].result,), tuple(ops))


def _family(type: Type, members: str) -> list[Opcode]:
    """Each member is WebAssembly's name, followed by `=` and the IR's if that differs."""
    pairs = [member.partition("=") for member in members.split()]
    return [_numeric(f"{type}.{name}", f"{ours or name}.{type}") for name, _, ours in pairs]


def _conversion(to: Type, name: str, ours: str, source: Type) -> list[Opcode]:
    return [_numeric(f"{to}.{name}_{source}", f"{ours}.{to}.{source}")]


def _both_signs(to: Type, name: str, signed: str, unsigned: str, *sources: Type) -> list[Opcode]:
    return [
        _numeric(f"{to}.{name}_{source}_{sign}", f"{ours}.{to}.{source}")
        for source in sources
        for sign, ours in (("s", signed), ("u", unsigned))
    ]


def _sign_extension(type: Type, low: Type) -> Opcode:
    return _numeric(f"{type}.extend{low.bits}_s", f"narrow.{low}.{type}", f"sx.{type}.{low}")


def _place(table: dict[int, Opcode], first: int, *runs: list[Opcode]) -> None:
    """Give consecutive numbers to the opcodes of these runs."""
    table.update(enumerate([opcode for run in runs for opcode in run], first))


_VALUE_TYPES = (I32, I64, F32, F64)
_NARROW = [(I32, I8), (I32, I16), (I64, I8), (I64, I16), (I64, I32)]
_INT_TESTS = "eq ne lt_s=lts lt_u=ltu gt_s=gts gt_u=gtu le_s=les le_u=leu ge_s=ges ge_u=geu"
_FLOAT_TESTS = "eq=oeq ne=une lt=olt gt=ogt le=ole ge=oge"
_INT_ARITHMETIC = (
    "clz ctz popcnt add sub mul div_s=divt div_u=divu rem_s=rems rem_u=remu "
    "and or xor shl shr_s=shrs shr_u=shru rotl rotr"
)
_FLOAT_ARITHMETIC = "abs neg ceil floor trunc nearest sqrt add sub mul div min max copysign"

_place(
    OPCODES,
    0x28,
    [_load(type) for type in _VALUE_TYPES],
    [_load(type, stored, sign) for type, stored in _NARROW for sign in "su"],
    [_store(type) for type in _VALUE_TYPES],
    [_store(type, stored) for type, stored in _NARROW],
)
_place(OPCODES, 0x46, _family(I32, _INT_TESTS))
_place(OPCODES, 0x51, _family(I64, _INT_TESTS))
_place(OPCODES, 0x5B, _family(F32, _FLOAT_TESTS), _family(F64, _FLOAT_TESTS))
_place(OPCODES, 0x67, _family(I32, _INT_ARITHMETIC), _family(I64, _INT_ARITHMETIC))
_place(OPCODES, 0x8B, _family(F32, _FLOAT_ARITHMETIC), _family(F64, _FLOAT_ARITHMETIC))
_place(
    OPCODES,
    0xA7,
    _conversion(I32, "wrap", "narrow", I64),
    _both_signs(I32, "trunc", "ftoi", "ftou", F32, F64),
    _both_signs(I64, "extend", "sx", "zx", I32),
    _both_signs(I64, "trunc", "ftoi", "ftou", F32, F64),
    _both_signs(F32, "convert", "itof", "utof", I32, I64),
    _conversion(F32, "demote", "fconv", F64),
    _both_signs(F64, "convert", "itof", "utof", I32, I64),
    _conversion(F64, "promote", "fconv", F32),
    _conversion(I32, "reinterpret", "bitcast", F32),
    _conversion(I64, "reinterpret", "bitcast", F64),
    _conversion(F32, "reinterpret", "bitcast", I32),
    _conversion(F64, "reinterpret", "bitcast", I64),
)
_place(OPCODES, 0xC0, [_sign_extension(type, low) for type, low in _NARROW])
_place(
    PREFIXED_OPCODES,
    0,
    _both_signs(I32, "trunc_sat", "ftoi_sat", "ftou_sat", F32, F64),
    _both_signs(I64, "trunc_sat", "ftoi_sat", "ftou_sat", F32, F64),
)
