"""The memory instructions that become calls. Their routines are written in the IR, in routines/."""

from collections.abc import Collection
from pathlib import Path
from string import Template

from backend.wasm.limits import PAGE_BITS
from backend.wasm.names import Names
from backend.wasm.opcodes import Kind
from backend.wasm.state import Memory

ROUTINES = {
    Kind.MEMORY_GROW: "memory_grow",
    Kind.MEMORY_COPY: "memory_copy",
    Kind.MEMORY_FILL: "memory_fill",
}


class _Source(Template):
    delimiter = "@"


def routines_text(used: Collection[Kind], memory: Memory, names: Names) -> list[str]:
    size = f"load.i64(&{memory.size_name})" if memory.can_grow else memory.initial_bytes
    blanks = {
        "prefix": names.prefix,
        "memory": memory.name,
        "size": size,
        "size_object": memory.size_name,
        "max_pages": memory.max_pages,
        "page_bits": PAGE_BITS,
    }
    folder = Path(__file__).with_name("routines")
    paths = [folder / f"{name}.ir" for kind, name in ROUTINES.items() if kind in used]
    return [_Source(path.read_text("ascii")).substitute(blanks) for path in paths]
