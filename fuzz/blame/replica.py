"""Running a module whose functions have been lifted from SSA."""

from collections.abc import Mapping
from typing import NamedTuple

from backend.ir.module import Address, Data, Datum, LabelName, Module
from backend.ir.tree import Node
from backend.runtime import layout
from fuzz.blame.lift import Instruction, Lifted
from oracles.compare import difference
from oracles.interp.engine import Budget
from oracles.interp.interpreter import Interpreter
from oracles.outcome import Outcome
from oracles.placing import placed
from oracles.subject import Subject

_MAX_EVENTS = 100_000


class Event(NamedTuple):
    """An instruction is about to run, with these values in its operands."""

    instruction: Instruction
    values: list[Datum]


class Replica(NamedTuple):
    """What the run did in one state of the compiler."""

    outcome: Outcome
    events: list[Event]
    #: How it departs from the source's run, if it does.
    problem: str | None


def run_lifted(subject: Subject, functions: Mapping[str, Lifted]) -> Replica:
    """The subject has one run. Functions that are not given stay as the source has them."""
    module, (reference,) = _with_lifted(subject, functions), subject.references
    probes = {probe: each for lifted in functions.values() for probe, each in lifted.probes.items()}
    operands = {arg for probe in probes for arg in probe.args}
    events: list[Event] = []

    def observe(node: Node, value: Datum) -> None:
        if len(events) < _MAX_EVENTS:
            if node in probes:
                events.append(Event(probes[node], []))
            elif node in operands:
                events[-1].values.append(value)

    # Lifted code has many more statements and variables than its source.
    budget = Budget(steps=2000 + 50 * reference.steps, frame_bytes=256 << 20)
    outcome = Interpreter(module, budget, observer=observe).run(module.runs[0])
    shown = placed(module, module.runs[0], outcome, subject.survey.labels)
    problem = difference(subject.module, subject.module.runs[0], reference, shown)
    return Replica(outcome, events, problem)


def _with_lifted(subject: Subject, functions: Mapping[str, Lifted]) -> Module:
    module, labels = subject.module, subject.survey.labels
    added = [Data(layout.STATE, layout.STATE_BYTES), Data(layout.LABELS, len(labels) + 1)]
    added += [constant.as_data() for constant in module.constants.values()]

    def argument(datum: Datum) -> Datum:
        if isinstance(datum, Address) and isinstance(datum.symbol, LabelName):
            return Address(layout.LABELS, labels[datum.symbol] + datum.offset)
        return datum

    return module._replace(
        data=module.objects() | {data.name: data for data in added},
        functions={**module.functions, **{name: each.function for name, each in functions.items()}},
        sigs={**module.sigs, **{n: s for each in functions.values() for n, s in each.sigs.items()}},
        runs=tuple(run._replace(args=tuple(map(argument, run.args))) for run in module.runs),
    )
