"""The benchmark's C programs, built for wasm32."""

import subprocess
import tempfile
from pathlib import Path

_FOLDER = Path(__file__).with_name("programs")
PROGRAMS = sorted(path.stem for path in _FOLDER.glob("*.c"))

_FEATURES = ("-mbulk-memory", "-msign-ext", "-mnontrapping-fptoint")


def build(name: str) -> bytes:
    """In two steps, since clang would otherwise run wasm-opt too if it found that."""
    with tempfile.TemporaryDirectory() as folder:
        compiled, linked = Path(folder, "program.o"), Path(folder, "program.wasm")
        clang = ["clang", "--target=wasm32", "-nostdlib"]
        source = _FOLDER / f"{name}.c"
        subprocess.run([*clang, "-O2", *_FEATURES, "-c", source, "-o", compiled], check=True)
        subprocess.run([*clang, "-Wl,--no-entry", compiled, "-o", linked], check=True)
        return linked.read_bytes()
