"""Applies an edit to a drawing, wholly or not at all, and describes what changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from schemas.jobs import ChartEdit, Drawing, Point, Series
from services.text.phrasing import listed
from services.text.prose import plain, shorten
from services.text.words import WRITTEN_WORD, without_plural
from services.tools.charts.table import MAX_ROWS, as_kind, why_not_drawable
from services.tools.charts.wording import capitalised
from services.tools.tool import Refused

MAX_NAME_LENGTH = 80
WHAT_CAN_CHANGE = (
    "I can't make that change. I can switch the kind of chart, sort it, give it a title, "
    "and add, change or remove a value."
)
_ORDERS = {"descending": "from high to low", "ascending": "from low to high", "by_label": "by name"}


@dataclass(frozen=True)
class EditStep:
    verb: str
    past: str
    what: str
    where: str = ""  # spoken only if the edit has no other step


@dataclass(frozen=True)
class Edited:
    drawing: Drawing
    steps: Sequence[EditStep]
    remark: str = ""

    @property
    def doing(self) -> str:
        return self._worded([step.verb for step in self.steps])

    @property
    def done(self) -> str:
        return self._worded([step.past for step in self.steps])

    def _worded(self, verbs: Sequence[str]) -> str:
        phrases = [f"{verb} {step.what}" for verb, step in zip(verbs, self.steps, strict=True)]
        return listed(phrases) + (self.steps[0].where if len(phrases) == 1 else "")


def find_label(labels: Sequence[str], name: str, partly: bool = False) -> str | None:
    """Find the label that `name` means, ignoring case and plurals.

    With `partly`, "auditory" also finds "Auditory cues", provided that no other label matches.
    """
    said = _key(name)
    found = [label for label in labels if label == name]
    found = found or [label for label in labels if _key(label) == said]
    if not found and partly and said:
        found = [label for label in labels if set(said) <= set(_key(label))]
    return found[0] if len(set(found)) == 1 else None


def _key(name: str) -> list[str]:
    return [without_plural(word) for word in WRITTEN_WORD.findall(name.casefold())]


def apply(edit: ChartEdit, drawing: Drawing) -> Edited:
    """Raises `Refused` if any part cannot be done, or if nothing would change."""
    if edit.other or edit == type(edit)(chart_id=edit.chart_id):
        raise Refused(WHAT_CAN_CHANGE)
    rows = _Rows.of(drawing)
    steps = [*rows.drop(edit), *rows.set_values(edit), *rows.sort(edit)]
    new, remark = rows.drawn_as(drawing), ""
    if edit.kind not in ("same", drawing.kind):
        if reason := why_not_drawable(new, edit.kind):
            raise Refused(reason)
        new = as_kind(new, edit.kind)
        steps.append(EditStep("make", "made", f"it a {edit.kind} chart"))
    elif remark := why_not_drawable(new, new.kind):  # as when a pie is given a negative slice
        new = as_kind(new, "bar")
        steps.append(EditStep("make", "made", "it a bar chart"))
    if (title := _name(edit.title)) and title != drawing.title:
        new = new.model_copy(update={"title": title})
        steps.append(EditStep("call", "called", f"the chart {title}"))
    if new == drawing:
        raise Refused("The chart is like that already.")
    return Edited(new, steps, remark)


@dataclass
class _Rows:
    """A drawing's rows while they are changed. Each method yields the steps that it takes."""

    rows: list[tuple[str, Sequence[float]]] = field(default_factory=list)

    @classmethod
    def of(cls, drawing: Drawing) -> "_Rows":
        values = zip(*(series.values for series in drawing.series), strict=True)
        return cls(list(zip(drawing.labels, values, strict=True)))

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.rows]

    def drawn_as(self, drawing: Drawing) -> Drawing:
        series = tuple(
            Series(name=one.name, values=tuple(values[column] for _, values in self.rows))
            for column, one in enumerate(drawing.series)
        )
        return drawing.model_copy(update={"labels": tuple(self.labels), "series": series})

    def drop(self, edit: ChartEdit) -> Iterator[EditStep]:
        kept = {self._known(name) for name in edit.keep} or set(self.labels)
        kept -= {self._known(name) for name in edit.remove}
        if not kept:
            raise Refused("That would leave nothing on the chart.")
        if gone := [label for label in self.labels if label not in kept]:
            self.rows = [row for row in self.rows if row[0] in kept]
            yield EditStep("remove", "removed", listed(gone), " from the chart")

    def set_values(self, edit: ChartEdit) -> Iterator[EditStep]:
        if (edit.add or edit.change or edit.increase) and len(self.rows[0][1]) > 1:
            raise Refused("That chart has several numbers for each label, so I can't set one.")
        added, changed = [], []
        for point in edit.add:
            if label := find_label(self.labels, point.label):
                changed += self._set(label, point.value)
            else:
                added.append(self._add(point))
        for point in edit.change:
            changed += self._set(self._known(point.label), point.value)
        for point in edit.increase:
            label = self._known(point.label)
            changed += self._set(label, dict(self.rows)[label][0] + point.value)
        if added:
            yield EditStep("add", "added", listed(added), " to the chart")
        if changed:
            yield EditStep("change", "changed", listed(changed), " on the chart")

    def sort(self, edit: ChartEdit) -> Iterator[EditStep]:
        before = list(self.rows)
        if edit.sort == "by_label":
            self.rows.sort(key=lambda row: row[0].casefold())
        elif edit.sort != "same":
            self.rows.sort(key=lambda row: row[1][0], reverse=edit.sort == "descending")
        if self.rows != before:
            yield EditStep("sort", "sorted", f"the chart {_ORDERS[edit.sort]}")

    def _known(self, name: str) -> str:
        if label := find_label(self.labels, name, partly=True):
            return label
        raise Refused(f"I can't find {_name(name) or 'that'} on the chart.")

    def _add(self, point: Point) -> str:
        if not (label := _name(point.label)):
            raise Refused("A value needs a name to go on the chart.")
        if len(self.rows) >= MAX_ROWS:
            raise Refused(f"A chart can't have more than {MAX_ROWS} values.")
        self.rows.append((label, [point.value]))
        return f"{label} at {_spoken(point.value)}"

    def _set(self, label: str, value: float) -> list[str]:
        place = self.labels.index(label)
        (old,), self.rows[place] = self.rows[place][1], (label, [value])
        return [] if old == value else [f"{label} to {_spoken(value)}"]


def _name(text: str) -> str:
    return capitalised(shorten(plain(text), MAX_NAME_LENGTH))


def _spoken(value: float) -> str:
    return f"{value:,.15g}".replace("-", "minus ", value < 0)
