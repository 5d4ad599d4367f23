import pytest

from backend.ir.checker import check_module
from backend.ir.module import Traps
from backend.ir.operators import OPS
from backend.ir.traverse import walk_module
from backend.ir.tree import Apply
from backend.settings import Settings
from backend.ssa import alias
from fuzz.generate import sweep
from fuzz.generate.choices import SeededChoices
from fuzz.generate.sweep import aliases
from fuzz.generate.sweep.operators import computing_ops
from fuzz.generate.sweep.traps import Probe
from fuzz.trial import Trial


def test_a_lap_takes_every_tile_once():
    count = sweep.tile_count()
    laps = [[sweep.tile_at(7, lap * count + turn) for turn in range(count)] for lap in (0, 1)]
    assert sorted(laps[0] + laps[1]) == list(range(2 * count))
    assert laps[0] != [sweep.tile_at(8, turn) for turn in range(count)]


def test_every_tile_is_defined_and_every_operator_is_in_some_tile():
    used, endings = set(), set()
    for number in range(sweep.tile_count()):
        module = sweep.swept(SeededChoices(number), number, 5).module
        check_module(module)
        trial = Trial(module)
        assert trial.is_defined
        assert len(set(module.runs)) == 5
        used.update(node.op for node in walk_module(module) if isinstance(node, Apply))
        endings.update(each.ending for each in trial.references if isinstance(each.ending, Traps))
    assert used >= set(computing_ops())
    assert {each.kind for each in endings} == {"overflow", "div_zero", "bad_conversion"}


@pytest.mark.parametrize(
    ("op", "constants", "edges"),
    [
        ("mult.i8", (3,), [43, 42, -43 & 255, -42 & 255]),
        ("ftoi.i8.f32", (), [0x43000000, 0x42FFFFFF, 0xC3010000, 0xC300FFFF]),
    ],
)
def test_the_edges_of_a_trap_are_found_from_the_meaning_alone(op, constants, edges):
    assert list(Probe(OPS[op], constants).edges()) == edges


@pytest.mark.parametrize("part", ["root", "variable"])
def test_the_alias_tiles_show_an_analysis_that_is_too_sure(part, backend_referee, monkeypatch):
    right = alias.may_change

    def too_sure(store, other):
        return getattr(store, part) is getattr(other, part) and right(store, other)

    modules = [aliases.around_stores(way, SeededChoices(way), 16) for way in aliases.WAYS]
    assert not any(backend_referee.examine(each, [Settings()]).failures for each in modules)
    monkeypatch.setattr(alias, "may_change", too_sure)
    assert any(backend_referee.examine(each, [Settings()]).findings for each in modules)
