"""Adding one corpus to another. Doing it twice changes nothing."""

from pathlib import Path

from backend.ir.errors import IRError
from fuzz.campaign.journal import copy_journals
from fuzz.corpus import Corpus, digest_of, read_leniently
from fuzz.triage.buckets import Buckets, Member


def merge(source: Corpus, target: Corpus) -> list[IRError]:
    """The source is only read. Returns the problems of records that could not be taken."""
    theirs, ours = Buckets(source), Buckets(target)
    records = dict(theirs.members())
    with target.locked():
        for path in source.programs():
            contents, record = path.read_bytes(), records.get(path)
            if record is not None and record.cause is not None and record.is_replaceable:
                copy, is_kept = ours.add(read_leniently(path), record)
                if is_kept:
                    _copy_export(path, copy, target)
                continue
            copy = _free_place(target.folder / path.relative_to(source.folder), contents)
            target.write(copy, contents)
            _copy_export(path, copy, target)
            if record is not None:
                with ours.changing(copy) as own:
                    for each in own:
                        each.absorb(record)
                if not own:
                    ours.save(Member(copy, record))
        return [*theirs.errors.values(), *copy_journals(source, target)]


def _copy_export(original: Path, copy: Path, target: Corpus) -> None:
    if (export := original.with_suffix(".c")).is_file():
        target.write(copy.with_suffix(".c"), export.read_bytes())


def _free_place(path: Path, contents: bytes) -> Path:
    """Another file with the same name is kept."""
    if not path.exists() or path.read_bytes() == contents:
        return path
    return path.with_stem(f"{path.stem}-{digest_of(contents.decode(errors='replace'))[:6]}")
