"""Whether the user's own words stand behind a model's call. If they do not, the user is asked."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from schemas.calls import Call
from services.foreground import clauses
from services.foreground.leftovers import covers_times
from services.text.patterns import tidy
from services.text.quantities import in_digits
from services.text.times import corrected
from services.tools.registry import tools

_FIGURE = re.compile(r"\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Consent:
    turn: str
    quotes_the_web: bool  # the prompt does, so the idea may not be the user's
    tools_asked_for: Callable[[], set[str]]  # by the readers, which are strict

    def judge(self, calls: Sequence[Call], earlier: Sequence[Call]) -> list[Call]:
        """`earlier` are those already made in this turn."""
        made = [*earlier, *calls]
        return [
            call
            if self._stands(call, made[: len(earlier) + place], made)
            else call.model_copy(update={"consent": "doubtful"})
            for place, call in enumerate(calls)
        ]

    def _stands(self, call: Call, before: Sequence[Call], all_calls: Sequence[Call]) -> bool:
        tool = tools()[call.tool]
        if tool.effect == "reads" or clauses.is_long(self.turn):
            return tool.effect == "reads"
        if tool.effect == "deletes" and any(tools()[it.tool].effect == "deletes" for it in before):
            return False
        if tool.effect != "changes" or self.quotes_the_web:
            # With a row's id, a model could name something other than what the user did.
            return call.tool in self.tools_asked_for() and "ids" not in call.arguments
        turn = corrected(tidy(self.turn))
        return (
            bool(tool.cue.search(turn))
            and _figures(_given([call])) <= _figures(turn) | _figures(in_digits(turn))
            and covers_times(turn, _given(all_calls))
        )


def _given(calls: Sequence[Call]) -> str:
    values = (value for call in calls for key, value in call.arguments.items() if not _is_id(key))
    return " ".join(it if isinstance(it, str) else json.dumps(it) for it in values)


def _is_id(key: str) -> bool:
    return key == "ids" or key.endswith("_id")


def _figures(text: str) -> set[float]:
    """Without the noughts of "5:00"."""
    return {float(figure) for figure in _FIGURE.findall(text)} - {0}
