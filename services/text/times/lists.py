"""Splits a list of times, such as "at 6 and 6:15 tomorrow", into times that stand alone."""

from collections.abc import Iterator, Sequence

from services.text.patterns import pattern
from services.text.times.amendments import amended, in_the_same_half
from services.text.times.days import Days
from services.text.times.mentions import Mention, find_mentions, in_words

MAX_TIMES = 6

_SEPARATOR = pattern(r"\band\b|,")
_AND = pattern(r"\band\b")
_DAY_SEPARATOR = pattern(r",? and |, | & ")


def each_time(text: str, mentions: Sequence[Mention]) -> list[str]:
    """Returns the words for each time, completed with shared parts such as the day.

    With no mentions, the result is one empty string.
    """
    groups = _groups(text, mentions)
    if len(groups) > MAX_TIMES:
        groups = [list(mentions)]
    times = [_completed(text, group, groups) for group in groups]
    return [single for time in times for single in _on_each_day(time)]


def _groups(text: str, mentions: Sequence[Mention]) -> list[list[Mention]]:
    """Groups the mentions by time.

    A new group starts at a comma or "and", if what follows repeats a part that the last group has.
    """
    pieces: list[list[Mention]] = [[]]
    separators = [""]
    for before, mention in zip([None, *mentions], mentions, strict=False):
        if before and _SEPARATOR.search(gap := text[before.end : mention.start]):
            pieces.append([])
            separators.append(gap)
        pieces[-1].append(mention)
    groups = [pieces[0]]
    for separator, piece in zip(separators[1:], pieces[1:], strict=True):
        shared = _parts(piece) & _parts(groups[-1])
        # "Friday, March 5th" is one day, but "6, 6:15" are two times.
        is_another = shared or (_is_a_shift(piece) and not any(it.is_a_wait for it in groups[-1]))
        if "anchor" in shared or (is_another and _AND.search(separator)):
            groups.append(piece)
        else:
            groups[-1] += piece
    is_mixed = {"clock", "duration"} <= {it.kind for it in mentions if it.is_an_anchor}
    return [list(mentions)] if is_mixed else groups


def _is_a_shift(group: Sequence[Mention]) -> bool:
    """Whether the group is only an offset, like the end of "tomorrow and the day after"."""
    return _parts(group) == {"shift"}


def _parts(mentions: Sequence[Mention]) -> set[str]:
    return {_part(it) for it in mentions}


def _part(mention: Mention) -> str:
    """The role that a mention plays in its time. A time has each role at most once."""
    if mention.is_an_anchor:
        return "anchor"
    if mention.shift:
        return "shift"
    if mention.lead in ("until", "starting", "except"):
        return mention.lead
    return "day" if mention.kind == "duration" and not mention.is_a_wait else mention.kind


def _completed(text: str, group: list[Mention], groups: list[list[Mention]]) -> str:
    """The words for one group's time, with missing parts taken from the other groups."""
    said = in_words(text, group)
    others = [
        it for other in groups if other is not group and not _is_a_shift(other) for it in other
    ]
    if length := next((it for it in others if it.kind == "duration" and it.is_an_anchor), None):
        return amended(in_words(text, [length]), said)  # "5 and 10 seconds"
    if not others:
        return said
    if not group[0].lead and any(it.kind == group[0].kind and it.lead == "every" for it in others):
        said = f"every {said}"  # "every morning and evening"
    missing = _missing_parts(group, others)
    if "daypart" not in _parts([*group, *missing]) and "day" not in _parts(group):
        said = in_the_same_half(in_words(text, others), said)
    return _once_a_day(f"{said} {in_words(text, missing)}".strip(), len(groups))


def _missing_parts(group: Sequence[Mention], others: Sequence[Mention]) -> list[Mention]:
    """The first mention in the other groups of each part that this group lacks."""
    own, found = _parts(group), []
    if any(it.clock and not it.clock.is_open for it in group):
        own.add("daypart")
    for it in others:
        if _part(it) not in own:
            own.add(_part(it))
            found.append(it)
    return found


def _once_a_day(time: str, count: int) -> str:
    """Replaces "twice a day" by "every day" in each time of "twice a day, at 8 and at 6"."""
    for it in find_mentions(time):
        if it.count == count and time[: it.end].lower().endswith(("day", "daily")):
            return f"{time[: it.start]}every day{time[it.end :]}"
    return time


def _on_each_day(time: str) -> Iterator[str]:
    """Splits "Monday and Friday" into one time for each day, unless the time repeats."""
    mentions = find_mentions(time)
    several = [it for it in mentions if isinstance(it.meaning, Days) and it.meaning.is_a_list]
    if len(several) != 1 or any(it.repeats for it in mentions):
        yield time
        return
    (days,) = several
    for day in _DAY_SEPARATOR.split(time[days.body : days.end]):
        yield time[: days.body] + day + time[days.end :]
