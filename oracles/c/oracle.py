"""A C compiler as an oracle."""

from collections.abc import Sequence
from pathlib import Path

from backend.ir.extension import EXTENSIONS
from backend.ir.limits import MAX_TRACE
from backend.ir.operators import OPS
from oracles.c.batch import Batch, Version
from oracles.c.compiler import Compiler
from oracles.c.styles import SHIELDED, VARIED, Style
from oracles.c.toolchain import Toolchain, ToolFailed
from oracles.c.translate import PRELUDE, helper_definitions
from oracles.compare import difference
from oracles.errors import HarnessError
from oracles.outcome import Outcome
from oracles.subject import Subject

_STAND_IN_MAIN = "void trap_at(const char *kind, int line) { for (;;); } int main(void) { }"


class COracle:
    def __init__(self, compiler: Compiler):
        self.toolchain = Toolchain(compiler)
        #: Those that the compiler accepts. Empty until the workplace has been prepared.
        self._styles: Sequence[Style] = ()

    @property
    def styles(self) -> Sequence[Style]:
        self._prepare()
        return self._styles

    def try_file(self, source: str) -> str | None:
        """Build and run a whole program. Says how that went wrong, if it did."""
        try:
            self.toolchain.compile("alone.c", source, "-o", "alone", "-lm")
            self.toolchain.run("alone", b"", 0)
        except ToolFailed as failed:
            self._styles = ()
            return str(failed)
        return None

    def run(self, subjects: Sequence[Subject]) -> list[list[Outcome]]:
        """Of a subject that is tried in several styles, the first that goes wrong is given."""
        self._prepare()
        styles = [self._styles_of(subject) for subject in subjects]
        pairs = zip(subjects, styles, strict=True)
        answers = iter(self._answers([(subject, each) for subject, own in pairs for each in own]))
        chosen = []
        for subject, own in zip(subjects, styles, strict=True):
            tried = [next(answers) for _ in own]
            wrong = (each for each in tried if len(tried) > 1 and _differs(subject, each))
            chosen.append(next(wrong, tried[0]))
        return chosen

    def _styles_of(self, subject: Subject) -> Sequence[Style]:
        if subject.variant is None:
            return self._styles
        return [self._styles[subject.variant % len(self._styles)]]

    def _prepare(self) -> None:
        """If the compiler fails on this, no program is to blame."""
        if self._styles:
            return
        compiler = self.toolchain.compiler
        runner = Path(__file__).with_name("runner.c").read_text("ascii")
        helpers = helper_definitions(op for op in OPS.values() if op not in EXTENSIONS)
        shared = "" if compiler.is_target else helpers
        source = f"{PRELUDE}{shared}#define MAX_TRACE {MAX_TRACE}\n{runner}"
        styles: Sequence[Style] = [SHIELDED]
        if compiler.is_target:
            has_builtins = self._links(f"{PRELUDE}{helpers}{_STAND_IN_MAIN}")
            styles = [style for style in VARIED if has_builtins or style.is_portable]
        try:
            self.toolchain.compile("runner.c", source, "-O0", "-c", "-o", "runner.o")
        except ToolFailed as failed:
            raise HarnessError(f"{compiler.name} cannot compile the harness: {failed}") from None
        self._styles = styles

    def _links(self, source: str) -> bool:
        try:
            self.toolchain.compile("probe.c", source, "-O0", "-o", "probe", "-lm")
        except ToolFailed:
            return False
        return True

    def _answers(self, versions: Sequence[Version]) -> list[list[Outcome]]:
        """If a batch fails, each program goes alone. Only one that fails twice is to blame."""
        try:
            return self._answer_batch(versions)
        except ToolFailed:
            self._recover()
        answers = []
        for version in versions:
            try:
                answers += self._answer_batch([version])
            except ToolFailed as failed:
                answers.append([Outcome(failed.ending) for _ in version[0].references])
                self._recover()
        return answers

    def _recover(self) -> None:
        self._styles = ()
        self._prepare()
        try:
            self._answer_batch([])
        except ToolFailed as failed:
            name = self.toolchain.compiler.name
            raise HarnessError(f"{name} fails on an empty program: {failed}") from None

    def _answer_batch(self, versions: Sequence[Version]) -> list[list[Outcome]]:
        batch = Batch(versions)
        linking = "runner.o", "-o", "batch", "-pthread", "-lm"
        self.toolchain.compile("batch.c", batch.source(), *linking)
        return batch.outcomes(self.toolchain.run("batch", bytes(batch.requests), batch.seconds))

    def close(self) -> None:
        self.toolchain.close()


def _differs(subject: Subject, outcomes: Sequence[Outcome]) -> bool:
    triples = zip(subject.module.runs, subject.references, outcomes, strict=True)
    return any(difference(subject.module, *each) for each in triples)
