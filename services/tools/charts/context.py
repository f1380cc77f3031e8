"""Works out which chart the user means, and what has happened since it was drawn."""

from collections.abc import Sequence
from itertools import takewhile

from schemas.conversation import Turn
from schemas.jobs import Chart, Drawing, Job
from services.tools.charts.evidence import has_figures
from services.tools.state import Row, State

_TOOLS = ("chart", "edit_chart")


def current_chart(state: State) -> Drawing | None:
    """Return the chart in focus, or else the latest one."""
    charts = [row for row in state.focus if isinstance(row, Drawing)] or state.drawings
    return charts[-1] if charts else None


def pending_chart_id(state: State) -> str | None:
    """The id of the chart that the latest chart job will draw or change."""
    for job in reversed(state.jobs):
        if isinstance(job.action, Chart):
            return job.action.edit.chart_id if job.action.edit else job.id
    return None


def charted_recently(state: State) -> bool:
    return (
        pending_chart_id(state) is not None
        or just_charted(state)
        or any(map(_charts, state.recent))
    )


def in_focus(state: State) -> bool:
    """Whether a chart is recent, and nothing else, such as a timer, has been dealt with since."""
    return charted_recently(state) and all(map(_is_a_chart, state.focus))


def just_charted(state: State) -> bool:
    """Whether the last exchange was about the chart, so that "it" must mean the chart."""
    ids = {row.id for row in state.rows if _is_a_chart(row)}
    return any(it.call.tool in _TOOLS or ids.intersection(it.ids) for it in state.last_results)


def has_newer_figures(state: State) -> bool:
    """Whether figures newer than the chart's have come up, which "them" could refer to."""
    since = takewhile(lambda turns: not _charts(turns), state.recent)
    return expects_figures(state) or any(map(has_figures, since))


def expects_figures(state: State) -> bool:
    """Whether a search is running or waiting to be announced, so its result is not in the turns."""
    if any(job.action.kind == "search" for job in state.jobs):
        return True
    pending = takewhile(lambda turns: not any(turn.sources for turn in turns), state.recent)
    return any(_called(turns, "search") for turns in pending)


def _is_a_chart(row: Row) -> bool:
    return isinstance(row, Drawing) or (isinstance(row, Job) and isinstance(row.action, Chart))


def _charts(turns: Sequence[Turn]) -> bool:
    return _called(turns, *_TOOLS)


def _called(turns: Sequence[Turn], *tools: str) -> bool:
    return any(it.call.tool in tools and it.result for turn in turns for it in turn.calls)
