"""Applies a speaker's own correction of a time: "at 7, sorry, I mean 8" is "at 8"."""

import re

from services.text.patterns import pattern
from services.text.times.mentions import Mention, find_mentions
from services.text.times.numerals import NUMBER, UNDER_100

MOST_CORRECTIONS = 4

_WORD = r"(?:no|sorry|wait|actually|oops|I mean|I meant|make (?:it|that)|or rather|scratch that)"
_MARK = pattern(rf"(?P<pause>[,.!]*) (?:(?:u+[mh]+|oh),? )?(?:{_WORD}\b[,.!]* )+")
_PLAINLY_A_CORRECTION = pattern(r"I mean|no,? wait|no,? actually|make that|rather")
_FIGURE = pattern(rf"\b(?:\d\d?[:.]\d\d|{NUMBER}(?: {UNDER_100})?)(?!\d)(?:st|nd|rd|th)?")
_OPEN_FIGURE = pattern(rf"\b{NUMBER}$")
_END = pattern(r"(?: instead| please|,)*[.!?]*$")


def corrected(text: str) -> str:
    for _ in range(MOST_CORRECTIONS):
        mended = (_apply(text, mark) for mark in _MARK.finditer(text))
        if (better := next(filter(None, mended), None)) is None:
            break
        text = better
    return text


def _apply(text: str, mark: re.Match[str]) -> str | None:
    before, after = text[: mark.start()], text[mark.end() :]
    new = next((it for it in find_mentions(after) if it.start == 0), None)
    earlier = find_mentions(before)
    is_whole = any(it.end == len(before) and it.kind != "number" for it in earlier)
    if new and new.kind != "number" and not is_whole and (cut := _OPEN_FIGURE.search(before)):
        return before[: cut.start()] + after[new.body :]  # "ten, no, twenty minutes"
    figure = _FIGURE.match(after, new.body if new else 0)
    is_bare = figure is not None and (new is None or figure.end() == new.end)
    kinds = ("clock", "duration", "number", "day") if is_bare else (new.kind,) if new else ()
    if not (old := _latest(earlier, kinds)):
        return None
    end = new.end if new else figure.end() if figure else 0
    # Further from the time, "actually, at six" may as well begin another request.
    is_adjacent = old.end == len(before) or earlier[-1].end == len(before)
    is_marked = mark["pause"] or _PLAINLY_A_CORRECTION.search(mark[0])
    if not (is_adjacent or (is_marked and _END.match(after, end))):
        return None
    if not (is_bare and figure):
        assert new
        start = old.start if new.lead else old.body
        return before[:start] + after[:end] + before[old.end :] + after[end:]
    figures = list(_FIGURE.finditer(before, old.body, old.end))
    if len(figures) != 1:  # as in "an hour and 10 minutes 30"
        return None
    return before[: figures[0].start()] + figure[0] + before[figures[0].end() :] + after[end:]


def _latest(mentions: tuple[Mention, ...], kinds: tuple[str, ...]) -> Mention | None:
    """A bare number is meant for a day only if there is nothing else."""
    fitting = [it for it in mentions if it.kind in kinds]
    return max(fitting, key=lambda it: (it.kind != "day", it.start), default=None)
