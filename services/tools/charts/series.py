"""Detects several series, as in "Ann got 5 in maths and 7 in art, Bob 6 in maths and 9 in art"."""

from collections.abc import Sequence

from services.text.quantities import Quantity, figures
from services.tools.charts.ownership import numbers_by_label
from services.tools.charts.table import DataRow, DataTable
from services.tools.charts.wording import CLAUSE_BREAK, topic, topic_words

MAX_SERIES = 4


def with_series(table: DataTable, text: str, request: str) -> DataTable:
    """Split the table into series, if every label has the same number of values.

    The nth value of each label must have the same words beside it, and those name the series.
    """
    owns = numbers_by_label(text, [row.label for row in table.rows], several=True)
    widths = {len(own) for own in owns.values()}
    units = {quantity.unit for own in owns.values() for quantity in own} - {""}
    if len(owns) < 2 or len(widths) > 1 or not 1 < max(widths) <= MAX_SERIES or len(units) > 1:
        return table
    columns = list(zip(*owns.values(), strict=True))
    names = _names(text, columns, after=True) or _names(text, columns, after=False)
    if not names:
        return table
    asked = [index for index, name in enumerate(names) if topic(name) & topic(request)]
    kept = asked or range(len(names))
    rows = [
        DataRow(label.removesuffix(f" {names[0]}"), tuple(own[index] for index in kept))
        for label, own in owns.items()
    ]
    return DataTable(table.title, rows, tuple(names[index] for index in kept))


def _names(text: str, columns: Sequence[Sequence[Quantity]], after: bool) -> list[str]:
    shared = []
    for column in columns:
        first, *others = (_words_beside(text, cell, after) for cell in column)
        shared.append(" ".join(word for word in first if all(word in each for each in others)))
    return shared if all(shared) and len(set(shared)) == len(shared) else []


def _words_beside(text: str, cell: Quantity, after: bool) -> list[str]:
    """Return the topic words next to a number, up to the next figure or the clause's edge."""
    if after:
        clause = CLAUSE_BREAK.split(text[cell.end :])[0]
        return topic_words(clause[: min((one.start for one in figures(clause)), default=None)])
    clause = CLAUSE_BREAK.split(text[: cell.start])[-1]
    return topic_words(clause[max((one.end for one in figures(clause)), default=0) :])
