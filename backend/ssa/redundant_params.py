"""Removal of block parameters that can take only one value."""

from collections import defaultdict
from itertools import compress

from backend.ssa.values import PARAM, SsaBlock, SsaFunction, Value, final_value


def remove_redundant_params(function: SsaFunction) -> bool:
    """Requires that every block be reachable. Afterwards each parameter merges two values."""
    blocks = [block for block in function.graph.blocks[1:] if block.params]
    if not blocks:
        return False
    incoming: dict[Value, list[Value]] = {}
    dependents: dict[Value, list[Value]] = defaultdict(list)
    for block in blocks:
        for param, *args in zip(block.params, *[edge.args for edge in block.preds], strict=True):
            incoming[param] = args
            for arg in args:
                if arg.op is PARAM:
                    dependents[arg].append(param)

    replacements: dict[Value, Value] = {}
    pending = list(incoming)[::-1]
    while pending:
        param = pending.pop()
        if param in replacements:
            continue
        only = _only_value(param, incoming[param], replacements)
        if only is not None:
            replacements[param] = only
            if waiting := dependents.pop(param, None):
                pending += waiting
                dependents[only] += [each for each in waiting if each not in replacements]
    if not replacements:
        return False

    for block in blocks:
        keep_params(block, [param not in replacements for param in block.params])
    function.substitute(replacements)
    return True


def _only_value(param: Value, args: list[Value], replacements: dict[Value, Value]) -> Value | None:
    """Repeats are dropped from `args`, since a wide join is asked again for each of them."""
    only = None
    while args:
        arg = args.pop()
        if arg in replacements:
            arg = final_value(arg, replacements)
        if arg is not param and arg is not only:
            if only is not None:
                args += arg, only
                return None
            only = arg
    return only


def keep_params(block: SsaBlock, kept: list[bool]) -> None:
    """Drop the other parameters, and their arguments on every incoming edge."""
    if all(kept):
        return
    for values in [block.params, *(edge.args for edge in block.preds)]:
        values[:] = compress(values.copy(), kept)
