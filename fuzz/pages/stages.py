"""The page of `trine explain`: every stage side by side."""

import re

from fuzz.blame.explanation import Explanation
from fuzz.blame.recorder import Snapshot
from fuzz.pages import render
from fuzz.pages.flowchart import HEIGHT, WIDTH, flowchart

#: A quoted name may hold what looks like a value, so it is matched too, and left as text.
_VALUE = re.compile(r'("(?:[^"\\]|\\.)*"|%\d+)')
_MAX_DRAWN_BLOCKS = 200


def stages_page(explanation: Explanation) -> str:
    functions: dict[str, list[Snapshot]] = {}
    order = {name: index for index, name in enumerate(explanation.case.module.functions)}
    for snapshot in sorted(explanation.snapshots, key=lambda each: order[each.function]):
        functions.setdefault(snapshot.function, []).append(snapshot)
    _, _, divergence, _, after = explanation.diagnosis

    def is_guilty(snapshot: Snapshot) -> bool:
        if after is None:
            return snapshot.stage == explanation.diagnosis.cause.stage
        return snapshot[:3] == after[:3]

    shown = divergence.user.function if divergence else after.function if after else None
    return render(
        "stages.html",
        explanation=explanation,
        functions=functions,
        shown=shown if shown in functions else next(iter(functions), None),
        wrong_value=divergence and divergence.value,
        is_guilty=is_guilty,
        words_of=_VALUE.split,
        chart_of=lambda graph: flowchart(graph) if 0 < len(graph) <= _MAX_DRAWN_BLOCKS else None,
        box_size=(WIDTH, HEIGHT),
    )
