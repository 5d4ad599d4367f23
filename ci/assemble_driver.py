"""Print the bytes of oracles/machine/driver.s in hex."""

import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "oracles" / "machine" / "driver.s"


def assembled_hex() -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["as", "--64", SOURCE, "-o", "driver.o"], cwd=folder, check=True)
        extract = ["objcopy", "-O", "binary", "-j", ".text", "driver.o", "driver.bin"]
        subprocess.run(extract, cwd=folder, check=True)
        return Path(folder, "driver.bin").read_bytes().hex("\n", -48)


if __name__ == "__main__":
    print(assembled_hex())
