"""An operator of one's own: the average of two unsigned numbers, with no overflow."""

from backend import I32, define_operator, op

define_operator(
    "average.i32",
    [I32, I32],
    I32,
    meaning=lambda a, b: (a + b) // 2,
    c="return ((u64)a + b) / 2;",
    lower=lambda a, b: op("add.i32", op("and.i32", a, b), op("shru.i32", op("xor.i32", a, b), 1)),
    commutative=True,
)
