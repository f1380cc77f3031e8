"""Runs a chart job. Code parses plain lists, which is faster, and the model reads prose."""

from collections.abc import Sequence

from schemas.conversation import Turn
from schemas.jobs import Chart, ChartEdit, Drawing, JobFinished, JobRequested, Point
from services.chat.errors import ChatError
from services.text.numerals import in_digits
from services.text.patterns import pattern
from services.text.phrasing import listed
from services.text.quantities import numbers_stated
from services.tools.charts.dictation import read_labelled, read_list
from services.tools.charts.edit_phrases import EditParser
from services.tools.charts.edits import apply, find_label
from services.tools.charts.evidence import NO_DATA, Evidence, earlier_turns, find_evidence
from services.tools.charts.extraction import extract
from services.tools.charts.table import DataTable, as_kind, why_not_drawable
from services.tools.charts.wording import kind_named
from services.tools.jobs import JobError, Worker
from services.tools.tool import Refused

# Edits that follow a new chart's request: "chart them without touch", "plot those, sorted".
_TRAILING_EDIT = pattern(
    r",? (?:and )?(?=(?:without|excluding|sort(?:ed)?|ranked|called|titled|call it)\b)"
)


class ChartWorker(Worker[Chart]):
    async def do(self, action: Chart, request: JobRequested) -> JobFinished:
        job_id, turns = request.job.id, earlier_turns(request)
        try:
            if action.edit:
                drawing, text = await self._edit(action.edit, request.last_drawing, turns)
            else:
                _ensure_stated(action.request, request.turns)
                drawing, text = await self._draw(action.request, job_id, turns)
        except Refused as refusal:
            return JobFinished(job_id=job_id, text=str(refusal))
        return JobFinished(job_id=job_id, text=text, drawing=drawing)

    async def _draw(self, words: str, chart_id: str, turns: Sequence[Turn]) -> tuple[Drawing, str]:
        words, edits = _split_trailing_edits(words)
        kind, evidence = kind_named(words), find_evidence(words, turns)
        table = await self._tabulate(evidence, words, kind == "scatter") if evidence else None
        if not (evidence and table and len(table.rows) > 1):
            raise Refused(NO_DATA)
        drawing = table.drawing(chart_id).model_copy(update={"sources": evidence.sources})
        remarks = []
        if len(drawing.labels) < len(table.rows):
            remarks.append("I left out the values that don't fit.")
        for edit in edits:
            try:
                drawing = apply(edit, drawing).drawing
            except Refused as refusal:
                remarks.append(str(refusal))
        if kind and (reason := why_not_drawable(drawing, kind)):
            remarks.append(reason)
        elif kind:
            drawing = as_kind(drawing, kind)
        return drawing, " ".join([*remarks, f"The {drawing.kind} chart is on the page."])

    async def _edit(
        self, edit: ChartEdit, drawing: Drawing | None, turns: Sequence[Turn]
    ) -> tuple[Drawing, str]:
        if not drawing:
            raise Refused("There's no chart to make that change to.")
        if edit.add_as_told:
            words = f"Chart {listed(edit.add_as_told)}."
            evidence = find_evidence(words, turns, fewest=1)
            table = await self._tabulate(evidence, words) if evidence else DataTable("", [])
            told = tuple(_point(label, table, drawing.unit) for label in edit.add_as_told)
            edit = edit.model_copy(update={"add": (*edit.add, *told)})
            sources = dict.fromkeys((*drawing.sources, *(evidence.sources if evidence else ())))
            drawing = drawing.model_copy(update={"sources": tuple(sources)})
        edited = apply(edit, drawing)
        return edited.drawing, f"{edited.remark} I've {edited.done}.".strip()

    async def _tabulate(self, evidence: Evidence, words: str, scatter: bool = False) -> DataTable:
        if evidence.dictated and (table := read_list(evidence.text, scatter)):
            return table
        plain = read_labelled(evidence.text)  # cruder than the model, but a tiny one finds no rows
        try:
            table = await extract(evidence.text, words, self.model)
        except ChatError as error:
            spoken = "Sorry, I couldn't get the model to make that chart."
            raise JobError(spoken, str(error)) from error
        except JobError:
            if not plain:
                raise
            return plain
        return plain if plain and len(table.rows) < 2 else table


def _ensure_stated(words: str, turns: Sequence[Turn]) -> None:
    """Refuse numbers that the conversation lacks, since a chat model may have invented them."""
    texts = (text for turn in turns for text in (turn.text, *(it.text for it in turn.sources)))
    if numbers_stated(words) - numbers_stated("\n".join(texts)):
        raise Refused(NO_DATA)


def _split_trailing_edits(request: str) -> tuple[str, list[ChartEdit]]:
    words, *phrases = _TRAILING_EDIT.split(request)
    edits: list[ChartEdit] = [edit for it in phrases if (edit := EditParser(None).read(it))]
    if len(edits) < len(phrases):  # "coffee with milk 3, without milk 5"
        return in_digits(request), []
    return in_digits(words), edits


def _point(name: str, table: DataTable, unit: str) -> Point:
    cells = {row.label: row.cells for row in table.rows}
    match cells.get(find_label(list(cells), name, partly=True) or ""):
        case [cell] if cell.low == cell.high and cell.unit in ("", unit):
            return Point(label=name, value=cell.low)
    raise Refused(f"I don't have a number for {name} that fits the chart.")
