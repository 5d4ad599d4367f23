"""wasmtime, behind the same interface as our own instances."""

from collections.abc import Mapping, Sequence
from typing import Any

import wasmtime

from backend import Trapped
from backend.ir import floats
from backend.ir.types import TYPES, Type
from ci.wasm.instances import HostFunction

_TRAP_KINDS = {
    "INTEGER_DIVISION_BY_ZERO": "div_zero",
    "INTEGER_OVERFLOW": "overflow",
    "BAD_CONVERSION_TO_INTEGER": "bad_conversion",
    "MEMORY_OUT_OF_BOUNDS": "bounds",
    "TABLE_OUT_OF_BOUNDS": "bounds",
    "INDIRECT_CALL_TO_NULL": "bounds",
    "BAD_SIGNATURE": "bounds",
    "UNREACHABLE": "unreachable",
    "STACK_OVERFLOW": "stack_overflow",
}


def _types(types: Sequence[wasmtime.ValType]) -> list[Type]:
    return [TYPES[str(type)] for type in types]


def _to_python(bits: int, type: Type) -> int | float:
    return floats.DECODE[type](bits) if type.is_float else type.signed(bits)


def _to_bits(value: Any, type: Type) -> int:
    """Python's floats may change a NaN, so every NaN comes out as the canonical one."""
    bits: int = floats.ENCODE[type](value) if type.is_float else value & type.mask
    return floats.quiet_nan(type) if bits == floats.ANY_NAN else bits


class Peer:
    def __init__(
        self, data: bytes, imports: Mapping[tuple[str, str], HostFunction], **options: object
    ):
        """`options` are attributes of `wasmtime.Config`. This runs the start function."""
        config = wasmtime.Config()
        config.parallel_compilation = False
        for name, value in options.items():
            assert name in vars(wasmtime.Config), name
            setattr(config, name, value)
        self._store = wasmtime.Store(wasmtime.Engine(config))
        module = wasmtime.Module(self._store.engine, data)
        bound = [
            self._bind(each.type, imports[each.module, each.name or ""]) for each in module.imports
        ]
        self._exports: Any = wasmtime.Instance(self._store, module, bound).exports(self._store)

    def _bind(self, type: Any, function: HostFunction) -> wasmtime.Func:
        def call(*args: Any) -> object:
            results = function(list(map(_to_bits, args, _types(type.params))))
            values = list(map(_to_python, results, _types(type.results)))
            return values[0] if len(values) == 1 else values or None

        return wasmtime.Func(self._store, type, call)

    def invoke(self, export: str, args: Sequence[int]) -> Sequence[int]:
        """Raises `Trapped`. A float that is out of range traps `overflow` here."""
        function = self._exports[export]
        type = function.type(self._store)
        try:
            returned = function(self._store, *map(_to_python, args, _types(type.params)))
        except wasmtime.Trap as trap:
            raise Trapped(_TRAP_KINDS[trap.trap_code.name if trap.trap_code else ""]) from None
        values = [returned] if len(type.results) == 1 else returned or []
        return list(map(_to_bits, values, _types(type.results)))

    def memory(self) -> bytes | None:
        """None unless it is exported."""
        for export in self._exports.values():
            if isinstance(export, wasmtime.Memory):
                return bytes(export.read(self._store))
        return None
