"""The routines that are written in the IR.

They are only ever compiled, so they may do what the interpreter would call undefined. They must
not trap or allocate, since their own frames are in no table. In their text, `@name` stands for a
number from layout.py.
"""

import re
from pathlib import Path

from backend.ir.limits import MAX_TRACE
from backend.ir.module import Module
from backend.ir.parser import parse
from backend.runtime import layout

#: The file that defines each routine. Names get their prefix after compilation.
FILES = {
    "find_frame": "frames.ir",
    "address": "frames.ir",
    "unwind": "unwind.ir",
    "collect": "collect.ir",
    "count_site": "profile.ir",
}

_NUMBERS = {
    **{f"state_{field.name.lower()}": field.value for field in layout.State},
    **{status.name.lower(): status.value for status in layout.Status},
    **{f"entry_{name}": 4 * index for index, name in enumerate(layout.FrameEntry._fields)},
    "entry_size": layout.FRAME_ENTRY.size,
    "max_trace": MAX_TRACE,
    "max_live_bytes": layout.MAX_LIVE_BYTES,
    "max_profile_nodes": layout.MAX_PROFILE_NODES,
    "node_size": layout.PROFILE_NODE.size,
}


def load_source(file: str) -> Module:
    text = Path(__file__).with_name(file).read_text("ascii")
    return parse(re.sub(r"@(\w+)", lambda match: str(_NUMBERS[match[1]]), text), file)
