"""A chart job. Code does what it can, which is quicker and surer; the model reads prose."""

from schemas.jobs import Drawing, JobFinished, JobRequested
from services.background.charts import edits
from services.background.charts.dictation import holds_data, read_labelled, read_list
from services.background.charts.evidence import Evidence, find_evidence
from services.background.charts.extraction import extract
from services.background.charts.table import Table, as_kind, obstacle
from services.background.charts.wording import Kind, kind_named, topic
from services.background.failure import Failure
from services.background.model import Model
from services.background.quantities import figures, in_digits, numbers_stated, quantities
from services.background.talk import earlier_turns
from services.runtime.chat.stream import ChatError

NO_DATA = "I don't have numbers to chart for that. Tell me them, or ask me to search first."
WHAT_CAN_CHANGE = (
    "I can't make that change. I can switch the kind of chart, sort it, give it a title, "
    "and add, change or remove a value."
)


async def chart(words: str, request: JobRequested, model: Model) -> JobFinished:
    job_id, last, turns = request.job.id, request.last_drawing, earlier_turns(request)
    words = in_digits(words)
    kind = kind_named(words if holds_data(words) else edits.without_title(words))
    evidence = find_evidence(words, turns)
    drawing_id = job_id
    if last:
        undrawn = evidence if evidence and not _shows(last, evidence) else None
        if changed := _changed(last, words, undrawn):
            return _shown(job_id, changed, kind)
        if edits.is_beyond_editing(words) and not edits.DRAWS.search(words):
            return JobFinished(job_id=job_id, text=WHAT_CAN_CHANGE)
        if evidence and edits.ADDS.search(words):  # a row whose number was told earlier
            drawing_id, kind = last.id, kind or last.kind
            words = f"Chart {', '.join(last.labels)}. {words}"
            evidence = find_evidence(words, turns)
    table = await _tabulate(evidence, words, kind, model) if evidence else None
    if not (evidence and table and len(table.rows) > 1):
        return JobFinished(job_id=job_id, text=NO_DATA)
    drawing = table.drawing(drawing_id).model_copy(update={"sources": evidence.sources})
    some = "I left out the values that don't fit. " if len(drawing.labels) < len(table.rows) else ""
    if not holds_data(words):
        drawing = edits.edited(drawing, words) or drawing
    return _shown(job_id, drawing, kind, some)


def _shows(drawing: Drawing, evidence: Evidence) -> bool:
    drawn = {value for series in drawing.series for value in series.values}
    told = {figure.low for figure in figures(evidence.text)}
    return drawn <= numbers_stated(evidence.text) or told <= drawn


def _changed(last: Drawing, words: str, undrawn: Evidence | None) -> Drawing | None:
    """The last chart as it is to be now, bar its kind. None if a new one may be meant."""
    if edits.only_restyles(last, words):
        return edits.edited(last, words) or last
    if undrawn and edits.DRAWS.search(words):
        return None
    bare = not (topic(words) or quantities(words) or (undrawn and undrawn.sources))
    return edits.edited(last, words) or (last if bare else None)


async def _tabulate(evidence: Evidence, words: str, kind: Kind | None, model: Model) -> Table:
    if evidence.dictated and (table := read_list(evidence.text, scatter=kind == "scatter")):
        return table
    listed = read_labelled(evidence.text)  # cruder than the model, but a tiny one finds no rows
    try:
        table = await extract(evidence.text, words, model)
    except ChatError as error:
        raise Failure("Sorry, I couldn't get the model to make that chart.", str(error)) from error
    except Failure:
        if not listed:
            raise
        return listed
    return listed if listed and len(table.rows) < 2 else table


def _shown(job_id: str, drawing: Drawing, kind: Kind | None, remark: str = "") -> JobFinished:
    if reason := obstacle(drawing, kind or drawing.kind):
        remark += f"{reason} "
        if obstacle(drawing, drawing.kind):  # an edit gave a pie a negative slice
            drawing = as_kind(drawing, "bar")
    elif kind:
        drawing = as_kind(drawing, kind)
    text = f"{remark}The {drawing.kind} chart is on the page."
    return JobFinished(job_id=job_id, text=text, drawing=drawing)
