"""A diagnosis, with all that a person needs to follow it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from backend.ir.traverse import count_ops
from backend.x86.insn import Insn
from fuzz import stages
from fuzz.blame.cause import BACKEND
from fuzz.blame.diagnose import diagnose
from fuzz.blame.inquiry import Diagnosis
from fuzz.blame.recorder import Recorder, Row, Snapshot
from fuzz.building import build_image
from fuzz.case import Case, Failure
from fuzz.referee import Referee
from fuzz.trial import Trial
from oracles.describe import show_outcome
from oracles.outcome import Outcome
from oracles.roster import UNICORN

#: Narrowing the suspects compiles dozens of variants, which is quick only for a small program.
_MAX_NARROWED_OPS = 60
_MAX_LISTED_ROWS = 40
_MAX_FACT = 400


class Explanation(NamedTuple):
    name: str
    source: str
    case: Case
    failure: Failure
    #: What the interpreter says, and what the witness does. Empty if it never ran.
    expected: str
    actual: str
    diagnosis: Diagnosis
    #: Every stage of every function.
    snapshots: list[Snapshot]

    def facts(self) -> Iterator[tuple[str, str]]:
        cause, reason, divergence, *_ = self.diagnosis
        yield "failure", f"{self.failure.symptom.witness}: {self.failure.message}"[:_MAX_FACT]
        if self.actual:
            yield "expected", self.expected[:_MAX_FACT]
            yield "actual", self.actual[:_MAX_FACT]
        yield "blame", f"{cause.party}: {reason}"
        if cause.party == BACKEND:
            yield "stage", f"{cause.stage}, with {self.case.settings}"
        if cause.rule:
            yield "needs" if cause.party != BACKEND and cause.suspects else "rule", cause.rule
        if places := self.suspect_functions():
            yield "look in", ", ".join(places)
        if divergence is None:
            return
        user, operand = divergence.user, divergence.operand
        if operand is None:
            yield "first wrong", f"`{user.text}` {divergence.event}"
        else:
            yield (
                "first wrong",
                f"`{operand.text}` is {divergence.actual}, not {divergence.expected}",
            )
            yield "used by", user.text
        lines = self.source.split("\n")
        if 0 < divergence.line <= len(lines):
            yield "IR line", f"{divergence.line}: {lines[divergence.line - 1].strip()}"
        if divergence.maker:
            yield "made by", divergence.maker
        if divergence.machine:
            yield "instruction", divergence.machine
        if divergence.register:
            yield "register", divergence.register

    def suspect_functions(self) -> list[str]:
        cause = self.diagnosis.cause
        if cause.party != BACKEND or count_ops(self.case.module) > _MAX_NARROWED_OPS:
            return []
        names = Counter(each.partition(": ")[0] for each in sorted(cause.suspects))
        return [name for name, _ in names.most_common() if "<" not in name][:4]

    def listings(self) -> Iterator[tuple[str, str]]:
        """The code before and after the guilty stage, around the first wrong value."""
        _, _, divergence, before, after = self.diagnosis
        stage = self.diagnosis.cause.stage
        for heading, snapshot in (f"before {stage}", before), (f"after {stage}", after):
            if snapshot is not None:
                marked = (divergence.value, divergence.user.id) if divergence else ()
                yield f"{heading}, in {snapshot.function}", _excerpt(snapshot.rows, marked)

    def as_json(self) -> dict[str, Any]:
        cause, reason, divergence, before, after = self.diagnosis
        difference = divergence and {
            "value": (divergence.operand or divergence.user).text,
            "expected": divergence.expected,
            "actual": divergence.actual or divergence.event,
            "line": divergence.line,
            "instruction": divergence.machine,
            "register": divergence.register,
        }
        return {
            "kind": self.failure.symptom.kind.value,
            "failure": self.failure.message,
            "expected": self.expected,
            "actual": self.actual,
            "blame": cause.party,
            "reason": reason,
            "stage": cause.stage,
            "rule": cause.rule,
            "first_difference": difference,
            "before": before and "\n".join(row.text for row in before.rows),
            "after": after and "\n".join(row.text for row in after.rows),
        }


def _excerpt(rows: list[Row], marked: tuple[int, ...]) -> str:
    middle = next((index for index, row in enumerate(rows) if row.value in marked), 0)
    start = max(min(middle - _MAX_LISTED_ROWS // 2, len(rows) - _MAX_LISTED_ROWS), 0)
    shown = rows[start : start + _MAX_LISTED_ROWS]
    lines = [f"{'>' if row.value in marked[:1] else ' '} {row.text}" for row in shown]
    more = ["  ..."]
    return "\n".join(more * (start > 0) + lines + more * (start + len(shown) < len(rows)))


def explain_failure(
    referee: Referee, case: Case, failure: Failure, name: str, source: str
) -> Explanation:
    """The case has the one run that failed."""
    module = case.module
    diagnosis = diagnose(referee, case, failure, is_reduced=count_ops(module) <= _MAX_NARROWED_OPS)
    trial = Trial(module, profile=case.settings.profile)
    referee.retry(trial, case.settings, failure.symptom)

    def shown(outcome: Outcome) -> str:
        return "; ".join(show_outcome(module, module.runs[0]._replace(expected=None), outcome))

    outcomes = trial.outcomes.get(failure.symptom.witness) or trial.outcomes.get(UNICORN)
    expected, actual = shown(trial.references[0]), shown(outcomes[0]) if outcomes else ""
    return Explanation(
        name, source, case, failure, expected, actual, diagnosis, _all_stages(trial, case)
    )


def _all_stages(trial: Trial, case: Case) -> list[Snapshot]:
    recorder = Recorder()
    image = build_image(trial, case.settings, recorder)
    if image is None:
        return recorder.snapshots
    for function in case.module.functions:
        rows = []
        for offset, size, item in image.compiled.listed(function):
            if isinstance(item, Insn):
                row, code = recorder.row_of(item), image.job.code[offset : offset + size].hex()
                rows.append(row._replace(text=f"  {code:20} {row.text.strip()}"))
            else:
                rows.append(Row(f"{item.name}:"))
        recorder.snapshots.append(Snapshot(stages.ENCODING, function, rows, {}))
    return recorder.snapshots
