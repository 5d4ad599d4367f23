"""Prints a digest of the code that the backend emits for some generated programs."""

import hashlib
import sys

from backend.compiler import compile_module
from fuzz.generate.choices import SeededChoices
from fuzz.generate.program import generate


def fingerprint(programs: int) -> str:
    digest = hashlib.sha256()
    for seed in range(programs):
        case = generate(SeededChoices(seed), None, 1)
        compiled = compile_module(case.module, case.settings)
        digest.update(compiled.code + repr(compiled.relocations).encode())
    return digest.hexdigest()


if __name__ == "__main__":
    print(fingerprint(int(sys.argv[1])))
