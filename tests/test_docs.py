"""The manual's examples run, and its links lead somewhere."""

import re
import subprocess
import sys

import pytest

from backend.link.host import can_run_natively
from tests.support import ROOT, assert_passes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
    ]


@pytest.mark.parametrize("text", examples("ir"))
def test_ir(referee, text):
    assert_passes(referee, text)


@pytest.mark.parametrize("text", examples("python"))
def test_python(text):
    if "load(" in text and not can_run_natively():
        pytest.skip("needs x86-64 Linux")
    result = subprocess.run([sys.executable, "-c", text], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for name, heading in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
        text = (page.parent / name if name else page).read_text("utf-8", "replace")
        headings = [each.lower().replace(" ", "-") for each in re.findall(r"^#+ (.*)", text, re.M)]
        assert not heading or heading in headings
