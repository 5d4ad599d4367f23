"""Compiled code in this process's memory."""

import ctypes
import mmap
import os
from collections.abc import Mapping

from backend.runtime import layout
from backend.x86.abi import round_up
from backend.x86.object import CodeObject

#: `jmp [rip]`, which the target's address follows. An extern may be too far for a direct call.
_FAR_JUMP = b"\xff\x25\0\0\0\0"
_FAR_JUMP_BYTES = 16

_mprotect = ctypes.CDLL(None, use_errno=True).mprotect
_mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


class Placed:
    """Room for an object's code and data. It is freed when nothing refers to it any more."""

    def __init__(self, compiled: CodeObject):
        self._compiled = compiled
        undefined = compiled.undefined()
        sizes = {name: data.size for name, data in compiled.data.items()}
        sizes |= {name: size for name, size in layout.SCRATCH.items() if name in undefined}
        self.externs = [name for name in undefined if name not in sizes]

        offsets = compiled.symbols_at(0)
        end = len(compiled.code)
        for name in self.externs:
            offsets[name], end = end, end + _FAR_JUMP_BYTES
        self._code_bytes = end = round_up(end, mmap.PAGESIZE)
        for name, size in sizes.items():
            offsets[name], end = end, end + round_up(max(size, 1), 64)

        self._memory = memoryview(mmap.mmap(-1, end, flags=mmap.MAP_PRIVATE))
        self.base = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        self.addresses = {name: self.base + offset for name, offset in offsets.items()}
        self.code = compiled.link(self.base, self.addresses)
        for name, data in compiled.data.items():
            self.view(name)[: len(data.initial)] = data.initial

    def view(self, name: str) -> memoryview:
        start = self.addresses[name] - self.base
        return self._memory[start : start + self._compiled.data[name].size]

    def seal(self, externs: Mapping[str, int]) -> None:
        """Bind the externs, and make the code executable and no longer writable."""
        jumps = [_FAR_JUMP + externs[name].to_bytes(8, "little") for name in self.externs]
        code = self.code + b"".join(jump.ljust(_FAR_JUMP_BYTES, b"\xcc") for jump in jumps)
        self._memory[: len(code)] = code
        if _mprotect(self.base, self._code_bytes, mmap.PROT_READ | mmap.PROT_EXEC):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
