"""Recognises requests to draw a new chart or to edit the current one."""

from schemas.base import MAX_TEXT_LENGTH
from schemas.jobs import Point
from services.text.numerals import in_digits
from services.text.patterns import pattern, trim
from services.text.politeness import ASKING
from services.text.sentences import SENTENCE_END, split_sentences
from services.tools.charts.arguments import DrawChart, EditChart
from services.tools.charts.context import (
    charted_recently,
    current_chart,
    has_newer_figures,
    in_focus,
    just_charted,
    pending_chart_id,
)
from services.tools.charts.dictation import holds_data
from services.tools.charts.edit_phrases import THE_CHART, EditParser
from services.tools.charts.evidence import has_figures_for
from services.tools.charts.ownership import find_label_mentions
from services.tools.charts.wording import topic
from services.tools.scope import has_further_command
from services.tools.tool import Reading, Request

LIKELY = 0.6  # by the classifier
POSSIBLE = 0.1

CHART_CUE = pattern(
    r"\b(?:chart|graph|plot|visual|draw|diagram|histogram|lines?\b|bars?\b|pie\b|scatter|curve|"
    r"columns?\b|sketch|illustrat)"
)
_CHANGE = (
    r"(?:add|include|remove|drop|delete|exclude|hide|lose|clear|change|set|make|update|correct|sort|"
    r"(?:re)?order|rank|arrange|(?:re)?name|(?:re)?title|(?:re)?label|colou?r|turn|increase|raise|"
    r"decrease|reduce|lower|double|halve|multiply|divide|swap|replace|merge|combine|move|flip|"
    r"rotate|highlight|zoom|switch|convert|use)\b"
)
EDIT_CUE = pattern(
    rf"{CHART_CUE.pattern}|\b{_CHANGE}|\b(?:put|rid|take|leave|keep|show|should|call|ax[ie]s|"
    r"legend|scale|units|do(?:ugh)?nut|first|actually)\b"
)
_CHANGES = pattern(ASKING + _CHANGE)
_NAMES_THE_CHART = pattern(rf"\b{THE_CHART}\b")
_CHART_WORD = pattern(r"\b(?:chart|graph|plot)\b")
# These ask for the same numbers in another form, where "show them as a pie" may mean new ones.
_RESTYLES = pattern(
    rf"\b(?:(?:make|change|switch|turn|convert) it|{THE_CHART}|instead|redo|redraw|back to)\b"
)
_ORDER = pattern(
    rf"{ASKING}(?:(?:plot|chart|graph|visuali[sz]e)\b|"
    r"(?:make|draw|show|give|create|put|turn)\b.*\b(?:chart|graph)\b)"
)
_CLAUSE_END = pattern(rf"{SENTENCE_END.pattern}|, ")
_NO_REQUEST = pattern(
    r"\b(?:don't|do not|never|no need|stop|cancel)\b|^(?:how (?:do|to|can)|why|when|who)\b|"
    r"\b(?:delete|remove|close|send|email|print|save) (?:it|th\w+)\b"
)


def read_chart(request: Request) -> Reading | None:
    text = request.text
    if _NO_REQUEST.search(text) or read_edit(request):
        return None
    starts = [0, *(end.end() for end in _CLAUSE_END.finditer(text))]
    orders = [start for start in starts if _ORDER.match(text, start)]
    if has_further_command(text[min(orders, default=0) :]):
        return None
    if isinstance(request.previous, DrawChart) and not (0 in orders and topic(text)):
        return None  # it is more of the same request
    is_an_order = bool(orders)
    if not is_an_order and " " not in text and request.earlier:
        return None  # an item of a list, as in "auditory, visual, and tactile"
    probability = request.probability("chart")
    if is_an_order:  # with no chart to edit, "make it a line chart" asks for one
        probability += request.probability("edit_chart") + holds_data(in_digits(text))
    if probability < (POSSIBLE if is_an_order else LIKELY):
        return None
    return Reading([DrawChart(request=text[:MAX_TEXT_LENGTH])])


def read_edit(request: Request) -> Reading | None:
    state, text = request.state, request.text
    is_coming = isinstance(request.previous, DrawChart) or pending_chart_id(state) is not None
    phrases = EditParser(None if is_coming else current_chart(state))
    edit = phrases.read(text)
    if not (is_coming or state.drawings):  # the handler will say that there is no chart
        is_meant = _NAMES_THE_CHART.search(text) or (
            request.probability("edit_chart") >= LIKELY and not state.focus
        )
        return Reading([edit]) if edit and edit.kind == "same" and is_meant else None
    if not edit:
        return Reading([EditChart(other=text)], False) if _is_unsupported_edit(request) else None
    if (
        edit.kind != "same"
        and not (is_coming or _RESTYLES.search(text))
        and has_newer_figures(state)
    ):
        return None
    sure = _is_meant(edit, phrases, request)
    return None if sure is None else Reading([edit], sure, explained=text)


def _is_meant(edit: EditChart, phrases: EditParser, request: Request) -> bool | None:
    """Return True if the edit is meant for the chart, False if it may be, and None if it is not."""
    state, text = request.state, request.text
    about_charts = request.probability("edit_chart") + request.probability("chart")
    if edit.kind != "same" and not (phrases.known or phrases.unknown) and about_charts < POSSIBLE:
        return None  # "I love pie"
    if _NAMES_THE_CHART.search(text) or (edit.kind != "same" and _CHART_WORD.search(text)):
        return True
    if edit.other and not just_charted(state):  # "change the light's colour"
        return None
    if phrases.known and not phrases.unknown:
        return charted_recently(state) or not _seems_for_another_tool(request)
    goes_on = isinstance(request.previous, DrawChart | EditChart)
    is_the_subject = goes_on or (not request.earlier and just_charted(state))
    if not phrases.unknown:  # only "it" links the words to the chart: "call it Harvest", "sort it"
        if edit.kind != "same" and (goes_on or charted_recently(state)):
            return True
        return is_the_subject or (False if in_focus(state) and not request.previous else None)
    is_told = all(has_figures_for(label, state.turns) for label in edit.add_as_told)
    if phrases.known or (edit.add_as_told and is_told and charted_recently(state)):
        return True
    if _seems_for_another_tool(request):  # "add lunch at 12"
        return False if (edit.add or edit.remove) and is_the_subject else None
    if is_the_subject or (edit.add and in_focus(state)):
        return True
    return False if edit.add or request.probability("edit_chart") >= LIKELY else None


def _seems_for_another_tool(request: Request) -> bool:
    harmless = sum(map(request.probability, ("edit_chart", "chart", "talk")))
    return 1 - harmless >= LIKELY


def _is_unsupported_edit(request: Request) -> bool:
    """Whether this is an unsupported edit, such as "make the chart 3D".

    It is better declined than passed to the model or drawn as a new chart.
    """
    text = request.text
    if not _CHANGES.match(text) or has_further_command(text) or len(split_sentences(text)) > 1:
        return False
    if _NAMES_THE_CHART.search(text):
        return True
    if _CHART_WORD.search(text) or not just_charted(request.state):
        return False
    drawing = current_chart(request.state)
    names_a_row = (
        drawing
        and find_label_mentions(text, drawing.labels)
        and not _seems_for_another_tool(request)
    )
    return bool(names_a_row) or request.probability("edit_chart") >= LIKELY


def read_value(edit: EditChart, field: str, reply: Request) -> EditChart | None:
    """Read the answer to a question such as "What's the number for Canada?"."""
    said = in_digits(trim(reply.text)).lower().removeprefix("it's ")
    if (value := EditParser(current_chart(reply.state)).value(said)) is None:
        return None
    pending = (it for it in edit.add_as_told if not has_figures_for(it, reply.state.turns))
    label = next(pending, edit.add_as_told[0])
    others = tuple(it for it in edit.add_as_told if it != label)
    added = (*edit.add, Point(label=label, value=value))
    return edit.model_copy(update={"add": added, "add_as_told": others})
