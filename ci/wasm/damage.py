"""Random damage to a binary, most of it small enough to get past the first checks."""

from random import Random

_HEADER_BYTES = 8
#: Counts, indices, common opcodes, type codes, and the edges of LEB128.
_TELLING_BYTES = bytes([*range(0x12), 0x1A, 0x1B, 0x20, 0x21, 0x40, 0x41, *range(0x7C, 0x81), 0xFF])
_HUGE_NUMBER = b"\xff\xff\xff\xff\x0f"


def damaged(data: bytes, random: Random) -> bytes:
    result = bytearray(data)
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        if len(result) <= _HEADER_BYTES:
            break
        at = random.randrange(_HEADER_BYTES, len(result))
        random.choices(_EDITS, _WEIGHTS)[0](result, at, random)
    return bytes(result)


def _replace(data: bytearray, at: int, random: Random) -> None:
    data[at] = random.choice([random.randrange(256), random.choice(_TELLING_BYTES)])


def _nudge(data: bytearray, at: int, random: Random) -> None:
    data[at] = (data[at] + random.choice([-1, 1])) % 256


def _overwrite(data: bytearray, at: int, random: Random) -> None:
    """With bytes from elsewhere or a huge number. Sizes stay true."""
    source = random.randrange(len(data))
    piece = random.choice([data[source : source + random.randint(1, 8)], _HUGE_NUMBER])
    piece = piece[: len(data) - at]
    data[at : at + len(piece)] = piece


def _resize(data: bytearray, at: int, random: Random) -> None:
    data[at : at + random.choice([0, 1, 4, len(data)])] = random.randbytes(random.randint(0, 2))


_EDITS = _replace, _nudge, _overwrite, _resize
_WEIGHTS = 4, 3, 3, 1
