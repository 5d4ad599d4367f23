"""A reproducer as a C file for someone who does not have Trine."""

import shlex
from contextlib import closing
from itertools import product

from backend.ir.errors import IRError
from fuzz.corpus import Entry
from fuzz.trial import Trial
from oracles.c.compiler import Compiler
from oracles.c.export import export_c
from oracles.c.oracle import COracle
from oracles.c.styles import VARIED
from oracles.roster import INTERPRETER, Panel

_HOW = "Build with `{} THIS.c -lm`. A right run prints nothing and exits with 0."


def export_entry(entry: Entry, command: str | None = None) -> str:
    """With a compiler's command, the C is in a style that the compiler gets wrong, if it does."""
    trial = Trial(entry.module)
    if trial.failures:
        failure = trial.failures[0]
        raise IRError(failure.message, entry.module.runs[failure.run or 0].at)
    if command is None:
        return export_c(trial.subject, VARIED[0], [_HOW.format("cc")])

    Panel((INTERPRETER,), (command,)).require()
    with closing(COracle(Compiler.parse(command))) as oracle:
        return c_reproducer(oracle, trial)


def c_reproducer(oracle: COracle, trial: Trial) -> str:
    """In the first style in which the exported file itself fails. Its heading says how."""
    toolchain = oracle.toolchain
    how = _HOW.format(shlex.join(word for word in toolchain.compiler.command if word != "-w"))
    for linkage, style in product(("", "static "), oracle.styles):
        seen = oracle.try_file(export_c(trial.subject, style, [], linkage))
        if seen is not None:
            return export_c(
                trial.subject, style, [how, f"With {toolchain.version}: {seen}"], linkage
            )
    return export_c(trial.subject, oracle.styles[0], [how, f"It passes with {toolchain.version}."])
