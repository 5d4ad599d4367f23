"""Each file of cases/ has `run` lines in its comments, which must hold on every oracle."""

import re
from pathlib import Path

import pytest

from backend.wasm import translate
from tests.backend.wasm.support import from_text, needs_wabt
from tests.support import assert_passes

CASES = sorted(Path(__file__).with_name("cases").glob("*.wat"))


@needs_wabt
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(referee, path):
    source = path.read_text("utf-8")
    runs = re.findall(r";; (run .*\n)", source)
    assert_passes(referee, translate(from_text(source)).text + "".join(runs))
