"""Profiles: how often each call and allocation site ran, by calling context."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from backend.ir import tree
from backend.ir.module import Module
from backend.ir.survey import Survey
from backend.ir.tokens import quote_name
from backend.runtime.layout import PROFILE_NODE


class Context(NamedTuple):
    """A node of the calling-context tree. Nodes are numbered from 1 as a run first reaches them."""

    parent: int  # 0 for the function that the run began in
    site: int  # a number from `Survey.sites`
    callee: str | None  # None for an allocation
    times: int


Profile = tuple[Context, ...]


def read_profile(nodes: bytes, names: Mapping[int, str]) -> Profile:
    """`names` gives the function at each address."""
    rows = PROFILE_NODE.iter_unpack(nodes[PROFILE_NODE.size :])
    return tuple(
        Context(parent, site, names.get(callee, hex(callee)) if callee else None, times)
        for parent, site, callee, times, _, _ in rows
    )


def format_profile(module: Module, profile: Profile) -> Iterator[str]:
    """One line for each node, under the call that leads to it."""
    sites = list(Survey(module).sites)
    children: dict[int, list[int]] = {}
    for number, context in enumerate(profile, 1):
        children.setdefault(context.parent, []).append(number)
    pending = [(number, 0) for number in reversed(children.get(0, []))]
    while pending:
        number, depth = pending.pop()
        _, site, callee, times = profile[number - 1]
        node = sites[site].node
        if isinstance(node, tree.Apply):
            refs, size = (arg.bits for arg in node.args if isinstance(arg, tree.Const))
            what = f"alloc.ref({refs}, {size})"
        else:
            what = f"call {quote_name(str(callee))}"
            if node.callee in module.sigs:
                what += f" through {quote_name(node.callee)}"
        yield f"{times:10}  {'  ' * depth}{what}, line {node.at.line}"
        pending += [(child, depth + 1) for child in reversed(children.get(number, []))]
