"""The handlers that draw and edit charts. An edit is applied at once unless it needs a job."""

from schemas.base import Value
from schemas.jobs import Chart, ChartEdit, Drawing
from services.text.numerals import in_digits
from services.text.quantities import quantities
from services.tools.charts.arguments import DrawChart, EditChart
from services.tools.charts.context import (
    charted_recently,
    current_chart,
    expects_figures,
    has_newer_figures,
    pending_chart_id,
)
from services.tools.charts.edits import WHAT_CAN_CHANGE, apply
from services.tools.charts.evidence import NO_DATA, find_evidence, has_figures_for
from services.tools.charts.reader import CHART_CUE, EDIT_CUE, read_chart, read_edit, read_value
from services.tools.charts.wording import kind_named, topic_words
from services.tools.jobs import new_job
from services.tools.state import State
from services.tools.tool import Ask, Outcome, Refused, Tool


class Charted(Value):
    chart_id: str
    drawing: Drawing | None = None  # None if a job will draw the chart and announce it later


def draw(chart: DrawChart, state: State) -> Outcome[Charted]:
    words = in_digits(chart.request)
    names_nothing = not (topic_words(words) or quantities(words) or kind_named(words))
    if (
        names_nothing
        and state.drawings
        and charted_recently(state)
        and not has_newer_figures(state)
    ):
        raise Refused("That chart is on the page already.")  # drawn anew, it would lose its edits
    if not (expects_figures(state) or find_evidence(words, state.turns)):
        raise Refused(NO_DATA)
    job = new_job(Chart(request=chart.request), state)
    said = "I'll work on the chart."
    return Outcome(said, Charted(chart_id=job.id), doing="draw a chart", save=[job])


def edit(change: EditChart, state: State) -> Outcome[Charted]:
    coming, present = pending_chart_id(state), current_chart(state)
    chart_id = change.chart_id or coming or (present.id if present else "")
    drawing = next((row for row in state.drawings if row.id == chart_id), None)
    if not drawing and chart_id != coming:
        raise Refused("I can't find that chart." if chart_id else "There's no chart to change.")
    if change.other:
        raise Refused(WHAT_CAN_CHANGE)
    for label in change.add_as_told:
        if not (has_figures_for(label, state.turns) or expects_figures(state)):
            raise Ask(f"What's the number for {label}?", field="add")
    if not drawing or chart_id == coming or change.add_as_told:
        return _queued(ChartEdit(**dict(change) | {"chart_id": chart_id}), drawing, state)
    edited = apply(change, drawing)
    return Outcome(
        f"{edited.remark} Okay, I've {edited.done}.".strip(),
        Charted(chart_id=chart_id, drawing=edited.drawing),
        doing=edited.doing,
        save=[edited.drawing],
    )


def _queued(change: ChartEdit, drawing: Drawing | None, state: State) -> Outcome[Charted]:
    job = new_job(Chart(request="Change the chart", edit=change), state)
    return Outcome(
        "I'll work on the chart." if drawing else "I'll change the chart once it's drawn.",
        Charted(chart_id=change.chart_id),
        doing="change the chart",
        # The drawing is saved as it is, so that undo brings it back after the job.
        save=[job, drawing] if drawing else [job],
    )


TOOLS = [
    Tool(
        name="chart",
        arguments=DrawChart,
        result=Charted,
        effect="changes",
        examples=("Plot apples 3, pears 5 and plums 8.", "Show those as a bar chart."),
        cue=CHART_CUE,
        read=read_chart,
        run=draw,
        ability="draw charts",
        worker="services.tools.charts.charting:ChartWorker",
    ),
    Tool(
        name="edit_chart",
        arguments=EditChart,
        result=Charted,
        effect="changes",
        examples=("Make it a line chart.", "Add figs at 2 to the chart."),
        cue=EDIT_CUE,
        read=read_edit,
        run=edit,
        answer=read_value,
    ),
]
