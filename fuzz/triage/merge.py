"""Adding one corpus to another. Doing it twice changes nothing."""

from pathlib import Path

from backend.ir.errors import IRError
from backend.ir.traverse import count_ops
from fuzz.corpus import Corpus, digest_of, load
from fuzz.triage.buckets import Buckets, Member
from fuzz.triage.record import Record


def merge(source: Corpus, target: Corpus) -> list[IRError]:
    """The source is only read. Returns the problems of what could not be taken."""
    theirs, ours = Buckets(source), Buckets(target)
    records = dict(theirs.members())
    errors = []
    with target.locked():
        for path in source.programs():
            try:
                _take(path, path.relative_to(source.folder), records.get(path), ours)
            except IRError as error:
                errors.append(error)
    errors += [*theirs.errors.values(), *ours.errors.values()]
    return list({error.path: error for error in errors}.values())


def _take(path: Path, name: Path, record: Record | None, ours: Buckets) -> None:
    """Only a sound file may compete with one of ours."""
    entry, target = load(path), ours.corpus
    if record is not None and record.cause is not None and record.is_replaceable:
        record.ops = count_ops(entry.module)
        copy, is_kept = ours.add(entry.text, record)
        if is_kept and (export := _export_of(path)):
            target.write(copy.with_suffix(".c"), export)
        return

    contents = path.read_bytes()
    copy = _free_place(target.folder / name, contents)
    target.write(copy, contents)
    if export := _export_of(path):
        target.write(_free_place(copy.with_suffix(".c"), export), export)
    if record is not None:
        with ours.changing(copy) as own:
            if own is not None:
                own.absorb(record)
        if own is None:
            ours.save(Member(copy, record))


def _export_of(reproducer: Path) -> bytes:
    export = reproducer.with_suffix(".c")
    return export.read_bytes() if export.is_file() and not export.is_symlink() else b""


def _free_place(path: Path, contents: bytes) -> Path:
    """Another file with the same name is kept."""
    if not path.exists() or (path.is_file() and path.read_bytes() == contents):
        return path
    return path.with_stem(f"{path.stem}-{digest_of(contents.decode(errors='replace'))[:6]}")
