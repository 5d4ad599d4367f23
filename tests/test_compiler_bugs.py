"""The bugs of other compilers that the corpus keeps."""

import shutil
import subprocess

import pytest

from fuzz import corpus
from fuzz.referee import Referee
from fuzz.replay import replay
from tests.support import ROOT

FILES = sorted((ROOT / "corpus/compilers").glob("*.ir"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


@each_file
def test_that_version_still_fails(path):
    entry = corpus.load(path)
    program = entry.witness.split()[0]
    assert program in ("gcc", "clang", "tcc")
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")
    with Referee(["unicorn"], [entry.witness]) as referee:
        if referee.version_of(entry.witness) != entry.header["tool"]:
            pytest.skip(f"the bug is that of {entry.header['tool']}")
        (result,) = replay(referee, [path])
    assert (result.is_expected_failure, result.failures) == (True, [])


@each_file
@pytest.mark.skipif(shutil.which("clang") is None, reason="clang is not installed")
def test_the_c_is_clean_under_the_sanitizer(path, tmp_path):
    flags = "-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"
    subprocess.run(
        ["clang", *flags, path.with_suffix(".c"), "-o", tmp_path / "a", "-lm"], check=True
    )
    assert subprocess.run([tmp_path / "a"]).returncode == 0


def test_an_expected_failure_that_does_not_happen_fails(tmp_path):
    with Referee(["unicorn"], ["gcc -O1"]) as referee:
        fields = f"; failure: gcc -O1: wrong\n; tool: {referee.version_of('gcc -O1')}"
        text = f"; trine-corpus: 1\n{fields}\n; expected: failure\nfunc f() {{ }}\nrun f()"
        (tmp_path / "f.ir").write_text(text)
        (result,) = replay(referee, [tmp_path / "f.ir"])
    assert result.failed_runs == 1
