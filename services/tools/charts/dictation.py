"""Reads a plain list, such as "apples 3, pears 5 and plums 8". Prose is left to the model."""

from collections.abc import Iterable, Sequence
from itertools import dropwhile, pairwise, takewhile

from services.text.quantities import Quantity, figures, quantities
from services.text.words import WRITTEN_WORD
from services.tools.charts.table import DataRow, DataTable
from services.tools.charts.wording import CLAUSE_BREAK, topic_words

MAX_LABEL_WORDS = 3


def read_list(text: str, scatter: bool = False) -> DataTable | None:
    found, gaps = _split(text)
    if len(found) < 2:
        return None
    if table := _labelled(found, gaps):
        return table
    if scatter or _alternates_with_years(found):
        return _pairs(found, gaps)
    return _unlabelled(found, gaps)


def read_labelled(text: str) -> DataTable | None:
    """Read a list only if each number has a label beside it."""
    found, gaps = _split(text)
    return _labelled(found, gaps) if len(found) > 1 else None


def holds_data(text: str) -> bool:
    """Whether the text has figures to chart. Labelled numbers count even if they resemble years."""
    return len(figures(text)) > 1 or read_labelled(text) is not None


def _split(text: str) -> tuple[list[Quantity], list[str]]:
    """Return the numbers, and the text before, between and after them."""
    found = quantities(text)
    edges = [0, *(edge for quantity in found for edge in (quantity.start, quantity.end)), len(text)]
    return found, [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _alternates_with_years(found: Sequence[Quantity]) -> bool:
    years = [quantity.may_be_a_year for quantity in found]
    return len(found) >= 4 and all(a != b for a, b in pairwise(years))


def _pairs(found: Sequence[Quantity], gaps: Sequence[str]) -> DataTable | None:
    """Read x and y values, given either as two lists or alternately."""
    half, odd = divmod(len(found), 2)
    if odd or half < 2:
        return None
    worded = [index for index, gap in enumerate(gaps[1:-1], 1) if topic_words(gap)]
    xs, ys = (found[:half], found[half:]) if worded == [half] else (found[::2], found[1::2])
    if all(y.may_be_a_year for y in ys):
        xs, ys = ys, xs
    return DataTable(_title(gaps[0]), [DataRow(x.text, (y,)) for x, y in zip(xs, ys, strict=True)])


def _labelled(found: Sequence[Quantity], gaps: Sequence[str]) -> DataTable | None:
    clauses = [CLAUSE_BREAK.split(gap) for gap in gaps]
    leads = [_lead(gap) for gap in gaps[:-1]]
    before = [" ".join(reversed(_name(reversed(WRITTEN_WORD.findall(lead))))) for lead in leads]
    after = [" ".join(_name(WRITTEN_WORD.findall(parts[0]))) for parts in clauses[1:]]
    sides = [side for side in (before, after) if _are_labels(side)]
    if len(sides) != 1:
        return None
    labels, others = (before, after) if sides[0] is before else (after, before)
    counted = others[0] if labels is before and len(set(others) - {""}) == 1 else ""
    # A word that is neither a label nor the thing counted may change what the list means.
    if set(topic_words(" ".join(gaps[1:-1]))) - set(topic_words(" ".join([*labels, counted]))):
        return None
    if labels is before and len(labels[0].split()) > max(len(one.split()) for one in labels[1:]):
        return None  # "monthly sales January 4, February 6": where does the first label start?
    title = _title(gaps[0].rpartition(labels[0])[0] if labels is before else gaps[0])
    rows = [DataRow(label, (quantity,)) for label, quantity in zip(labels, found, strict=True)]
    return DataTable(title or _listed(labels), rows, counted=counted)


def _unlabelled(found: Sequence[Quantity], gaps: Sequence[str]) -> DataTable | None:
    """Read bare numbers, as in "10, then 14, then 22", unless labels may be listed separately."""
    named = [part for gap in (gaps[0], gaps[-1]) for part in CLAUSE_BREAK.split(gap)]
    if any(quantity.may_be_a_year for quantity in found):
        return None
    if topic_words(" ".join(gaps[1:-1])) or sum(bool(topic_words(part)) for part in named) > 1:
        return None
    rows = [DataRow(str(place), (quantity,)) for place, quantity in enumerate(found, 1)]
    return DataTable(_title(gaps[0]), rows)


def _lead(gap: str) -> str:
    """Return the clause just before a number, such as "apples" in "apples: 3"."""
    return CLAUSE_BREAK.split(gap.rstrip(": ,") if topic_words(gap) else gap)[-1]


def _name(words: Iterable[str]) -> list[str]:
    """Return the first unbroken run of words that could be a label."""

    def names(word: str) -> bool:
        return word == "A" or bool(topic_words(word))

    return list(takewhile(names, dropwhile(lambda word: not names(word), words)))


def _are_labels(side: Sequence[str]) -> bool:
    sized = all(1 <= len(label.split()) <= MAX_LABEL_WORDS for label in side)
    return sized and len({label.lower() for label in side}) == len(side)


def _title(lead_in: str) -> str:
    named = (" ".join(_name(WRITTEN_WORD.findall(part))) for part in CLAUSE_BREAK.split(lead_in))
    return next(filter(None, named), "")


def _listed(labels: Sequence[str]) -> str:
    if len(labels) > 4:
        return f"{labels[0]} to {labels[-1]}"
    return f"{', '.join(labels[:-1])} and {labels[-1]}"
