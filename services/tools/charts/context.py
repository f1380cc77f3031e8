"""Which chart is meant, and what has happened since it was drawn."""

from collections.abc import Sequence
from itertools import takewhile

from schemas.conversation import Turn
from schemas.jobs import Chart, Drawing
from services.text.quantities import figures, in_digits
from services.tools.state import State


def present_chart(state: State) -> Drawing | None:
    """The one in focus, or else the last."""
    charts = [row for row in state.focus if isinstance(row, Drawing)] or state.drawings
    return charts[-1] if charts else None


def being_drawn(state: State) -> str | None:
    """The id of the chart that the latest chart job will draw or change."""
    for job in reversed(state.jobs):
        if isinstance(job.action, Chart):
            return job.action.edit.chart_id if job.action.edit else job.id
    return None


def in_mind(state: State) -> bool:
    return being_drawn(state) is not None or any(map(_charts, state.recent))


def told_since(state: State) -> bool:
    """Whether there are newer figures than the chart's, for "them" to mean."""
    since = takewhile(lambda turns: not _charts(turns), state.recent)
    return expects_figures(state) or any(
        turn.sources or figures(in_digits(turn.text)) for turns in since for turn in turns
    )


def expects_figures(state: State) -> bool:
    """A search's result is not in the turns while it runs, nor while it waits to be told."""
    if any(job.action.kind == "search" for job in state.jobs):
        return True
    untold = takewhile(lambda turns: not any(turn.sources for turn in turns), state.recent)
    return any(_called(turns, "search") for turns in untold)


def _charts(turns: Sequence[Turn]) -> bool:
    return _called(turns, "chart", "edit_chart")


def _called(turns: Sequence[Turn], *tools: str) -> bool:
    return any(it.call.tool in tools and it.result for turn in turns for it in turn.calls)
