"""A table of labelled quantities, and its conversion to a drawing."""

import re
from collections import Counter
from dataclasses import dataclass

from schemas.jobs import Drawing, Series
from services.text.quantities import Quantity, quantities
from services.tools.charts.wording import Kind, capitalised

MAX_ROWS = 24
_A_TIME = re.compile(r"(?:19|20)\d\d|(?:jan|febr)uary|march|april|may|june|july", re.IGNORECASE)


@dataclass(frozen=True)
class DataRow:
    label: str
    cells: tuple[Quantity, ...]  # one for each series


@dataclass(frozen=True)
class DataTable:
    title: str
    rows: list[DataRow]
    series: tuple[str, ...] = ("",)
    counted: str = ""  # what the numbers are of, if they have no unit: "steps"

    @property
    def unit(self) -> str:
        units = Counter(row.cells[0].unit for row in self.rows if row.cells[0].unit)
        return max(units, key=units.__getitem__, default="")

    def drawing(self, drawing_id: str) -> Drawing:
        """Rows in another unit are left out, as they would be drawn to the wrong scale."""
        rows = [row for row in self.rows if row.cells[0].unit in ("", self.unit)][:MAX_ROWS]
        columns = zip(*(row.cells for row in rows), strict=True)
        unit = self.unit or self.counted
        title = capitalised(self.title or unit or "chart")
        over_time = len(rows) > 3 and all(_A_TIME.fullmatch(row.label) for row in rows[:3])
        series = [
            one
            for name, column in zip(self.series, columns, strict=True)
            for one in _series(capitalised(name), title, column)
        ]
        units = {cell.unit for row in rows for cell in row.cells} - {""}
        return Drawing(
            id=drawing_id,
            kind="line" if over_time else "bar",
            title=title,
            labels=tuple(capitalised(row.label) for row in rows),
            series=tuple(series),
            unit=unit if len(units) <= 1 else "",
        )


def why_not_drawable(drawing: Drawing, kind: Kind) -> str:
    """Say why these numbers cannot make that kind of chart, or return "" if they can."""
    if kind == "scatter" and any(len(quantities(label)) != 1 for label in drawing.labels):
        return "A scatter chart needs numbers on both axes."
    if kind == "pie" and (len(drawing.series) > 1 or min(drawing.series[0].values) < 0):
        return "A pie chart needs one positive number for each slice."
    return ""


def as_kind(drawing: Drawing, kind: Kind) -> Drawing:
    labels = drawing.labels
    if kind == "scatter":
        labels = tuple(f"{quantities(label)[0].low:.15g}" for label in labels)
    return drawing.model_copy(update={"kind": kind, "labels": labels})


def _series(name: str, title: str, column: tuple[Quantity, ...]) -> list[Series]:
    """Make the series for one column. A range is drawn as its two ends, never as a midpoint."""
    lows, highs = tuple(one.low for one in column), tuple(one.high for one in column)
    if lows == highs:
        return [Series(name=name or title, values=lows)]
    return [
        Series(name=f"{name} low" if name else "Low", values=lows),
        Series(name=f"{name} high" if name else "High", values=highs),
    ]
