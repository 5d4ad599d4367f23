"""The sizes of generated programs."""

DEFAULT_INPUTS = 16
MAX_INPUTS = 10_000
#: In operators.
MAX_SIZE = 100_000
