"""What the JSON of a campaign's record must be like. A record may come from anywhere."""

from typing import Annotated, Any, TypedDict

from msgspec import Meta, convert

from fuzz.bounds import MAX_INPUTS, MAX_SIZE
from fuzz.campaign.plan import Recipe

_Count = Annotated[int, Meta(ge=0, lt=1 << 62)]
_Positive = Annotated[int, Meta(ge=1, lt=1 << 62)]
_Seconds = Annotated[float, Meta(ge=0, le=1e11)]
_Counts = dict[str, _Count]
_Reach = tuple[dict[str, _Positive], dict[str, tuple[tuple[_Count, _Count], Recipe]]]
_Sample = tuple[_Seconds, _Seconds, _Count, _Count, _Count]


class _Plan(TypedDict):
    seed: Annotated[int, Meta(ge=0)]
    panel: tuple[tuple[str, ...], tuple[str, ...]]
    size: Annotated[int, Meta(ge=1, le=MAX_SIZE)] | None
    inputs: Annotated[int, Meta(ge=1, le=MAX_INPUTS)]
    checkers: bool


class _Limits(TypedDict):
    seconds: Annotated[float, Meta(ge=0)] | None
    programs: Annotated[int, Meta(ge=0)] | None
    findings: Annotated[int, Meta(ge=0)] | None
    cpu_seconds: Annotated[float, Meta(ge=0)] | None


class _Tally(TypedDict):
    programs: _Count
    ops: _Count
    executed_ops: _Count
    executions: _Count
    discarded: _Count
    checked_by: _Counts
    drivers: _Counts


class _Feedback(TypedDict):
    seed: int
    counts: _Counts
    guide: _Reach
    settled: _Count
    arrived: dict[int, tuple[_Count, _Reach]]


class _Schedule(TypedDict):
    feedback: _Feedback
    frontier: _Count
    pending: list[tuple[_Count, _Count, list[Recipe]]]


class _Journal(TypedDict):
    plan: _Plan
    fingerprint: str
    limits: _Limits
    schedule: _Schedule | None
    started: _Seconds
    updated: _Seconds
    is_finished: bool
    tally: _Tally
    samples: Annotated[list[_Sample], Meta(min_length=1)]
    reached: _Counts
    form_problems: list[str] | None


def validated(fields: object) -> dict[str, Any]:
    """Raises a `ValueError` that says where it is wrong."""
    return dict(convert(fields, _Journal, str_keys=True))
