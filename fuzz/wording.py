"""Small helpers for text that people read."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def one_line(text: str) -> str:
    """Wrong code can put any bytes in a message."""
    return "".join(c if c.isprintable() else "?" for c in " ".join(text.split()))
