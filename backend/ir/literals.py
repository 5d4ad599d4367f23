"""Literals: from text to bit patterns, and back."""

import re

from backend.ir import floats
from backend.ir.errors import IRError
from backend.ir.types import CC, PTR, REF, Type

_WORDS = {CC: {"false": 0, "true": 1}, PTR: {"null": 0}, REF: {"null": 0}}
_INTEGER = re.compile(r"[-+]?(?:(?P<hex>0x[0-9a-f]+)|[0-9]+)", re.IGNORECASE)
_DECIMAL = re.compile(r"([0-9]+)(?:\.([0-9]*))?(?:e([-+]?[0-9]+))?", re.IGNORECASE)
_HEX = re.compile(r"0x([0-9a-f]+)(?:\.([0-9a-f]*))?(?:p([-+]?[0-9]+))?", re.IGNORECASE)
_PAYLOAD = re.compile(r"nan:0x([0-9a-fA-F]+)")

_MAX_LENGTH = 2000
# Within that length, a larger exponent cannot change how a literal rounds.
_MAX_EXPONENT = 10_000
# Integers nearer to zero than this read best in decimal, others in hex.
_DECIMAL_BELOW = 10_000


def parse_literal(text: str, type: Type) -> int:
    if len(text) > _MAX_LENGTH:
        raise IRError(f"a literal may have at most {_MAX_LENGTH} characters")
    if type.is_int or type.is_vector:
        return _parse_integer(text, type)
    if type.is_float:
        sign = type.sign if text.startswith("-") else 0
        return sign | _parse_magnitude(text[1:] if text.startswith(("-", "+")) else text, type)
    words = _WORDS[type]
    if text not in words:
        raise IRError(f"{text!r} is not a literal of type {type}; write {' or '.join(words)}")
    return words[text]


def _parse_integer(text: str, type: Type) -> int:
    match = _INTEGER.fullmatch(text)
    if not match:
        raise IRError(f"{text!r} is not a literal of type {type}")
    return fit_integer(int(text, 16 if match["hex"] else 10), type, text)


def fit_integer(number: int, type: Type, text: str) -> int:
    """The bit pattern of a number that may be meant as signed or as unsigned."""
    if not -type.sign <= number <= type.mask:
        raise IRError(f"{text} does not fit in {type}")
    return number & type.mask


def _parse_magnitude(text: str, type: Type) -> int:
    infinity = floats.infinity(type)
    if text == "inf":
        return infinity
    if text == "nan":
        return floats.quiet_nan(type)
    if match := _PAYLOAD.fullmatch(text):
        payload = int(match[1], 16)
        if not 0 < payload < 1 << floats.FRACTION_BITS[type]:
            raise IRError(f"0x{match[1]} is not the significand of an {type} NaN")
        return infinity | payload

    if match := _HEX.fullmatch(text):
        radix, base, places_per_digit = 16, 2, 4
    elif match := _DECIMAL.fullmatch(text):
        radix, base, places_per_digit = 10, 10, 1
    else:
        raise IRError(f"{text!r} is not a literal of type {type}")
    whole, fraction, written_exponent = match.groups("")
    exponent = int(written_exponent or 0) - places_per_digit * len(fraction)
    scale = base ** min(abs(exponent), _MAX_EXPONENT)
    digits = int(whole + fraction, radix)
    if exponent >= 0:
        bits = floats.round_ratio(type, digits * scale)
    else:
        bits = floats.round_ratio(type, digits, scale)
    if bits == infinity:
        raise IRError(f"{text} does not fit in {type}; write inf for infinity")
    return bits


def format_literal(bits: int, type: Type) -> str:
    if type.is_vector:
        return hex(bits)
    if type.is_int:
        number = type.signed(bits)
        return str(number) if abs(number) < _DECIMAL_BELOW else hex(bits)
    if type.is_float:
        sign = "-" if bits & type.sign else ""
        return sign + _format_magnitude(bits & ~type.sign, type)
    # Wrong code can give a `cc` that is neither true nor false.
    words = {value: word for word, value in _WORDS[type].items()}
    return words.get(bits, hex(bits))


def _format_magnitude(bits: int, type: Type) -> str:
    infinity = floats.infinity(type)
    if bits == infinity:
        return "inf"
    if bits == floats.quiet_nan(type):
        return "nan"
    if bits > infinity:
        return f"nan:{bits - infinity:#x}"
    number = floats.DECODE[type](bits)
    # `repr` is shortest for f64. An f32 often needs fewer digits than its f64 twin.
    for digits in range(1, 10) if type.bits == 32 else ():
        shorter = float(f"{number:.{digits}g}")
        if floats.round_ratio(type, *shorter.as_integer_ratio()) == bits:
            text = repr(shorter)
            if _parse_magnitude(text, type) == bits:
                return text
    return repr(number)
