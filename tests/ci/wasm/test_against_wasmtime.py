import shutil

import pytest

from tests.support import needs_x86

pytest.importorskip("wasmtime", reason="needs wasmtime")

from backend.wasm import translate
from ci.wasm import bench, differential
from ci.wasm.build import PROGRAMS
from ci.wasm.instances import DEFAULT_ENGINES
from tests.backend.wasm.support import I32, const, one_function

pytestmark = needs_x86


@pytest.mark.skipif(not shutil.which("wasm-opt"), reason="needs binaryen")
@pytest.mark.parametrize("flags", ["--mvp-features --denan", "--mvp-features"])
@pytest.mark.parametrize("seed", range(3))
def test_a_random_module(seed, flags):
    verdict = differential.compare(differential.generate(seed, flags), seed, DEFAULT_ENGINES)
    assert verdict.differences == []
    assert verdict.counts["calls of exports"] > 0


def test_a_wrong_translation_is_noticed(monkeypatch):
    right, wrong = (one_function(const(number), results=I32) for number in (1, 2))
    monkeypatch.setattr(differential, "translate", lambda data: translate(wrong))
    assert len(differential.compare(right, 0, DEFAULT_ENGINES).differences) == len(DEFAULT_ENGINES)


@pytest.mark.skipif(not (shutil.which("clang") and shutil.which("wasm-ld")), reason="needs lld")
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_c_program(name):
    assert bench.measure(DEFAULT_ENGINES[-1], rounds=1, repeats=1, name=name) is not None
