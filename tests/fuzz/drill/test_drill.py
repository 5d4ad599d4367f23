import json

import pytest

from fuzz.drill.planting import Bug, Hunk, bug_names, load_bug, planted
from oracles.errors import HarnessError
from tests.support import trine


@pytest.mark.parametrize("name", bug_names())
def test_the_patch_still_applies(name):
    bug = load_bug(name)
    assert bug.description
    assert bug.stage
    with planted([bug]) as broken:
        for hunk in bug.hunks:
            patched = (broken.first[0] / hunk.path).read_text("utf-8")
            assert hunk.after in patched
            compile(patched, hunk.path, "exec")


def test_a_patch_that_does_not_apply_is_an_error():
    stale = Bug("stale", "", [Hunk("backend/pipeline.py", "no such text\n", "")])
    with pytest.raises(HarnessError, match="does not apply"), planted([stale]):
        pass


@pytest.mark.parametrize("name", ["byte-register", "lost-swap", "sign-extension"])
def test_a_planted_bug_is_found_reduced_and_stored(tmp_path, name):
    result = trine("drill", name, "--json", "--seed=1", "--oracles=unicorn", "--corpus", tmp_path)
    (bug,) = json.loads(result.stdout)["bugs"]
    assert bug["found"]
    assert bug["ops"] <= 10
    assert bug["blamed"] == bug["stage"]
    assert trine("plant", name, "check", bug["path"]).returncode == 1
    assert trine("check", bug["path"]).returncode == 0
