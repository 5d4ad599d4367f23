"""What a module's things are called in the IR, where they all share one namespace."""

import re
from collections import Counter
from itertools import count

from backend.ir.module import RUNTIME_PREFIX
from backend.ir.types import Signature
from backend.wasm.structure import Space, WasmModule

_OWN_PREFIX = re.compile(r"wasm\d*_")
_NOT_IN_IDENTIFIER = re.compile(r"\W", re.ASCII)
# A function's name is written out at every call.
_MAX_HINT = 40


class Names:
    """Exports choose first, then imports. All else has a prefix that none of those begins with."""

    def __init__(self, module: WasmModule):
        self._module = module
        self._taken: set[str] = set()
        self._clashes: Counter[str] = Counter()

        exported = [each.name for each in module.exports if each.space is Space.FUNCTION]
        self._taken.update(name for name in exported if _legal(name) == name)
        #: From each exported function's name to its name in the IR.
        self.exports = {
            name: name if _legal(name) == name else self._claim(name) for name in exported
        }

        #: The extern of each imported function, in order.
        self.externs: list[str] = []
        known: dict[tuple[str, str, Signature], str] = {}
        for index, (source, name, _, _) in enumerate(module.imports_of(Space.FUNCTION)):
            key = source, name, module.signature(index)
            if key not in known:
                is_free = name != "" and _legal(name) not in self._taken
                known[key] = self._claim(name if is_free else f"{source}.{name}")
            self.externs.append(known[key])

        used = {match[0] for name in self._taken if (match := _OWN_PREFIX.match(name))}
        prefixes = (f"wasm{number or ''}_" for number in count())
        self.prefix = next(prefix for prefix in prefixes if prefix not in used)

    def _claim(self, wanted: str) -> str:
        name = stem = _legal(wanted)
        while name in self._taken:
            self._clashes[stem] += 1
            name = f"{stem}#{self._clashes[stem] + 1}"
        self._taken.add(name)
        return name

    def own(self, name: str) -> str:
        return self.prefix + name

    def function(self, index: int) -> str:
        hint = _NOT_IN_IDENTIFIER.sub("_", self._module.function_names.get(index, "")[:_MAX_HINT])
        return self.own(f"f{index}_{hint}" if hint else f"f{index}")


def _legal(name: str) -> str:
    """The name itself, unless the IR forbids it."""
    name = name.replace("\0", "\\0")
    return f"wasm.{name}" if name.startswith(RUNTIME_PREFIX) else name
