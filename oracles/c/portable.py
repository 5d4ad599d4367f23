"""The operators that `operators.py` writes with builtins, in plain C99."""

_OVERFLOW = 'trap("overflow"); return r;'
_HIGH_PRODUCT = (
    "u64 a0 = (u32)a, a1 = a >> 32, b0 = (u32)b, b1 = b >> 32; "
    "u64 t = a1 * b0 + (a0 * b0 >> 32), u = a0 * b1 + (u32)t; "
    "u64 high = a1 * b1 + (t >> 32) + (u >> 32);"
)
_PUN = "union { $FROM_T from; $T to; } u; u.from = a; return u.to;"

PORTABLE = {
    "mulhu": "return (u64)a * b >> $BITS;",
    "mulhs": "return (u64)((s64)($S)a * ($S)b) >> $BITS;",
    "mulhu.i64": f"{_HIGH_PRODUCT} return high;",
    "mulhs.i64": f"{_HIGH_PRODUCT} return high - ((s64)a < 0 ? b : 0) - ((s64)b < 0 ? a : 0);",
    "addt": f"$T r = ($W)a + b; if (($S)((a ^ r) & (b ^ r)) < 0) {_OVERFLOW}",
    "subt": f"$T r = ($W)a - b; if (($S)((a ^ b) & (a ^ r)) < 0) {_OVERFLOW}",
    "negt": f"$T r = -($W)a; if (a == $MIN) {_OVERFLOW}",
    "mult": "$T r = ($W)a * b; "
    f"if (($S)a == -1 ? b == $MIN : a != 0 && ($S)r / ($S)a != ($S)b) {_OVERFLOW}",
    "clz": "int n = $BITS; for (; a; a >>= 1) n--; return n;",
    "ctz": "int n = 0; while (n < $BITS && !(a >> n & 1)) n++; return n;",
    "popcnt": "int n = 0; for (; a; a &= a - 1) n++; return n;",
    "bswap": "$W r = 0; for (int n = 0; n < $BITS; n += 8) r = r << 8 | (a >> n & 255); return r;",
    "bitcast": _PUN,
}


def without_builtins(text: str) -> str:
    """The remaining builtins are functions of the maths library, which the prelude declares."""
    signs = text.replace("__builtin_signbit(a)", "copysign(1, a) < 0")
    return signs.replace("__builtin_signbit(b)", "copysign(1, b) < 0").replace("__builtin_", "")
