"""Tells a request for a new chart from an edit of the present one, and both from other talk."""

from schemas.base import LONGEST_TEXT
from schemas.jobs import Chart, Drawing, Job, Point
from services.text.patterns import SENTENCE_END, pattern, trim
from services.text.quantities import in_digits
from services.tools.charts.arguments import DrawChart, EditChart
from services.tools.charts.context import being_drawn, in_mind, present_chart, told_since
from services.tools.charts.dictation import holds_data
from services.tools.charts.edit_phrases import THE_CHART, Phrases
from services.tools.charts.evidence import was_told
from services.tools.state import State
from services.tools.tool import Reading, Request

LIKELY = 0.6  # by the classifier
POSSIBLE = 0.1

CHART_CUE = pattern(
    r"\b(?:chart|graph|plot|visual|draw|diagram|histogram|lines?\b|bars?\b|pie\b|scatter|curve|"
    r"columns?\b|sketch|illustrat)"
)
EDIT_CUE = pattern(
    rf"{CHART_CUE.pattern}|\b(?:add|include|put|remove|drop|delete|exclude|hide|rid|take|leave|"
    r"keep|show|change|set|make|update|correct|should|sort|(?:re)?order|rank|arrange|call|"
    r"(?:re)?name|title|colou?r|ax[ie]s|legend|scale|turn|units|do(?:ugh)?nut)\b"
)
_NAMES_THE_CHART = pattern(rf"\b{THE_CHART}\b")
_CHART_WORD = pattern(r"\b(?:chart|graph|plot)\b")
# These ask for the same numbers in another form, where "show them as a pie" may mean new ones.
_RESTYLES = pattern(
    rf"\b(?:(?:make|change|switch|turn|convert) it|{THE_CHART}|instead|redo|redraw|back to)\b"
)
_ORDER = pattern(
    r"(?:(?:(?:can|could|would|will) you|please|now|just|and|then)[ ,]+)*"
    r"(?:plot|chart|graph|visuali[sz]e|(?:make|draw|show|give|create|put|turn)\b.*\b(?:chart|graph))\b"
)
_NO_REQUEST = pattern(
    r"\b(?:don't|do not|never|no need|stop|cancel)\b|^(?:how (?:do|to|can)|why|when|who)\b|"
    r"\b(?:delete|remove|close|send|email|print|save) (?:it|th\w+)\b|"
    r"\b(?:and|then) (?:call (?!it|the)|remind|play|text|turn o)"
)


def read_chart(request: Request) -> Reading | None:
    text = request.text
    if _NO_REQUEST.search(text) or read_edit(request):
        return None
    has_data = holds_data(in_digits(text))
    is_an_order = any(_ORDER.match(sentence) for sentence in SENTENCE_END.split(text))
    probability = request.probability("chart")
    if is_an_order:  # with no chart to edit, "make it a line chart" asks for one
        probability += request.probability("edit_chart") + has_data
    if probability < (POSSIBLE if is_an_order else LIKELY):
        return None
    return Reading([DrawChart(request=text[:LONGEST_TEXT])])


def read_edit(request: Request) -> Reading | None:
    state, text = request.state, request.text
    is_coming = isinstance(request.previous, DrawChart) or being_drawn(state) is not None
    if not (is_coming or state.drawings):
        return None
    phrases = Phrases(None if is_coming else present_chart(state))
    if not (edit := phrases.read(text)):
        return None
    if edit.kind != "same" and not (is_coming or _RESTYLES.search(text)) and told_since(state):
        return None
    if _NAMES_THE_CHART.search(text) or (edit.kind != "same" and _CHART_WORD.search(text)):
        return Reading([edit])
    if phrases.known and not phrases.unknown:
        return Reading([edit])
    goes_on = isinstance(request.previous, DrawChart | EditChart)
    if not (goes_on or phrases.known or in_mind(state)):
        return None
    if not phrases.unknown:  # so all rests on "it": "call it Harvest", "sort it"
        is_it = goes_on or (not request.previous and _is_about_charts(state))
        return Reading([edit]) if is_it or edit.kind != "same" else None
    if not all(was_told(label, state.turns) for label in edit.add_as_told):
        return None
    if edit.add_as_told or phrases.known or request.probability("edit_chart") >= POSSIBLE:
        return Reading([edit])
    return Reading([edit], sure=False) if edit.add else None


def _is_about_charts(state: State) -> bool:
    return all(
        isinstance(row, Drawing) or (isinstance(row, Job) and isinstance(row.action, Chart))
        for row in state.focus
    )


def read_value(edit: EditChart, field: str, reply: Request) -> EditChart | None:
    """The answer to "What's the number for Canada?"."""
    said = in_digits(trim(reply.text)).lower().removeprefix("it's ")
    if (value := Phrases(present_chart(reply.state)).value(said)) is None:
        return None
    untold = (it for it in edit.add_as_told if not was_told(it, reply.state.turns))
    label = next(untold, edit.add_as_told[0])
    others = tuple(it for it in edit.add_as_told if it != label)
    added = (*edit.add, Point(label=label, value=value))
    return edit.model_copy(update={"add": added, "add_as_told": others})
