"""Changes to the last chart. None needs the model."""

import re
from collections.abc import Iterable, Sequence

from schemas.jobs import Drawing, Series
from services.background.charts.dictation import holds_data
from services.background.charts.ownership import Mention, find_mentions
from services.background.charts.table import MOST_ROWS
from services.background.charts.wording import CLAUSE_BREAK, capitalised, kind_named, topic
from services.background.quantities import Quantity, figures, quantities
from services.background.text import WORD, keywords, plain, shorten, stems

LONGEST_TITLE = 80


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


ADDS = _words("add|include")
DRAWS = _words(
    r"(?:plot|chart|graph|visuali[sz]e|draw|show|put) (?:me )?(?:th\w+|it|my)|"
    r"(?<!the )(?:chart|graph|plot) (?:of|for|showing|comparing)"
)
_CHANGES = _words(
    "make (?:it|that|this|the)|change|switch|turn (?:it|that|this|the)|convert|redo|redraw|"
    "instead|rather|prefer|back to|set|update|correct|should be"
)
_RETITLES = _words(
    r"(?:title(?: of the \w+)?(?: to| it| should be)?|(?:call|name) (?:it|the \w+)|"
    r"rename (?:it|the \w+)(?: to| as)?):? ['\"]?(?P<title>\w.*\w)"
)
_REMOVES = _words(
    "remove|drop|delete|without|exclude|hide|(?:take|leave) (?:\\w+ )?(?:out|off)|rid of"
)
_SPARES = _words(r"(?:all|every\w*)(?: \w+){0,2} (?:but|except|apart from|other than)")
_SORTS = _words("sort(?:ed)?|(?:re)?order|rank|arrange")
_RISING = _words(r"ascending|increasing|(?:low|small|short|least)\w* (?:to|first)")
_BY_NAME = _words(r"alphabetical\w*|by (?:name|label)")
_LOOKS = _words(r"colou?rs?|ax[ie]s|legend|font|bigger|smaller|horizontal|log|labels|units|title")
# In lower case only, as "and Change" is more likely to be part of a title.
_NEXT_STEP = re.compile(
    r"(?:,? and(?: then)?|,? then|,) (?=(?:add|call|change|delete|make|remove|sort|turn) )"
)
_OLD_VALUE = _words(r"(?:from|not|instead of|rather than) (?:minus )?[-$€£]?\d+(?:[.,]\d+)*")
_LEADS_TO_VALUE = (" to ", " at ", " be ")


def edited(last: Drawing, request: str) -> Drawing | None:
    """With its rows or title changed as asked. None if that is not what was asked."""
    corrects = _CHANGES.search(request) and not (kind_named(request) or DRAWS.search(request))
    if holds_data(request) and not (corrects or ADDS.search(request)):
        return None
    drawing = None
    for step in _NEXT_STEP.split(request):
        if changed := _after_step(drawing or last, step):
            drawing = changed
        elif figures(step) and (ADDS.search(step) or _CHANGES.search(step)):
            return None
    return drawing


def without_title(request: str) -> str:
    """Its words ask for nothing: "call it Pie Sales"."""
    return ", ".join(_RETITLES.sub("", step) for step in _NEXT_STEP.split(request))


def _after_step(last: Drawing, step: str) -> Drawing | None:
    if retitle := _RETITLES.search(step):
        title = capitalised(shorten(plain(retitle["title"]), LONGEST_TITLE))
        return last.model_copy(update={"title": title})
    if _SORTS.search(step):
        return _sorted(last, step)
    if removal := _REMOVES.search(step):
        rows, named = range(len(last.labels)), _rows_named(last.labels, step[removal.start() :])
        kept = named if _SPARES.search(step) else [row for row in rows if row not in named]
        return _with_rows(last, kept) if named and kept else None
    if ADDS.search(step) or _CHANGES.search(step):
        return _with_values(last, step)
    return None


def only_restyles(last: Drawing, request: str) -> bool:
    """Whether it asks for a change and names no other data: "make it a line chart"."""
    known = stems(" ".join((last.title, *last.labels)))
    return bool(_CHANGES.search(request) and kind_named(request)) and topic(request) <= known


def is_beyond_editing(request: str) -> bool:
    asks = _LOOKS.search(request) or _REMOVES.search(request)
    return bool(asks) and not kind_named(request) and not quantities(request)


def _sorted(last: Drawing, request: str) -> Drawing:
    rows = range(len(last.labels))
    if _BY_NAME.search(request):
        return _with_rows(last, sorted(rows, key=lambda row: last.labels[row].casefold()))
    values = last.series[0].values
    return _with_rows(
        last, sorted(rows, key=values.__getitem__, reverse=not _RISING.search(request))
    )


def _mentions(labels: Sequence[str], text: str) -> list[Mention]:
    """Typed, "Q1" may be "q1". But "a" and "us" are not "A" and "US"."""
    lowered = (label.lower() for label in labels if keywords(label.lower()))
    return [one for one in find_mentions(text, [*labels, *lowered]) if one.start < one.end]


def _rows_named(labels: Sequence[str], text: str) -> list[int]:
    said = {mention.label.lower() for mention in _mentions(labels, text)}
    named = [row for row, label in enumerate(labels) if label.lower() in said]
    places = {"first": 0, "last": len(labels) - 1}
    return named or [row for word, row in places.items() if word in keywords(text)]


def _with_rows(last: Drawing, rows: Iterable[int]) -> Drawing:
    rows = list(rows)
    series = tuple(
        Series(name=one.name, values=tuple(one.values[row] for row in rows)) for one in last.series
    )
    labels = tuple(last.labels[row] for row in rows)
    return last.model_copy(update={"labels": labels, "series": series})


def _with_values(last: Drawing, request: str) -> Drawing | None:
    """As in "add kiwis at 4 and figs at 2", or "change pears to 6". It does all or nothing."""
    if len(last.series) > 1 or last.kind == "scatter":
        return None
    labels, values = list(last.labels), list(last.series[0].values)
    clauses = CLAUSE_BREAK.split(_OLD_VALUE.sub("", request))
    given = [(clause, value) for clause in clauses if (value := _value_in(clause, labels))]
    for clause, value in given:
        if value.low != value.high or value.unit not in ("", last.unit):
            return None
        rest = _CHANGES.sub("", f"{clause[: value.start]} {clause[value.end :]}")
        name = " ".join(word for word in WORD.findall(rest) if topic(word) and word != last.unit)
        rows = _rows_named(labels, rest)
        if rows and not ADDS.search(request):
            values[rows[0]] = value.low
        elif rows and clause.startswith(" to ", value.end):  # "add 2 to pears"
            values[rows[0]] += value.low
        elif rows and topic(name) <= topic(labels[rows[0]]):  # "green apples" are not "apples"
            values[rows[0]] = value.low
        elif name and ADDS.search(request) and len(labels) < MOST_ROWS:
            labels.append(capitalised(name))
            values.append(value.low)
        else:
            return None
    series = (Series(name=last.series[0].name, values=tuple(values)),)
    return last.model_copy(update={"labels": tuple(labels), "series": series}) if given else None


def _value_in(clause: str, labels: Sequence[str]) -> Quantity | None:
    for label in _mentions(labels, clause)[:1]:  # or "change week 1 to 5" would hold a range
        clause = clause[: label.start].ljust(label.end) + clause[label.end :]
    found = [
        one
        for one in quantities(clause)
        if not one.may_be_a_year or clause.endswith(_LEADS_TO_VALUE, 0, one.start)
    ]
    return found[-1] if found else None
