import shutil

import pytest

from backend.settings import Settings
from fuzz.blame.cause import Cause
from fuzz.case import Failure, Finding, Kind, Origin, Symptom
from fuzz.corpus import Corpus
from fuzz.triage.buckets import Buckets
from fuzz.triage.filing import Filing, Sorted
from fuzz.triage.merge import merge
from fuzz.triage.record import Replay, Status

FOLDING, SPILLING = Cause("backend", "apply_algebra", "fold"), Cause("backend", "allocation")


def finding(ops):
    failure = Failure(Symptom(Kind.MISMATCH, "unicorn"), "is wrong")
    text = "\n".join([f"func f{ops}() {{", *["return"] * ops, "}"])
    return Finding(text, Settings(), failure, Origin(), ops)


def store_in(folder):
    corpus = Corpus(folder)
    corpus.prepare()
    return Buckets(corpus)


def test_a_bucket_keeps_its_smallest_reproducer_under_one_name(tmp_path):
    store = store_in(tmp_path)
    filed = [store.file(finding(ops), FOLDING) for ops in (5, 9, 2)]
    path = filed[0][0]
    assert filed == [(path, True), (path, False), (path, True)]
    assert "func f2" in path.read_text()
    store.file(finding(1), SPILLING)
    assert len(store.all()) == len(list(tmp_path.glob("*.ir"))) == 2


@pytest.mark.parametrize(
    ("replays", "status"),
    [
        ("FAILS", Status.NEW),
        ("PASSES", Status.FIXED),
        ("PASSES FAILS FAILS", Status.BACK_AGAIN),
        ("PASSES FAILS PASSES", Status.FIXED),
        ("VARIES PASSES", Status.FLAKY),
        ("VARIES FAILS", Status.NEW),
    ],
)
def test_a_status_follows_the_replays(tmp_path, replays, status):
    store = store_in(tmp_path)
    path, _ = store.file(finding(1), FOLDING)
    for replay in replays.split():
        store.note_replay(path, Replay[replay])
    assert store.all()[0].status is status


def test_a_fixed_reproducer_does_not_swallow_a_larger_one_that_fails(tmp_path):
    store = store_in(tmp_path)
    fixed, _ = store.file(finding(1), FOLDING)
    store.note_replay(fixed, Replay.PASSES)
    returned, _ = store.file(finding(7), FOLDING)
    (bucket,) = store.all()
    assert (bucket.status, bucket.path, fixed.exists()) == (Status.BACK_AGAIN, returned, True)


def test_a_known_bug_is_reduced_ever_more_rarely(tmp_path):
    store = store_in(tmp_path)
    filing, reduced = Filing(store, "night"), []
    for hit in range(1, 101):
        draft = store.corpus.store_draft(finding(hit + 1))
        is_due = all(each.is_due for each in filing.known())
        filing.take(draft, Sorted(FOLDING, finding(1) if is_due else None))
        reduced += [hit] * is_due
    filing.save()
    assert reduced == [1, 2, 8, 32]
    assert (store.all()[0].findings, store.corpus.drafts()) == (100, [])


def test_merging_adds_counts_keeps_marks_and_can_be_repeated(tmp_path):
    ours, theirs = store_in(tmp_path / "ours"), store_in(tmp_path / "theirs")
    for store, ops, hits in (ours, 5, 3), (theirs, 2, 4):
        path, _ = store.file(finding(ops), FOLDING)
        with store.changing(path) as record:
            record.hits[store.corpus.folder.name] = hits
        (store.corpus.folder / "seed.ir").write_text(f"; {ops}")
    theirs.mark(theirs.all()[0], is_known=True, note="ticket 7")
    theirs.file(finding(1), SPILLING)
    for _ in range(2):
        assert merge(theirs.corpus, ours.corpus) == []
        summary = [
            (each.status, each.findings, each.record.ops, each.record.note) for each in ours.all()
        ]
        assert summary == [(Status.NEW, 1, 1, ""), (Status.KNOWN, 7, 2, "ticket 7")]
        assert sorted(each.read_text() for each in ours.corpus.folder.glob("seed*")) == [
            "; 2",
            "; 5",
        ]


@pytest.mark.parametrize(
    "damage", ["", "{", "[]", '{"format": 1}', '{"format": 2}', "\udcff", "[" * 5000]
)
def test_a_damaged_record_is_named_and_hides_no_other(tmp_path, damage):
    store = store_in(tmp_path)
    path, _ = store.file(finding(1), FOLDING)
    store.file(finding(1), SPILLING)
    (record,) = tmp_path.rglob(f"{path.name}.json")
    record.write_text(damage, errors="surrogateescape")
    assert [each.record.cause for each in store.all()] == [SPILLING]
    assert str(record) in str(store.errors[path])


def test_a_mark_outlasts_a_later_find_elsewhere_a_flaky_replay_and_a_renaming(tmp_path):
    ours, theirs = store_in(tmp_path / "ours"), store_in(tmp_path / "theirs")
    path, _ = ours.file(finding(3), FOLDING)
    ours.mark(ours.all()[0], is_known=True, note="ticket")
    theirs.file(finding(2), FOLDING)
    merge(theirs.corpus, ours.corpus)
    ours.note_replay(path, Replay.VARIES)
    ours.note_replay(path, Replay.FAILS)
    renamed = path.rename(path.with_name("ticket.ir"))
    ours.follow_renamed_files()
    (bucket,) = ours.all()
    assert (bucket.path, bucket.status, bucket.record.note) == (renamed, Status.KNOWN, "ticket")


def test_an_old_copy_does_not_bring_a_fixed_bug_back(tmp_path):
    ours = store_in(tmp_path / "ours")
    path, _ = ours.file(finding(3), FOLDING)
    shutil.copytree(tmp_path / "ours", tmp_path / "old")
    ours.note_replay(path, Replay.PASSES)
    merge(Corpus(tmp_path / "old"), ours.corpus)
    assert [each.status for each in ours.all()] == [Status.FIXED]


def test_a_flaky_reproducer_does_not_swallow_one_that_always_fails(tmp_path):
    store = store_in(tmp_path)
    store.file(finding(1), FOLDING, is_flaky=True)
    solid, _ = store.file(finding(9), FOLDING)
    (bucket,) = store.all()
    assert (bucket.path, bucket.is_alarm) == (solid, True)


def test_only_what_trine_made_is_cleared_away(tmp_path):
    names = ".download.partial", ".x.ir.12.partial", "unreduced-mine.ir"
    for name in names:
        (tmp_path / name).touch()
    assert store_in(tmp_path).corpus.drafts() == []
    assert [(tmp_path / name).exists() for name in names] == [True, False, True]


def test_a_sharper_cause_joins_the_buckets_that_it_explains(tmp_path):
    store = store_in(tmp_path)
    counts = []
    for ops, suspects in enumerate(["abcx", "defx", "ghix", "x"], 1):
        store.file(finding(ops), Cause("backend", "selection", "", frozenset(suspects)))
        counts.append(len(store.all()))
    assert counts == [1, 2, 3, 1]
