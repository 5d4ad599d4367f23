"""The subcommand that translates WebAssembly."""

from pathlib import Path

import click

from backend.ir.errors import IRError
from backend.ir.limits import MAX_FILE_BYTES
from fuzz.cli import common
from fuzz.cli.common import AGREED, finish, say


@click.command("import")
@common.file_argument
@common.output_option
@click.option(
    "--spare-pages",
    type=click.IntRange(min=0),
    metavar="N",
    help="Let the memory grow by this many pages of 64 KiB.  [default: up to 63 MiB in all]",
)
@click.option(
    "--stack-bytes",
    type=click.IntRange(0, 1 << 40),
    metavar="N",
    help="Trap stack_overflow when calls need more than this.  [default: 4 MiB]",
)
@common.json_option
def import_(file: Path, output: Path | None, **limits: int | None) -> None:
    """Translate a WebAssembly module to the IR."""
    from backend.ir.traverse import count_ops
    from backend.wasm import read_wasm, translate
    from fuzz.atomic import write_atomically

    common.refuse_overwriting(file, output, "-o")
    chosen = {name: value for name, value in limits.items() if value is not None}
    translation = translate(read_wasm(file), str(file), **chosen)
    encoded = translation.text.encode()
    if len(encoded) > MAX_FILE_BYTES:
        cause = f"its translation is larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a file"
        raise IRError(cause).locate(str(file), "")

    report = {
        "ops": count_ops(translation.module),
        "exports": translation.exports,
        "imports": translation.imports,
    }
    if output is None:
        say(translation.text.removesuffix("\n"))
        finish(AGREED, {**report, "text": translation.text})
    write_atomically(output, encoded)
    finish(AGREED, {**report, "path": str(output)})
