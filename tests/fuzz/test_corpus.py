import os

import pytest

from backend.ir.errors import IRError
from backend.settings import Settings
from fuzz import corpus
from fuzz.case import Failure, Kind, Origin, Symptom
from fuzz.finding import make_finding
from oracles.errors import HarnessError
from tests.support import seeded_case

SETTINGS = Settings(level=0, registers=5)
FAILURE = Failure(Symptom(Kind.MISMATCH, "unicorn"), "a message\nrun of two lines", run=2)
FINDING = make_finding(
    seeded_case(7, 20)._replace(settings=SETTINGS), FAILURE, Origin(7, "by hand")
)


def test_a_stored_finding_keeps_its_run_its_answer_its_settings_and_its_seed(tmp_path):
    entry = corpus.load(corpus.Corpus(tmp_path).store_draft(FINDING))
    assert entry.witness == "unicorn"
    assert (entry.settings, entry.origin) == (SETTINGS, Origin(7, "by hand"))
    (run,) = entry.module.runs
    assert run.args == seeded_case(7, 20).module.runs[2].args
    assert run.expected is not None


def test_equal_findings_share_a_file(tmp_path):
    store = corpus.Corpus(tmp_path).store_draft
    path = store(FINDING)
    assert store(FINDING._replace(origin=Origin(8))) == path
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "kept.ir"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(HarnessError, match="No space left"):
        corpus.write_atomically(path, b"new")
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("; trine-corpus: 99\nnew syntax", ":1:17: corpus format 99"),
        ("; trine-corpus: 1\n; settings: level=7", ":2:13: level must be one of"),
        ("; trine-corpus: 1\n; seed: x", ":2:9: the seed"),
    ],
)
def test_a_bad_header_is_located(tmp_path, header, message):
    (tmp_path / "x.ir").write_text(header)
    with pytest.raises(IRError, match=message):
        corpus.load(tmp_path / "x.ir")


def test_a_users_own_comments_are_not_a_header(tmp_path):
    (tmp_path / "x.ir").write_text("; settings: whatever I like\nfunc f() { }")
    assert corpus.load(tmp_path / "x.ir").settings is None


def test_a_link_and_a_pipe_are_written_through(tmp_path):
    link, target, pipe = tmp_path / "link", tmp_path / "target", tmp_path / "pipe"
    link.symlink_to(target)
    corpus.write_atomically(link, b"new")
    assert (link.is_symlink(), target.read_bytes()) == (True, b"new")
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    corpus.write_atomically(pipe, b"new")
    assert (pipe.is_fifo(), os.read(reader, 9)) == (True, b"new")
    os.close(reader)
