"""Changes to the last chart. None needs the model."""

import re
from collections.abc import Iterable

from schemas.jobs import Drawing, Series
from services.background.charts.table import MOST_ROWS
from services.background.charts.wording import CLAUSE_BREAK, capitalised, kind_named, topic
from services.background.quantities import quantities
from services.background.text import WORD, plain, shorten, stems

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
_SORTS = _words("sort(?:ed)?|(?:re)?order|rank|arrange")
_RISING = _words(r"ascending|increasing|(?:low|small|short|least)\w* (?:to|first)")
_BY_NAME = _words(r"alphabetical\w*|by (?:name|label)")
_LOOKS = _words(r"colou?rs?|ax[ie]s|legend|font|bigger|smaller|horizontal|log|labels|units|title")


def edited(last: Drawing, request: str) -> Drawing | None:
    """With its rows or title changed as asked. None if that is not what was asked."""
    if len(quantities(request)) > 1 and not ADDS.search(request):
        return None
    if retitle := _RETITLES.search(request):
        title = capitalised(shorten(plain(retitle["title"]), LONGEST_TITLE))
        return last.model_copy(update={"title": title})
    if _SORTS.search(request):
        return _sorted(last, request)
    if removal := _REMOVES.search(request):
        gone = _rows_named(last, request[removal.start() :])
        kept = [row for row in range(len(last.labels)) if row not in gone]
        return _with_rows(last, kept) if gone and kept else None
    if ADDS.search(request) or _CHANGES.search(request):
        return _with_values(last, request)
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


def _rows_named(last: Drawing, text: str) -> list[int]:
    said = stems(text)
    named = [row for row, label in enumerate(last.labels) if set() < stems(label) <= said]
    places = {"first": 0, "last": len(last.labels) - 1}
    return named or [row for word, row in places.items() if word in said]


def _with_rows(last: Drawing, rows: Iterable[int]) -> Drawing:
    rows = list(rows)
    series = tuple(
        Series(name=one.name, values=tuple(one.values[row] for row in rows)) for one in last.series
    )
    labels = tuple(last.labels[row] for row in rows)
    return last.model_copy(update={"labels": labels, "series": series})


def _with_values(last: Drawing, request: str) -> Drawing | None:
    """As in "add kiwis at 4 and figs at 2", or "change pears to 6"."""
    if len(last.series) > 1 or last.kind == "scatter":
        return None
    labels, values = list(last.labels), list(last.series[0].values)
    for clause in CLAUSE_BREAK.split(request):
        found = quantities(clause)
        if len(found) == 2 and found[0].may_be_a_year:
            del found[0]
        if len(found) != 1 or found[0].may_be_a_year or found[0].unit not in ("", last.unit):
            continue
        rest = _CHANGES.sub("", f"{clause[: found[0].start]} {clause[found[0].end :]}")
        name = " ".join(word for word in WORD.findall(rest) if topic(word) and word != last.unit)
        if rows := _rows_named(last, name):
            values[rows[0]] = found[0].low
        elif name and ADDS.search(request) and len(labels) < MOST_ROWS:
            labels.append(capitalised(name))
            values.append(found[0].low)
    series = (Series(name=last.series[0].name, values=tuple(values)),)
    changed = last.model_copy(update={"labels": tuple(labels), "series": series})
    return changed if changed != last else None
