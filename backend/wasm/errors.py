"""The reasons for which a module is refused."""

from backend.ir.errors import IRError


class WasmError(IRError):
    """It prints as `FILE: offset 0x2a, function 3: cause`."""

    def __init__(self, reason: str, offset: int = 0):
        super().__init__(f"offset {offset:#x}: {reason}")
        self.reason = reason
        self.offset = offset

    def within(self, function: int) -> "WasmError":
        self.cause = f"offset {self.offset:#x}, function {function}: {self.reason}"
        return self


class Malformed(WasmError):
    """The bytes are not in the binary format."""


class Invalid(WasmError):
    """The module breaks a rule of validation."""


class Unsupported(WasmError):
    """The module needs a proposal, or a kind of import, that is not implemented."""

    def __init__(self, feature: str, offset: int = 0):
        super().__init__(f"not supported: {feature}", offset)
        self.feature = feature


class TooLarge(WasmError):
    """The module is past one of the limits."""


class Uninstantiable(WasmError):
    """A segment lies outside its memory or table, so no instance of the module can exist."""
