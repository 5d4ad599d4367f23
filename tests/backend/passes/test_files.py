"""File tests: what each pass does, and what it must not do.

Comments before a function say what its code `has` and `lacks` afterwards, as regular expressions.
A file that is named for an SSA pass gets that pass alone, with `simplify_cfg` around it, and each
line of the result begins with its loop depth. Other files are held against the machine code.
"""

import re
from pathlib import Path

import pytest

from backend.cfg.loops import Loops
from backend.dump import View, dump_mir
from backend.ir.parser import parse
from backend.ir.survey import Survey
from backend.pipeline import PASSES, optimized_ssa
from backend.settings import PASS_NAMES, Settings
from backend.ssa.values import format_value
from fuzz.replay import all_settings

FILES = sorted(Path(__file__).parent.glob("*.ir"))
SSA_PASSES = {each.__name__ for each in PASSES}


def settings_for(path):
    if path.stem in SSA_PASSES:
        return Settings(without=frozenset(PASS_NAMES) - {path.stem, "simplify_cfg"})
    given = re.search(r"^; settings: (.*)", path.read_text("utf-8"), re.MULTILINE)
    return Settings.parse(given[1] if given else "")


def code_of(path, module, name):
    settings = settings_for(path)
    if path.stem not in SSA_PASSES:
        return dump_mir(module, settings, View(name, annotate=""))
    (function,) = [f for f in optimized_ssa(module, Survey(module), settings) if f.name == name]
    loops = function.graph.table(Loops)
    lines = []
    for block in function.graph.blocks:
        lines += [f"{loops.depth(block)} {format_value(insn)}" for insn in block.insns]
        lines[-1] += "".join(f" ({edge.kind.value})" for edge in block.succs)
    return "\n".join(lines)


def claims(path):
    pending = []
    for line in path.read_text("utf-8").splitlines():
        if claim := re.match(r"; (has|lacks): (.*)", line):
            pending.append(claim.groups())
        elif line.startswith("func "):
            yield from ((re.match(r"func (\w+)", line)[1], *each) for each in pending)
            pending = []


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_file(referee, path):
    module = parse(path.read_text("utf-8"), str(path))
    assert {kind for _, kind, _ in claims(path)} == {"has", "lacks"}
    for name, kind, pattern in claims(path):
        code = code_of(path, module, name)
        found = re.search(pattern, code, re.MULTILINE)
        assert bool(found) == (kind == "has"), f"{name} {kind} {pattern}\n{code}"
    assert module.runs
    assert referee.examine(module, all_settings(settings_for(path))).failures == []


def test_every_pass_has_a_file_and_can_be_switched_off():
    assert SSA_PASSES <= set(PASS_NAMES) <= {path.stem for path in FILES}
