"""Results as JUnit XML."""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

Verdict = Literal["passed", "failure", "error", "skipped"]


class Result(NamedTuple):
    name: str
    verdict: Verdict = "passed"
    message: str = ""
    detail: str = ""


def _legal(text: str) -> str:
    """XML has no way to write most control characters."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def junit_xml(suite: str, results: Sequence[Result]) -> bytes:
    verdicts = [result.verdict for result in results]
    counts = {
        "tests": len(verdicts),
        "failures": verdicts.count("failure"),
        "errors": verdicts.count("error"),
        "skipped": verdicts.count("skipped"),
    }
    attributes = {name: str(count) for name, count in counts.items()}
    root = ElementTree.Element("testsuites", attributes)
    parent = ElementTree.SubElement(root, "testsuite", attributes, name=suite)
    for name, verdict, message, detail in results:
        case = ElementTree.SubElement(parent, "testcase", classname=suite, name=_legal(name))
        if verdict != "passed":
            ElementTree.SubElement(case, verdict, message=_legal(message)).text = _legal(detail)
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return xml + b"\n"
