"""Splits a reply into words and punctuation, and looks ahead in one that is still streaming."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from services.text.words import lower_case

STOP, PAUSE, QUERY = ".", ",", "?"
ENDS = frozenset((STOP, QUERY))
MARKS = ENDS | {PAUSE}
MAX_LOOKAHEAD = 40  # words. No rule reads further ahead, which keeps the time linear.

_WORD = re.compile(r"[\w$£€](?:.*[\w%°])?")
_CONTRACTION = re.compile(r"(i|we|you|it|that|there|here|they|everything)('\w+)")
_IN_FULL = {"'ve": "have", "'ll": "will", "'m": "am", "'re": "are", "'s": "is", "'d": "would"}
_ABBREVIATION = re.compile(r"mrs?|ms|dr|st|e\.g|i\.e")


class Undecided(Exception):
    """The answer depends on a word that has not been written yet."""


class Lookahead:
    """A view of the words from one position to the end of their sentence.

    An index past the end gives the closing mark. One that is not written yet raises `Undecided`.
    """

    def __init__(self, words: Sequence[str], start: int) -> None:
        self._words = words
        self._start = start

    def __getitem__(self, place: int) -> str:
        known = self._words[self._start : self._start + min(place + 1, MAX_LOOKAHEAD)]
        if end := next((word for word in known if word in ENDS), None):
            return end
        if place >= MAX_LOOKAHEAD:
            return STOP if len(known) == MAX_LOOKAHEAD else self[MAX_LOOKAHEAD - 1]
        if place >= len(known):
            raise Undecided
        return known[place]

    def after(self, count: int) -> "Lookahead":
        """Skip `count` words, but never past the end of the sentence."""
        steps = next((place for place in range(count) if self[place] in ENDS), count)
        return Lookahead(self._words, self._start + steps)

    def past(self, skipped: frozenset[str]) -> "Lookahead":
        return self.after(len(self.run_of(skipped)))

    def run_of(self, wanted: frozenset[str]) -> list[str]:
        return list(takewhile(wanted.__contains__, self._each()))

    def begins(self, *phrases: str) -> bool:
        """Whether one of the phrases starts here. It waits for a word only while a phrase still
        fits.
        """
        return any(
            all(self[place] == word for place, word in enumerate(phrase.split()))
            for phrase in phrases
        )

    def until(self, marks: frozenset[str]) -> str:
        """Return the words before the first of `marks`. The reply is held until it arrives."""
        return " ".join(takewhile(lambda word: word not in marks, self._each()))

    def _each(self) -> Iterator[str]:
        return (self[place] for place in range(MAX_LOOKAHEAD))


def bare(written: str) -> str:
    word = _WORD.search(lower_case(written).replace("_", ""))
    return word.group() if word else ""


def read(written: str) -> list[str]:
    """Split a run of characters into words and a mark: "I've," becomes "i", "have" and a pause."""
    word = bare(written)
    words = [word] if word else []
    if (short := _CONTRACTION.fullmatch(word)) and short[2] in _IN_FULL:
        words = [short[1], _IN_FULL[short[2]]]
    after = written.lower().rpartition(word[-1])[2] if word else written
    if "?" in after:
        return [*words, QUERY]
    if set(after) & set(".!…\n") and not _ABBREVIATION.fullmatch(word):
        return [*words, STOP]
    return [*words, PAUSE] if set(after) & set(",;:\u2013—") or after.strip() == "-" else words
