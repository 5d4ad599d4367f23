"""A program and its right answers as one C file, which holds nothing that they do not need."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from backend.ir.floats import ANY_NAN
from backend.ir.module import ANY_ADDRESS, Address, Datum, Raises, Returns, Run, Traps
from backend.ir.types import I64, REF, Type
from oracles.c.operators import c_literal, c_place, c_string, c_type
from oracles.c.styles import Style
from oracles.c.translate import TYPES, Translation, helper_definitions
from oracles.outcome import Outcome, PartlyFixed, Unfixed
from oracles.subject import Subject

_HEADERS = {
    "math.h": r"(sqrt|floor|ceil|trunc|nearbyint|fabs|copysign)f?",
    "setjmp.h": "longjmp",
    "stdio.h": "printf",
    "stdlib.h": "calloc",
    "string.h": "memcpy|memcmp|memset|strcmp",
}
_STRINGS = re.compile(r'"[^"]*"')
_COMMENTS = re.compile(r"/\*.*?\*/", re.S)
#: A declaration goes on over indented lines and a closing brace.
_DECLARATION = re.compile(r"^[^\s{}].*(?:\n[ {}].*)*", re.M)
_DECLARED_NAME = re.compile(r"struct (\w+) \{|\(\*(\w+)\)|(\w+)(?: __attribute__| =|[(\[;])")


def export_c(subject: Subject, style: Style, heading: Sequence[str], linkage: str = "") -> str:
    """Its `main` says what is wrong and returns 1, or else returns 0."""
    unit = Translation(subject.module, subject.survey, "", linkage, profiles=False, style=style)
    checks = _Checks(unit)
    for run, reference in zip(subject.module.runs, subject.references, strict=True):
        checks.add(run, reference)
    main = ["int main(void) {", *checks.lines, "return failed != 0;", "}"]

    harness = Path(__file__).with_name("standalone.c").read_text("ascii")
    harness = harness.replace("LOG_WORDS", str(checks.log_words + 1))
    helpers = helper_definitions(unit.ops, "static ", style)
    available = _COMMENTS.sub("", "\n".join([TYPES, harness, helpers, _indented(unit.text)]))
    code = _needed(_DECLARATION.findall(available), _indented("\n".join(main)))
    bare = _STRINGS.sub("", code)
    headers = [name for name, uses in _HEADERS.items() if re.search(rf"\b({uses})\b", bare)]
    remarks = [f"/* {_as_comment(line)} */" for line in heading]
    return "\n".join([*remarks, *(f"#include <{name}>" for name in headers), "", code, ""])


def _as_comment(text: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in text)
    return printable.replace("*/", "* /").replace("/*", "/ *")


def _indented(text: str) -> str:
    lines, depth = [], 0
    for line in map(str.strip, text.split("\n")):
        lines.append("  " * (depth - line.startswith("}")) + line)
        bare = _STRINGS.sub("", line)
        depth += bare.count("{") - bare.count("}")
    return "\n".join(lines)


def _needed(declarations: Sequence[str], main: str) -> str:
    """`main`, after the declarations that it leads to, in their order."""
    by_name: dict[str, list[str]] = {}
    for text in declarations:
        match = _DECLARED_NAME.search(text)
        assert match is not None, text
        by_name.setdefault(next(filter(None, match.groups())), []).append(text)
    kept, pending = set(), [main]
    while pending:
        for word in re.findall(r"\w+", _STRINGS.sub("", pending.pop())):
            found = by_name.pop(word, [])
            kept.update(found)
            pending += found
    return "\n".join([*(text for text in declarations if text in kept), "", main])


class _Checks:
    """The statements of `main`."""

    def __init__(self, unit: Translation):
        self._unit = unit
        self.lines: list[str] = []
        self.log_words = 0
        mentions = Counter(re.findall(r"\w+", unit.text))
        self._may_trap = "trap_at" in mentions or any(op.traps for op in unit.ops)
        self._makes_calls = bool(unit.module.externs)
        #: The objects that the code mentions, beyond their own definitions.
        self._objects = {name for name in unit.module.objects() if mentions[unit.names[name]] > 1}
        self._objects.update(unit.module.data)

    def add(self, run: Run, reference: Outcome) -> None:
        unit, ending = self._unit, reference.ending
        params, results = unit.module.signature(run.function)
        has_several = len(unit.module.runs) > 1
        if has_several:
            self.lines += ["{", *self._fresh_state()]
        args = []
        for index, (type, arg) in enumerate(zip(params, run.args, strict=True)):
            # Volatile, so that the compiler must make code that is right for any argument.
            qualifier = "" if type.is_vector else "volatile "
            self.lines.append(f"{qualifier}{c_type(type)} a{index} = {self._value(arg, type)};")
            args.append(f"a{index}")
        call = f"{unit.names[run.function]}({', '.join(args)});"
        if results:
            self.lines.append(f"static {unit.result_type(results)} result;")
            call = f"result = {call}"
        self.lines.append(f"if (!setjmp(end_of_run)) {call}" if self._may_trap else call)

        self._check_ending(reference)
        if isinstance(ending, Returns):
            for index, (type, value) in enumerate(zip(results, ending.values, strict=True)):
                place = f"result.r{index}" if len(results) > 1 else "result"
                self._expect(place, f"&{place}", type, value)
        self._check_calls(reference)
        for name, image in reference.data.items():
            if name in self._objects:
                self._expect_bytes(unit.names[name], image, reference.unfixed.get(name, ()))
        self.lines += ["}"] * has_several

    def _fresh_state(self) -> Iterator[str]:
        for name, data in self._unit.module.objects().items():
            if name in self._objects:
                yield f"memcpy({self._unit.names[name]}, {_bytes(data.image)}, {data.size});"
        if self._may_trap:
            yield "trapped = 0;"
        if self._unit.survey.raises:
            yield "raised = 0;"
        if self._unit.survey.tail_callers:
            yield "pending_call = 0;"
        if self._makes_calls:
            yield "memset(call_log, logged = calls_made = 0, sizeof call_log);"

    def _check_ending(self, reference: Outcome) -> None:
        ending = reference.ending
        if isinstance(ending, Traps):
            line = reference.trace[0].line
            kind = f"!strcmp(trapped, {c_string(ending.kind)})"
            self._expect_that("the run traps", f"trapped && {kind} && trapped_line == {line}")
        elif self._may_trap:
            self._expect_that("the run does not trap", "!trapped")
        if isinstance(ending, Raises):
            self._expect_that("the run raises", f"raised && exception == {ending.exception:#x}ul")
        elif self._unit.survey.raises:
            self._expect_that("the run does not raise", "!raised")

    def _check_calls(self, reference: Outcome) -> None:
        module, word = self._unit.module, 0
        numbers = {name: number for number, name in enumerate(module.externs)}
        for turn, (name, args) in enumerate(reference.calls, 1):
            logged = zip((I64, *module.signature(name).params), (numbers[name], *args), strict=True)
            for index, (type, value) in enumerate(logged):
                what = f"argument {index} of call {turn}" if index else f"the callee of call {turn}"
                self._expect(what, f"&call_log[{word}]", type, value)
                word += type.words
        if self._makes_calls:
            self._expect_that(f"there are {len(reference.calls)} calls", f"logged == {word}")
        self.log_words = max(self.log_words, word)

    def _value(self, datum: Datum, type: Type) -> str:
        if not isinstance(datum, Address):
            return c_literal(type, datum)
        assert datum.symbol is not None
        return f"{self._unit.address(datum.symbol)} + {datum.offset:#x}ul"

    def _expect_that(self, what: str, condition: str) -> None:
        self.lines.append(f'expect_that("{what}", {condition});')

    def _expect(self, what: str, place: str, type: Type, value: Datum) -> None:
        if type.is_vector:
            assert isinstance(value, int)
            unfixed = value.unfixed if isinstance(value, PartlyFixed) else ()
            self._expect_bytes(f"(u8 *){place}", value.to_bytes(type.size, "little"), unfixed)
        elif value == ANY_NAN:
            self.lines.append(f'expect_nan("{what}", {place}, {type.size});')
        elif type is REF and value:
            self._expect_that(f"{what} is not null", c_place(REF, place))
        elif value != ANY_ADDRESS:
            self.lines.append(f'expect("{what}", {place}, {type.size}, {self._value(value, I64)});')

    def _expect_bytes(self, array: str, image: bytes, unfixed: Sequence[Unfixed]) -> None:
        start = 0
        for gap in [*sorted(unfixed, key=lambda each: each.offset), Unfixed(len(image), None, 0)]:
            if fixed := image[start : gap.offset]:
                place = f"{array} + {start}"
                self.lines.append(
                    f'expect_bytes("{place}", {place}, {len(fixed)}, {_bytes(fixed)});'
                )
            if gap.type is not None:
                place = f"{array} + {gap.offset}"
                self._expect(place, place, gap.type, gap.value)
            start = gap.span.stop


def _bytes(contents: bytes) -> str:
    return '"' + "".join(f"\\x{byte:02x}" for byte in contents) + '"'
