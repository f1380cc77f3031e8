"""Which chart is meant, and what has happened since it was drawn."""

from collections.abc import Sequence
from itertools import takewhile

from schemas.conversation import Turn
from schemas.jobs import Chart, Drawing, Job
from services.tools.charts.evidence import tells_figures
from services.tools.state import Row, State

_TOOLS = ("chart", "edit_chart")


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
    return being_drawn(state) is not None or just_charted(state) or any(map(_charts, state.recent))


def in_focus(state: State) -> bool:
    """Whether nothing else, such as a timer, has been dealt with since."""
    return in_mind(state) and all(map(_is_a_chart, state.focus))


def just_charted(state: State) -> bool:
    """Whether the last exchange was about the chart, so that "it" can be nothing else."""
    ids = {row.id for row in state.rows if _is_a_chart(row)}
    return any(it.call.tool in _TOOLS or ids.intersection(it.ids) for it in state.last_results)


def told_since(state: State) -> bool:
    """Whether there are newer figures than the chart's, for "them" to mean."""
    since = takewhile(lambda turns: not _charts(turns), state.recent)
    return expects_figures(state) or any(map(tells_figures, since))


def expects_figures(state: State) -> bool:
    """A search's result is not in the turns while it runs, nor while it waits to be told."""
    if any(job.action.kind == "search" for job in state.jobs):
        return True
    untold = takewhile(lambda turns: not any(turn.sources for turn in turns), state.recent)
    return any(_called(turns, "search") for turns in untold)


def _is_a_chart(row: Row) -> bool:
    return isinstance(row, Drawing) or (isinstance(row, Job) and isinstance(row.action, Chart))


def _charts(turns: Sequence[Turn]) -> bool:
    return _called(turns, *_TOOLS)


def _called(turns: Sequence[Turn], *tools: str) -> bool:
    return any(it.call.tool in tools and it.result for turn in turns for it in turn.calls)
