"""What a campaign has to say at its end, as JSON and in words."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fuzz.campaign.coordinator import Campaign
from fuzz.case import Kind
from fuzz.coverage import known_events
from fuzz.wording import plural

_MAX_LISTED = 12
_ENOUGH_PROGRAMS = 1000


def _findings(campaign: Campaign) -> list[dict[str, Any]]:
    """One for each bucket that was hit, in the order of discovery, and for each draft left over."""
    buckets = {
        member.path: bucket for bucket in campaign.buckets.all() for member in bucket.members
    }
    findings: dict[Path, dict[str, Any]] = {}
    for path, hits in campaign.filing.hits.items():
        if bucket := buckets.get(path):
            seconds = campaign.filing.reduce_seconds.get(path)
            facts = bucket.as_json() | {"reduce_seconds": seconds, "hits": 0}
            findings.setdefault(bucket.path, facts)["hits"] += hits
    for path, draft in campaign.drafts.items():
        facts = {"kind": draft.kind.value, "ops": draft.ops, "failure": draft.summary}
        findings[path] = {
            "path": str(path),
            **facts,
            "reduce_seconds": None,
            "status": "unreduced",
            "hits": 1,
        }
    return list(findings.values())


def report_of(campaign: Campaign) -> dict[str, Any]:
    journal, findings = campaign.journal, _findings(campaign)
    tally = journal.tally
    return {
        **vars(tally),
        "checked_by": {name: tally.checked_by[name] for name in journal.plan.panel.names},
        "seed": journal.plan.seed,
        "seconds": campaign.seconds,
        "cpu_seconds": campaign.cpu_seconds,
        "cpu_seconds_to_first_finding": campaign.cpu_seconds_to_finding,
        "findings": [each for each in findings if each["kind"] != Kind.EMULATOR.value],
        "emulator_faults": [each for each in findings if each["kind"] == Kind.EMULATOR.value],
        "reached": journal.reached,
        "never_reached": [each for each in known_events() if each not in journal.reached],
        "form_problems": journal.form_problems,
    }


def summary_lines(report: dict[str, Any]) -> Iterator[str]:
    programs, findings = report["programs"], report["findings"]
    drivers = ", ".join(f"{count:,} {driver}" for driver, count in report["drivers"].items())
    executed = report["executed_ops"] / max(report["ops"], 1)
    rate = programs / report["cpu_seconds"]
    yield f"{plural(programs, 'program')} in {report['seconds']:.0f}s, {rate:.0f} a CPU-second"
    yield f"  by driver: {drivers or 'none'}; {report['discarded']:,} more discarded"
    yield f"  {report['ops']:,} operators, {executed:.0%} executed; {report['executions']:,} runs"
    # A campaign that stopped at an early finding has reached little, and the list would hide it.
    if report["reached"] and (programs >= _ENOUGH_PROGRAMS or not findings):
        missed = report["never_reached"]
        more = ", ... (--json has them all)" if len(missed) > _MAX_LISTED else ""
        yield f"  never reached: {', '.join(missed[:_MAX_LISTED]) or 'nothing'}{more}"
    hits = plural(sum(each["hits"] for each in findings), "finding")
    yield f"{hits} in {plural(len(findings), 'bucket')}" if findings else "no findings"
    yield from _list(findings)
    if report["emulator_faults"]:
        yield f"{plural(len(report['emulator_faults']), 'fault')} of Unicorn's alone"
        yield from _list(report["emulator_faults"])
    problems = report["form_problems"] or []
    for problem in problems[:_MAX_LISTED]:
        yield f"instruction form {problem}"
    if len(problems) > _MAX_LISTED:
        yield f"... and {len(problems) - _MAX_LISTED} more instruction forms (--json has them all)"


def _list(findings: list[dict[str, Any]]) -> Iterator[str]:
    for finding in findings:
        counts = plural(finding["ops"], "operator"), plural(finding["hits"], "hit")
        facts = ", ".join([finding["status"], *counts])
        yield f"  {finding['path']} ({facts}): {finding['failure'][:200]}"
