"""Runs WebAssembly specification tests: `python -m ci.wasm.spec FOLDER`."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from ci.wasm.isolation import Died, each_in_a_child
from ci.wasm.options import engines_option, jobs_option, require_tool
from ci.wasm.script import Tally, run_script


def run_file(engines: Sequence[str], path: Path) -> Tally:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.json")
        converted = subprocess.run(["wast2json", path, "-o", script], capture_output=True)
        if converted.returncode:
            complaint = converted.stderr.decode(errors="replace").partition("\n")[0]
            return Tally(failures=[f"{path}: wast2json cannot read it: {complaint}"])
        return run_script(script, engines)


def _report(tally: Tally, engines: Sequence[str]) -> None:
    click.echo(f"Passed on each of: {'; '.join(engines)}")
    for kind, count in sorted(tally.passed.items()):
        click.echo(f"{count:8} {kind}")
    if tally.skipped:
        click.echo("Skipped")
    for (kind, reason), count in sorted(tally.skipped.items()):
        click.echo(f"{count:8} {kind}: {reason}")
    click.echo(f"Failed: {len(tally.failures)}")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@engines_option
@jobs_option
def main(paths: tuple[Path, ...], engines: tuple[str, ...], jobs: int) -> None:
    """Run these .wast files, and those in these folders. The status is 1 if anything fails."""
    require_tool("wast2json", "wabt")
    files = []
    for path in paths:
        found = sorted(path.rglob("*.wast")) if path.is_dir() else [path]
        if not found:
            raise click.UsageError(f"there is no .wast file in {path}")
        files += found

    total = Tally()
    for path, result in each_in_a_child(partial(run_file, engines), files, jobs):
        if isinstance(result, Died):
            result = Tally(failures=[f"{path}: its process ended with {result.how}"])
        for failure in result.failures:
            click.echo(failure)
        total.add(result)
    _report(total, engines)
    sys.exit(1 if total.failures else 0)


if __name__ == "__main__":
    main()
