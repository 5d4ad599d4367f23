"""From a module to C with no undefined behaviour."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from backend.ir import tree
from backend.ir.limits import deep_recursion
from backend.ir.module import Module
from backend.ir.operators import Op
from backend.ir.survey import Survey
from backend.ir.types import CC, PTR, Signature
from oracles.c.body import BodyWriter
from oracles.c.names import Names
from oracles.c.operators import c_operator, c_type
from oracles.c.styles import SHIELDED, Style
from oracles.standins import name_seed

TYPES = Path(__file__).with_name("prelude.h").read_text("ascii")
PRELUDE = TYPES + Path(__file__).with_name("harness.h").read_text("ascii")


def helper_definitions(ops: Iterable[Op], linkage: str = "", style: Style = SHIELDED) -> str:
    helpers = [helper for op in ops if (helper := c_operator(op, style)).body]
    return "".join(f"{linkage}{each.prototype} {{ {each.body} }}\n" for each in helpers)


def standalone_c(module: Module) -> str:
    """One translation unit, which needs only what the prelude declares."""
    unit = Translation(module, Survey(module), prefix="", linkage="", profiles=False)
    return "\n".join([PRELUDE, helper_definitions(unit.ops, "static "), unit.text])


class Translation(Names):
    """A module's C, less the prelude and the helpers of the operators in `ops`."""

    def __init__(
        self,
        module: Module,
        survey: Survey,
        prefix: str,
        linkage: str,
        *,
        profiles: bool,
        style: Style = SHIELDED,
    ):
        super().__init__(module, survey, prefix, profiles=profiles, style=style)
        self._linkage = linkage
        calls = [site.node for site in survey.sites if isinstance(site.node, tree.AnyCall)]
        direct = [call for call in calls if call.callee not in module.sigs]
        named = [call.callee for call in direct if profiles or isinstance(call, tree.TailCall)]
        #: The functions and externs that have a descriptor.
        self.described = list(dict.fromkeys([*survey.addressed, *named]))

        with deep_recursion():
            definitions = [*self._externs(), *self._functions(), *self._resumers()]
        prototypes = [
            f"{linkage}{self.prototype(self.names[name], module.signature(name))};"
            for name in [*module.functions, *module.externs]
        ]
        lines = [*self._storage(), *prototypes, *self._descriptors(), *definitions]
        self.text = "\n".join(lines) + "\n"

    def _storage(self) -> Iterator[str]:
        for data in self.module.objects().values():
            initial = data.initial.rstrip(b"\0")
            contents = f" = {{{','.join(map(str, initial))}}}" if initial else ""
            yield f"{self._linkage}u8 {self.names[data.name]}[{max(data.size, 1)}]{contents};"
        if self.survey.labels:
            yield f"static u8 {self.prefix}labels[{len(self.survey.labels)}];"
        if self.buffer_words:
            yield f"static u64 {self.prefix}buffer[{self.buffer_words}];"
        for results, name in self.structs.items():
            members = (f"{c_type(type)} r{at};" for at, type in enumerate(results))
            yield f"{name} {{ {' '.join(members)} }};"

    def _externs(self) -> Iterator[str]:
        for number, (name, signature, _) in enumerate(self.module.externs.values()):
            results = signature.results
            code = [f"begin_extern({number}, {name_seed(name)}u);"]
            code += [
                f"log_argument(&v{at}, {type.size});" for at, type in enumerate(signature.params)
            ]
            if results:
                code.append(f"{self.result_type(results)} r = {{0}};")
            for at, type in enumerate(results):
                member = f"r.r{at}" if len(results) > 1 else "r"
                if type is not PTR:
                    code.append(f"make_result(&{member}, {type.size}, {at});")
                if type is CC:
                    code.append(f"{member} &= 1;")
            yield self._definition(
                self.names[name], signature, [*code, "return r;" * bool(results)]
            )

    def _definition(self, name: str, signature: Signature, code: Iterable[str]) -> str:
        return f"{self._linkage}{self.prototype(name, signature)} {{ {' '.join(code)} }}"

    def _body_name(self, name: str) -> str:
        return self.names[name] + "_body" * (name in self.survey.tail_callers)

    def _functions(self) -> Iterator[str]:
        for name, function in self.module.functions.items():
            yield ""
            yield self._linkage + self.prototype(self._body_name(name), function.signature)
            yield from BodyWriter(self, function).lines()
            if name in self.survey.tail_callers:
                yield self._trampoline(name, function.signature)

    def _trampoline(self, name: str, signature: Signature) -> str:
        """Calls the function's body, and then each tail call that is left pending."""
        result_type = self.result_type(signature.results)
        declare, assign = (f"{result_type} r = ", "r = ") if signature.results else ("", "")
        args = ", ".join(f"v{index}" for index in range(len(signature.params)))
        code = [
            f"{declare}{self._body_name(name)}({args});",
            "while (pending_call) { void (*next)(void) = pending_call; pending_call = 0;",
            f"{assign}(({result_type} (*)(void))next)(); }}",
            "return r;" * bool(signature.results),
        ]
        return self._definition(self.names[name], signature, code)

    def _resumer_signature(self, name: str) -> Signature | None:
        """None if no tail call can lead to this function."""
        signature = self.module.signature(name)
        return signature._replace(params=()) if signature in self.survey.tail_signatures else None

    def _resumers(self) -> Iterator[str]:
        for name in self.described:
            if signature := self._resumer_signature(name):
                args = ", ".join(self.buffered(self.module.signature(name).params))
                call = f"{'return ' * bool(signature.results)}{self._body_name(name)}({args});"
                yield self._definition(f"{self.names[name]}_resume", signature, [call])

    def _descriptors(self) -> Iterator[str]:
        for name in self.described:
            own, resume = self.names[name], "0"
            if signature := self._resumer_signature(name):
                resume = f"(void (*)(void)){own}_resume"
                yield f"{self._linkage}{self.prototype(f'{own}_resume', signature)};"
            members = f"(void (*)(void)){own}, {resume}"
            yield f"static const struct function {own}_descriptor = {{{members}}};"
