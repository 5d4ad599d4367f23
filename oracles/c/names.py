"""What a module's things are called in C. No name from the module reaches the C as code."""

from collections.abc import Sequence

from backend.ir.module import LabelName, Module, Symbol
from backend.ir.operators import Op
from backend.ir.survey import Survey
from backend.ir.types import Signature, Type
from oracles.c.operators import c_place, c_type
from oracles.c.styles import Style


class Names:
    """It also notes what the C refers to, so that only those things get a definition."""

    def __init__(
        self, module: Module, survey: Survey, prefix: str, *, profiles: bool, style: Style
    ):
        self.module = module
        self.survey = survey
        self.prefix = prefix
        self.profiles = profiles
        self.style = style
        self.names: dict[str, str] = {}
        tables = {"data": module.objects(), "func": module.functions, "extern": module.externs}
        for stem, table in tables.items():
            self.names |= {name: f"{prefix}{stem}{index}" for index, name in enumerate(table)}

        self.ops: dict[Op, None] = {}
        self.structs: dict[tuple[Type, ...], str] = {}
        self.buffer_words = 0

    def address(self, symbol: Symbol) -> str:
        if isinstance(symbol, LabelName):
            return f"(u64)({self.prefix}labels + {self.survey.labels[symbol]})"
        if self.module.can_call(symbol):
            return f"(u64)&{self.names[symbol]}_descriptor"
        return f"(u64){self.names[symbol]}"

    def result_type(self, results: tuple[Type, ...]) -> str:
        if len(results) > 1:
            name = f"struct {self.prefix}results{len(self.structs)}"
            return self.structs.setdefault(results, name)
        return c_type(results[0]) if results else "void"

    def prototype(self, name: str, signature: Signature) -> str:
        params = [f"{c_type(type)} v{index}" for index, type in enumerate(signature.params)]
        return f"{self.result_type(signature.results)} {name}({', '.join(params) or 'void'})"

    def buffered(self, types: Sequence[Type]) -> list[str]:
        """Where a pending tail call keeps arguments of these types."""
        self.buffer_words = max(self.buffer_words, sum(type.words for type in types))
        return in_words(f"{self.prefix}buffer", types)


def in_words(array: str, types: Sequence[Type]) -> list[str]:
    """Lvalues for values that lie one after another in an array of words."""
    places = []
    offset = 0
    for type in types:
        places.append(c_place(type, f"{array} + {offset}"))
        offset += type.words
    return places
