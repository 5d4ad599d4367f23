import pytest

from fuzz.replay import Replayed, replay
from tests.support import ROOT

CORPUS = ROOT / "corpus"


@pytest.mark.parametrize(
    "path", sorted(CORPUS.rglob("*.ir")), ids=lambda path: str(path.relative_to(CORPUS))
)
def test_corpus_file(referee, path):
    for result in replay(referee, [path]):
        assert isinstance(result, Replayed), str(result)
        assert result.failed_runs == 0, "\n".join(result.messages())
