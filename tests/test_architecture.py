"""The directions in which imports may go."""

import ast
import sys
from graphlib import TopologicalSorter

import pytest

from tests.support import ROOT


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                full = f"{node.module}.{alias.name}"
                as_path = ROOT / full.replace(".", "/")
                is_module = as_path.is_dir() or as_path.with_suffix(".py").exists()
                yield full if is_module else node.module


def modules_under(folder):
    paths = sorted((ROOT / folder).rglob("*.py"))
    assert paths
    return {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in paths}


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("backend/ir", ["backend.cfg", "backend.ssa", "backend.regalloc", "backend.x86"]),
        ("backend/ir", ["backend.wasm"]),
        ("backend/cfg", ["backend.ir", "backend.ssa", "backend.regalloc", "backend.x86"]),
        ("backend/ssa", ["backend.regalloc", "backend.x86"]),
        ("backend/regalloc", ["backend.ir", "backend.ssa", "backend.x86"]),
        ("backend/wasm", ["backend.cfg", "backend.ssa", "backend.regalloc", "backend.x86"]),
        ("fuzz/triage", ["fuzz.campaign", "fuzz.cli"]),
        ("fuzz/generate", ["fuzz.campaign", "fuzz.triage", "fuzz.blame", "fuzz.reduce"]),
        ("oracles", ["fuzz"]),
        ("oracles/interp", ["backend.ssa", "backend.x86", "backend.pipeline"]),
        ("oracles/c", ["backend.ssa", "backend.x86", "backend.ir.meaning", "oracles.interp"]),
        ("oracles/machine", ["backend.x86.abi", "backend.x86.encoder"]),
    ],
)
def test_layers(folder, forbidden):
    for name, path in modules_under(folder).items():
        assert [each for each in imports_of(path) if each.startswith(tuple(forbidden))] == [], name


def test_the_backend_needs_only_the_standard_library():
    allowed = {"backend", *sys.stdlib_module_names}
    for name, path in modules_under("backend").items():
        assert {each.partition(".")[0] for each in imports_of(path)} <= allowed, name


def test_no_import_cycles():
    modules = modules_under("backend") | modules_under("oracles") | modules_under("fuzz")
    graph = {name: set(imports_of(path)) for name, path in modules.items()}
    assert set(TopologicalSorter(graph).static_order()) >= set(modules)
