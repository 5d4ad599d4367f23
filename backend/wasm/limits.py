"""How large a module may be, and what its instance is given."""

from backend.ir.limits import MAX_DATA_BYTES, MAX_FILE_BYTES
from backend.wasm.errors import TooLarge

PAGE_BITS = 16
PAGE_BYTES = 1 << PAGE_BITS
#: The most pages that a valid module can declare.
ADDRESSABLE_PAGES = 1 << 16
#: The most pages that a memory can have here. Globals get the rest of the IR's data.
MAX_PAGES = MAX_DATA_BYTES // PAGE_BYTES - 16

MAX_MODULE_BYTES = MAX_FILE_BYTES
#: Of all but the data and custom sections, which cost little for their size.
MAX_CODE_BYTES = 8 << 20
#: Of each kind: types, imports, functions, globals, exports, segments.
MAX_DEFINITIONS = 100_000
MAX_ELEMENTS = 1_000_000
MAX_ARITY = 1_000
MAX_LOCALS = 50_000
#: With the locals, this bounds the one frame that is made before the stack is found to be full.
MAX_OPERANDS = 100_000
#: Only `if` nests in the translation, where the IR's limit must leave room for expressions.
MAX_IF_NESTING = 10_000

#: What the calls in progress may be charged, by default, before one traps `stack_overflow`.
STACK_BYTES = 4 << 20

_FREE_VALUES, _VALUES_PER_BYTE = 200_000, 4


class ValueBudget:
    """Keeps the work linear in the module's size.

    Two bytes can call a function with a thousand parameters, or open a block with as many results.
    """

    def __init__(self, module_bytes: int):
        self._allowed = _FREE_VALUES + _VALUES_PER_BYTE * min(module_bytes, MAX_CODE_BYTES)
        self._spent = 0

    def spend(self, values: int, offset: int) -> None:
        self._spent += values
        if self._spent > self._allowed:
            cause = f"calls, blocks and branches pass more than {self._allowed} values in all"
            raise TooLarge(f"{cause}, the limit for a module of this size", offset)
