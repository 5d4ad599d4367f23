"""Inlining of small functions."""

from backend.cfg.graph import Graph
from backend.ssa import values as ssa
from backend.ssa.values import SsaBlock, SsaFunction, Value

_MAX_CALLEE_SIZE = 40
_MAX_SIZE_FOR_SIZE = 4
_MAX_PASSED_VALUES = 32
# A function may grow by this much, and by its own size.
_ALLOWANCE = 160


def inline_calls(function: SsaFunction) -> bool:
    """Inline from `function.peers`, which are optimised already, and from the function itself.

    A trace names every frame that a raise leaves, so code that a raise can pass keeps its frame.
    """
    graph = function.graph
    called = {
        insn.detail.callee for block in graph.blocks for insn in block.insns if insn.op is ssa.CALL
    }
    callees = {name: function.peers[name] for name in called if name in function.peers}
    if function.name in called and _is_suitable(function, function):
        callees[function.name] = function.copy()
    callees = {name: each for name, each in callees.items() if _is_suitable(each, function)}
    if not callees:
        return False

    room = _ALLOWANCE + function.size
    bodies: dict[Value, list[Value]] = {}
    for block in list(graph.blocks):
        # From the end, so that what is still to be looked at stays in this block.
        for index in reversed(range(len(block.insns))):
            call = block.insns[index]
            callee = callees.get(call.detail.callee) if call.op is ssa.CALL else None
            if callee is not None and callee.size <= room:
                room -= callee.size
                bodies[call] = _splice(function, block, index, callee)

    replaced: dict[Value, Value] = {}
    graph.sort()
    for block in graph.blocks:
        results = [i for i in block.insns if i.op is ssa.RESULT and i.args[0] in bodies]
        replaced |= {result: bodies[result.args[0]][result.detail] for result in results}
        if results:
            block.insns = [insn for insn in block.insns if insn not in replaced]
    function.substitute(replaced)
    return bool(bodies)


def _is_suitable(callee: SsaFunction, caller: SsaFunction) -> bool:
    if callee.slots or callee.size > (_MAX_SIZE_FOR_SIZE if caller.for_size else _MAX_CALLEE_SIZE):
        return False
    if _passed_values(callee) > _MAX_PASSED_VALUES:
        return False
    forbidden = [ssa.TAIL_CALL, ssa.RAISE, *([ssa.CALL] if caller.survey.raises else [])]
    return not any(insn.op in forbidden for block in callee.graph.blocks for insn in block.insns)


def _passed_values(callee: SsaFunction) -> int:
    """What a few instructions can add to the caller's frame, whether or not they are run."""
    params = sum(len(block.params) for block in callee.graph.blocks)
    calls = [i for block in callee.graph.blocks for i in block.insns if i.op is ssa.CALL]
    widest_results = max((len(call.detail.results) for call in calls), default=0)
    return params + widest_results + max(map(len, callee.operand_lists()))


def _splice(function: SsaFunction, block: SsaBlock, index: int, callee: SsaFunction) -> list[Value]:
    """Put the callee in the place of a call, and return the values of its results."""
    graph: Graph[Value] = function.graph
    call, rest = block.insns[index], block.insns[index + 1 :]
    after = graph.new_block()
    after.params = [function.new_value(ssa.PARAM, type, []) for type in call.detail.results]
    after.is_cold, block.is_cold = block.is_cold, False
    graph.move_succs(block, after)
    after.insns = rest or [call]
    if not rest:
        function.always_take(after.succs[0])

    entry, *others = function.copy_blocks(callee)
    del entry.insns[0]
    block.insns[index:] = [function.new_value(ssa.JUMP, None, [])]
    graph.connect(block, entry).args = call.args
    for copy in entry, *others:
        last = copy.insns[-1]
        if last.op is ssa.RETURN:
            copy.insns[-1] = function.new_value(ssa.JUMP, None, [])
            graph.connect(copy, after).args = last.args
    return list(after.params)
