"""Works out which numbers in a text belong to which label, to check the model's pairing."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from services.text.prose import keywords
from services.text.quantities import Quantity, quantities
from services.text.sentences import split_prose
from services.text.words import WRITTEN_WORD
from services.tools.charts.wording import CLAUSE_BREAK

# A label with no number takes the one in the next clause, as in "Sound is quickest, at 160 ms",
# unless this matches between them.
_NEW_SUBJECT = re.compile(r"[;\n]|\b(?:but|while|whereas)\b|[.?!] (?!It\b|Its\b|The\b|They\b)")
_LIST_JOINT = re.compile(r"(?: [^\W\d]+)?(?:,|,? and|,? or)(?: the| in| for| about| around)? ")


@dataclass(frozen=True)
class LabelMention:
    label: str
    start: int
    end: int


Mark = TypeVar("Mark", LabelMention, Quantity)


def numbers_by_label(
    text: str, labels: Sequence[str], several: bool = False
) -> dict[str, list[Quantity]]:
    """Return each label's numbers. With `several`, a label takes all up to the next label."""
    mentions = find_label_mentions(text, labels)
    numbers = [
        number
        for number in quantities(text)
        if not any(one.start < number.end and number.start < one.end for one in mentions)
    ]
    owners = _by_clause(text, mentions, numbers, several) | _by_order(text, mentions, numbers)
    owns = {label: [one for one in numbers if owners.get(one) == label] for label in labels}
    return {
        label: [one for one in own if not one.may_be_a_year] or own for label, own in owns.items()
    }


def as_written(labels: Sequence[str], text: str) -> list[str]:
    """Return the distinctive part of each label as the text spells it, or "" if it is absent."""
    uses = Counter(word for label in set(labels) for word in keywords(label))

    def found(label: str) -> Iterator[str]:
        words = WRITTEN_WORD.findall(label)
        for size in range(len(words), 0, -1):
            for part in (words[at : at + size] for at in range(len(words) - size + 1)):
                own = any(uses[word] == 1 for word in keywords(" ".join(part)))
                if size == len(words) or (own and keywords(part[0]) and keywords(part[-1])):
                    yield from (text[start:end] for start, end in _spans(text, part))

    return [next(found(label), "") for label in labels]


def find_label_mentions(text: str, labels: Sequence[str]) -> list[LabelMention]:
    mentions: list[LabelMention] = []
    for label in sorted(labels, key=len, reverse=True):  # "New York" is no mention of "York"
        for start, end in _spans(text, WRITTEN_WORD.findall(label)):
            if not any(one.start < end and start < one.end for one in mentions):
                mentions.append(LabelMention(label, start, end))
    return sorted(mentions, key=lambda one: one.start)


def _spans(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    phrase = r"\W{1,3}".join(f"{re.escape(word.removesuffix('s'))}s?" for word in words)
    flags = re.IGNORECASE if len("".join(words)) > 2 else re.NOFLAG  # "A" and "US"
    found = re.finditer(rf"(?<!\w)(?<!\d[.,]){phrase}(?!\w|(?<=\d)[.,]\d)", text, flags)
    return [match.span() for match in found]


def _by_clause(
    text: str, mentions: Sequence[LabelMention], numbers: Sequence[Quantity], several: bool
) -> dict[Quantity, str]:
    breaks = [found.start() for found in CLAUSE_BREAK.finditer(text)]
    marks: list[LabelMention | Quantity] = [*mentions, *numbers]
    marks.sort(key=lambda mark: mark.start)
    owners: dict[Quantity, str] = {}
    waiting: LabelMention | None = None
    for _, group in groupby(marks, lambda mark: bisect(breaks, mark.start)):
        clause = list(group)
        named = [mark for mark in clause if isinstance(mark, LabelMention)]
        if waiting and _NEW_SUBJECT.search(text, waiting.end, clause[0].start):
            waiting = None
        owner = named[0] if named else waiting
        # "3 apples 5 pears" is read backwards, so that each label comes before its number.
        backwards = named and clause[0] is not named[0] and clause[-1] is named[-1]
        for mark in reversed(clause) if backwards else clause:
            if isinstance(mark, LabelMention):
                owner = mark
            elif owner:
                owners[mark] = owner.label
        served = any(isinstance(mark, Quantity) and not mark.may_be_a_year for mark in clause)
        waiting = None if served and not several else named[-1] if named else waiting
    return owners


def _by_order(
    text: str, mentions: Sequence[LabelMention], numbers: Sequence[Quantity]
) -> dict[Quantity, str]:
    """Pair a list of labels with a list of numbers, as in "A and B are 3 and 5 respectively"."""
    label_lists = _lists(text, mentions)
    owners: dict[Quantity, str] = {}
    for run in _lists(text, numbers):
        gaps = (
            (text[min(run[-1].end, labels[-1].end) : max(run[0].start, labels[0].start)], labels)
            for labels in label_lists
            if len(labels) == len(run)
        )
        near = [(gap, labels) for gap, labels in gaps if len(split_prose(f"1{gap}1")) == 1]
        if near:
            _, labels = min(near, key=lambda pair: len(pair[0]))
            owners |= zip(run, (one.label for one in labels), strict=True)
    return owners


def _lists(text: str, marks: Sequence[Mark]) -> list[list[Mark]]:
    lists: list[list[Mark]] = []
    for mark in marks:
        joint = text[lists[-1][-1].end : mark.start] if lists else ""
        if _LIST_JOINT.fullmatch(joint):
            lists[-1].append(mark)
        else:
            lists.append([mark])
    return [one for one in lists if len(one) > 1]
