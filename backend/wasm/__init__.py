"""The WebAssembly front end: decode, validate, translate. docs/webassembly.md is its manual."""

from backend.wasm.errors import WasmError
from backend.wasm.importer import Translation, import_wasm, read_wasm, translate

__all__ = ["Translation", "WasmError", "import_wasm", "read_wasm", "translate"]
