"""Applies a speaker's own correction of a time: "at 7, sorry, I mean 8" is "at 8"."""

import re

from services.text.numerals import NUMBER, UNDER_100
from services.text.patterns import pattern
from services.text.times.mentions import Mention, find_mentions

MAX_CORRECTIONS = 4

_CORRECTION_WORD = (
    r"(?:no|sorry|wait|actually|oops|I mean|I meant|make (?:it|that)|or rather|scratch that)"
)
_MARKER = pattern(rf"(?P<pause>[,.!]*) (?:(?:u+[mh]+|oh),? )?(?:{_CORRECTION_WORD}\b[,.!]* )+")
_PLAINLY_A_CORRECTION = pattern(r"I mean|no,? wait|no,? actually|make that|rather")
_FIGURE = pattern(rf"\b(?:\d\d?[:.]\d\d|{NUMBER}(?: {UNDER_100})?)(?!\d)(?:st|nd|rd|th)?")
_OPEN_FIGURE = pattern(rf"\b{NUMBER}$")
_OTHER_HALF = pattern(rf"(?<=[\d ])[ap]\.?m\b\.?{_MARKER.pattern}(?=[ap]\.?m\b)")
_DENIAL = pattern(r",? (?:and )?not |(?P<kept> instead) of ")
_HOMOPHONES = {"to": "two", "too": "two", "for": "four", "time her": "timer"}
_HOMOPHONE = pattern(
    r"(?:(?<=\bfor )|(?<=\bin ))(?:too?|for)(?= (?:seconds|minutes|hours)\b)|(?<=\ba )time her\b"
)
_END = pattern(r"(?: instead| please|,)*[.!?]*$")


def corrected(text: str) -> str:
    """Applies self-corrections, and fixes words that are often misheard in a timer request."""
    text = _HOMOPHONE.sub(lambda heard: _HOMOPHONES.get(heard[0].lower(), heard[0]), text)
    text = _without_denied(_OTHER_HALF.sub("", text))
    for _ in range(MAX_CORRECTIONS):
        fixed = (_apply(text, mark) for mark in _MARKER.finditer(text))
        if (better := next(filter(None, fixed), None)) is None:
            break
        text = better
    return text


def _without_denied(text: str) -> str:
    """Drops a time that the speaker rules out, so "at 5, not 6" becomes "at 5"."""
    for denial in _DENIAL.finditer(text):
        before, after = text[: denial.start()], text[denial.end() :]
        kept = [it for it in find_mentions(before) if it.end == len(before)]
        denied = _opening(after)
        is_alike = (
            kept
            and denied
            and kept[-1].kind != "number"
            and denied[0].kind in (kept[-1].kind, "number")
        )
        if is_alike and not any(it.repeats for it in find_mentions(before)):
            return before + (denial["kept"] or "") + after[denied[-1].end :]
    return text


def _apply(text: str, mark: re.Match[str]) -> str | None:
    """Applies the correction that follows a marker such as "sorry". None if there is none."""
    before, after = text[: mark.start()], text[mark.end() :]
    earlier, opening = find_mentions(before), _opening(after)
    new = opening[0] if opening else None
    is_whole = any(it.end == len(before) and it.kind != "number" for it in earlier)
    if new and new.kind != "number" and not is_whole and (cut := _OPEN_FIGURE.search(before)):
        return before[: cut.start()] + after[new.body :]  # "ten, no, twenty minutes"
    figure = _FIGURE.match(after, new.body if new else 0)
    if figure and new and (figure.end() != new.end or len(opening) > 1):
        figure = None
    end = opening[-1].end if opening else figure.end() if figure else 0
    # Further from the time, "actually, at six" may as well begin another request.
    is_adjacent = bool(earlier) and earlier[-1].end == len(before)
    is_marked = mark["pause"] or _PLAINLY_A_CORRECTION.search(mark[0])
    if not (is_adjacent or (is_marked and _END.match(after, end))):
        return None
    fixed = _with_figure(before, figure[0]) if figure else _with_mentions(before, after, opening)
    return fixed and fixed + after[end:]


def _opening(text: str) -> list[Mention]:
    """The mentions that the text starts with."""
    found: list[Mention] = []
    for mention in find_mentions(text):
        if mention.start > (found[-1].end + 1 if found else 0):
            break
        found.append(mention)
    return found


def _with_figure(text: str, figure: str) -> str | None:
    """Replaces the number in the latest time, so "7 pm" and "8" make "8 pm"."""
    if not (old := _latest(find_mentions(text), ("clock", "duration", "number", "day"))):
        return None
    figures = list(_FIGURE.finditer(text, old.body, old.end))
    if len(figures) != 1:  # as in "an hour and 10 minutes 30"
        return None
    return text[: figures[0].start()] + figure + text[figures[0].end() :]


def _with_mentions(text: str, source: str, new: list[Mention]) -> str | None:
    """Replaces the latest mention of each kind. All the new ones go where the first was."""
    earlier = find_mentions(text)
    kinds = [("clock", "number") if it.clock else (it.kind,) for it in new]
    old = {it.start: it for alike in kinds if (it := _latest(earlier, alike))}
    if not old:
        return None
    first, *others = sorted(old.values(), key=lambda it: it.start)
    for it in reversed(others):
        text = text[: it.start].rstrip() + text[it.end :]
    keeps_its_lead = not new[0].lead and first.kind in kinds[0]
    start = first.body if keeps_its_lead else first.start
    return text[:start] + source[: new[-1].end] + text[first.end :]


def _latest(mentions: tuple[Mention, ...], kinds: tuple[str, ...]) -> Mention | None:
    """The last mention of one of these kinds. A day is chosen only if nothing else fits."""
    fitting = [it for it in mentions if it.kind in kinds]
    return max(fitting, key=lambda it: (it.kind != "day", it.start), default=None)
