"""Which numbers in a text belong to which label. The model's pairing is held to this."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, groupby, pairwise

from services.background.charts.wording import CLAUSE_BREAK
from services.background.quantities import Quantity, quantities
from services.background.text import WORD

# A label without a number takes the next clause's ("Sound is quickest, at 160 ms"), but not across:
_NEW_SUBJECT = re.compile(r"[;\n]|\b(?:but|while|whereas)\b|[.?!] (?!It\b|Its\b|The\b|They\b)")
_LIST_JOINT = re.compile(r"(?: \w+)?(?:,|,? and|,? or)(?: the| in| for)? ")


@dataclass(frozen=True)
class _Mention:
    label: str
    start: int
    end: int


def owned(text: str, labels: Sequence[str], several: bool = False) -> dict[str, list[Quantity]]:
    """With `several`, a label keeps taking numbers until the next label comes."""
    mentions = _mentions(text, labels)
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


def _mentions(text: str, labels: Sequence[str]) -> list[_Mention]:
    """If "Visual cues" is not in the text, the words that set it apart from the others will do."""
    words = {label: WORD.findall(label) for label in labels}
    uses = Counter(word.lower() for each in words.values() for word in each)
    mentions: list[_Mention] = []
    for label in sorted(labels, key=len, reverse=True):
        own = [word for word in words[label] if uses[word.lower()] < len(labels)]
        for start, end in _spans(text, words[label]) or _spans(text, own):
            if not any(one.start < end and start < one.end for one in mentions):
                mentions.append(_Mention(label, start, end))
    return sorted(mentions, key=lambda one: one.start)


def _spans(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    if not words:
        return []
    phrase = r"\W{1,3}".join(f"{re.escape(word.removesuffix('s'))}s?" for word in words)
    flags = re.IGNORECASE if len("".join(words)) > 2 else re.NOFLAG  # "A" and "US"
    found = re.finditer(rf"(?<!\w)(?<!\d[.,]){phrase}(?!\w|(?<=\d)[.,]\d)", text, flags)
    return [match.span() for match in found]


def _by_clause(
    text: str, mentions: Sequence[_Mention], numbers: Sequence[Quantity], several: bool
) -> dict[Quantity, str]:
    breaks = [found.start() for found in CLAUSE_BREAK.finditer(text)]
    marks: list[_Mention | Quantity] = [*mentions, *numbers]
    marks.sort(key=lambda mark: mark.start)
    owners: dict[Quantity, str] = {}
    waiting: _Mention | None = None
    for _, group in groupby(marks, lambda mark: bisect(breaks, mark.start)):
        clause = list(group)
        named = [mark for mark in clause if isinstance(mark, _Mention)]
        if waiting and _NEW_SUBJECT.search(text, waiting.end, clause[0].start):
            waiting = None
        owner = named[0] if named else waiting
        # "3 apples 5 pears" is read backwards, so that each label comes before its number.
        backwards = named and clause[0] is not named[0] and clause[-1] is named[-1]
        for mark in reversed(clause) if backwards else clause:
            if isinstance(mark, _Mention):
                owner = mark
            elif owner:
                owners[mark] = owner.label
        served = any(isinstance(mark, Quantity) and not mark.may_be_a_year for mark in clause)
        waiting = None if served and not several else named[-1] if named else waiting
    return owners


def _by_order(
    text: str, mentions: Sequence[_Mention], numbers: Sequence[Quantity]
) -> dict[Quantity, str]:
    """A list of labels beside a list of numbers: "A and B are 3 and 5 respectively"."""
    lists: list[list[_Mention]] = []
    for mention in mentions:
        if lists and _joined(text, lists[-1][-1].end, mention.start):
            lists[-1].append(mention)
        else:
            lists.append([mention])
    dateless = [number for number in numbers if not number.may_be_a_year]
    edges = [0, *(edge for one in lists for edge in (one[0].start, one[-1].end)), len(text)]
    between = [[n for n in dateless if a <= n.start < b] for a, b in list(pairwise(edges))[::2]]
    owners: dict[Quantity, str] = {}
    for listed, before, after in zip(lists, between, between[1:], strict=False):
        for run in (after, before):
            if len(listed) > 1 and run and len(run) % len(listed) == 0:
                owners |= zip(run, cycle(one.label for one in listed))
                break
    return owners


def _joined(text: str, start: int, end: int) -> bool:
    return bool(_LIST_JOINT.fullmatch(text, start, end)) and not quantities(text[start:end])
