"""Decides whether a time within a reminder's task tells when to ring, or is part of the task."""

import re
from collections.abc import Sequence

from services.text.patterns import pattern, trim
from services.text.times import BLANK, Mention, find_mentions
from services.text.times.days import Days
from services.text.times.durations import Length

_BEFORE_A_FUNCTION_WORD = pattern(
    r"\W*$|[,.]| (?:\0|(?:to|about|that|so|and|because|with|for|on|in|at|please|if|when)\b)"
)


def joining(
    inside: Sequence[Mention], given: Sequence[Mention], blank: str, link: str, kind: str | None
) -> list[Mention]:
    """The times in a task that tell when to ring, unlike "the 5 pm train" or "for Friday"."""
    if any(_is_a_wait(it) and not it.shift and not it.repeats for it in given):
        return []
    joined: list[Mention] = []
    for mention in inside:
        follows = bool(joined) and not blank[joined[-1].end : mention.start].strip(" ,")
        is_last = not trim(blank[mention.end :].replace(BLANK, "")) or follows
        if given and not is_last:
            continue
        repeats = any(it.repeats for it in (*given, *joined))
        if follows and mention.lead != "for":
            joined.append(mention)
        elif mention.lead in ("for", "for the next", "until", "starting"):
            is_its_length = kind in ("timer", "alarm") and not given and is_last
            is_its_end = repeats and (follows or not mention.lead.startswith("for"))
            joined += [mention] * (is_its_length or is_its_end)
        elif _tells_when(mention, blank, is_last) and _is_lacking(mention, given, link):
            joined.append(mention)
    return joined


def _tells_when(mention: Mention, blank: str, is_last: bool) -> bool:
    if isinstance(mention.meaning, Days) and mention.meaning.ahead and not mention.lead:
        return not blank[: mention.start].lower().endswith(("until ", "by ", "before "))
    if not (is_last or _BEFORE_A_FUNCTION_WORD.match(blank, mention.end)):
        return False
    if mention.kind in ("duration", "number"):
        return mention.repeats or mention.lead in ("in", "after") or bool(mention.shift and is_last)
    is_deadline = blank[: mention.start].lower().endswith("before ") or (
        mention.lead == "by" and mention.kind == "day"
    )
    return not is_deadline and mention.lead not in ("of", "from", "after")


def _is_lacking(mention: Mention, given: Sequence[Mention], link: str) -> bool:
    has_clock = any(it.kind in ("clock", "number") for it in given)
    if mention.kind in ("clock", "daypart"):
        return not has_clock and not any(_is_a_wait(it) and it.repeats for it in given)
    if _is_a_wait(mention):
        return not given
    has_day = any(it.kind in ("day", "duration") and not it.shift for it in given)
    # In "remind me at 5 about the party on Friday", Friday is the party's day.
    return not has_day and (link == "to" or mention.repeats or not has_clock)


def _is_a_wait(mention: Mention) -> bool:
    if isinstance(mention.meaning, Length):
        return not mention.meaning.is_in_days
    return mention.kind == "number" and mention.lead in ("in", "after")


def possessive_days(text: str, start: int, end: int) -> list[Mention]:
    """ "Friday's meeting at 10" is at 10 on Friday."""
    plain = re.sub(r"'s\b", "  ", text)
    days = (it for it in find_mentions(plain) if it.kind == "day" and start <= it.body < end)
    taken = [(it.start, it.end) for it in find_mentions(text) if it.kind == "day"]
    return [] if taken else list(days)
