"""Decides whether a time inside a reminder's task says when to ring, or belongs to the task."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemas.triggers import TimerType
from services.text.patterns import pattern, trim
from services.text.times import BLANK, Mention, find_mentions
from services.text.times.days import Days
from services.text.times.durations import MINUTE_S, Length

_WITHIN_A_RUN = pattern(r"[ ,]*(?:(?:and|or|then|again|of|at|on|in|from|@) )*")
_ENDS_A_PHRASE = pattern(
    r"[,.]| (?:\0|(?:to|about|that|so|and|because|with|for|from|on|in|at|please|if|when|before|"
    r"after|as|too|instead)\b)"
)
_TAKES_AN_OBJECT = pattern(r"\b(?:to|about|before|by|the|my|an?|than|since|with|until|not) $")
_IS_A_SUBJECT = pattern(r" (?:is|was|will)\b")
_REPORTED = pattern(r"\b(?:that|is|are|was|will|whether)\b")
_EVENT = pattern(
    r"\b(?:for|about|cancel|confirm|book|move|reschedule) (?:the|my|our|an?) (?:\w+ ){1,2}$"
)
_REASON = pattern(r"\b(?:because|since|as|so) (?:I|he|she|it|we|they|the|my)\b")
_DEADLINE = pattern(r"\bbefore (?:the|my|our) (?:\w+ ){1,2}$")
_SECOND_REQUEST = pattern(r" and \0+ (?:for|to|about) ")
_OR = pattern(r"\bor\b")


@dataclass(frozen=True)
class Task:
    """Where a task lies in a request, in which every time is blanked."""

    blank: str
    link: str  # as in `RequestFrame`
    start: int
    end: int
    is_a_premise: bool = False  # "I have a flight at 9, so..."

    def before(self, mention: Mention) -> str:
        return self.blank[self.start : mention.start]

    def after(self, mention: Mention) -> str:
        return self.blank[mention.end : self.end]

    def ends_with(self, mention: Mention) -> bool:
        return not trim(self.after(mention).replace(BLANK, ""))


def ring_times(
    task: Task, inside: Sequence[Mention], given: Sequence[Mention], kind: TimerType | None
) -> tuple[list[Mention], bool]:
    """Returns the times inside a task that say when to ring, and whether that is certain.

    "The 5 pm train" is not such a time. `given` holds the times outside the task.
    """
    if any(it.is_a_wait and not it.shift and not it.repeats for it in given):
        return [], not _SECOND_REQUEST.search(task.blank, task.start, task.end)
    if not given and kind in ("timer", "alarm") and (own := _trailing(task, inside)):
        return own, True
    joined: list[Mention] = []
    is_sure = True
    for run in _runs(task, inside, given):
        if not _is_a_ring_time(task, run, given, joined):
            continue
        lacking = [it for it in run if _fills_a_gap(it, [*given, *joined])]
        if lacking == run and not _is_the_tasks_day(task, run, given):
            is_sure &= not _is_in_doubt(task, run, given, joined)
            joined += run
        elif task.is_a_premise:  # "I fly on Friday at 9, so wake me at 6"
            joined += lacking
            is_sure &= not lacking
        elif joined:  # "call Ann at 5 and Bob at 6"
            is_sure = False
    repeats = any(it.repeats for it in (*given, *joined))
    return joined, is_sure and (repeats or not any(it.lead == "every" for it in inside))


def possessive_days(text: str, task: Task) -> list[Mention]:
    """Finds a day in the possessive, so that "Friday's meeting at 10" is at 10 on Friday."""
    if any(it.kind == "day" for it in find_mentions(text)):
        return []
    plain = find_mentions(re.sub(r"'s\b", "  ", text))
    return [it for it in plain if it.kind == "day" and task.start <= it.body < task.end]


def _trailing(task: Task, inside: Sequence[Mention]) -> list[Mention]:
    """The times that end a timer's name, as in "for the pasta, 9 minutes". They set the timer."""
    last = [it for it in inside if task.ends_with(it)]
    return last if last == list(inside) and not task.is_a_premise else []


def _runs(
    task: Task, inside: Sequence[Mention], given: Sequence[Mention]
) -> Iterator[list[Mention]]:
    """Groups adjacent mentions, which form one time and are judged together."""
    run: list[Mention] = []
    for it in inside:
        if run and it.start > run[-1].end and not _is_adjacent(task, run[-1], it):
            yield run
            run = []
        if not _is_an_amount(it, run, given):
            run.append(it)
    if run:
        yield run


def _is_adjacent(task: Task, first: Mention, second: Mention) -> bool:
    return _WITHIN_A_RUN.fullmatch(task.blank, first.end, second.start) is not None


def _is_an_amount(mention: Mention, run: Sequence[Mention], given: Sequence[Mention]) -> bool:
    """Whether the mention is an amount, as in "run for 30 minutes" or "a table for 4".

    The end of "every day for a week" is not.
    """
    is_loose = mention.lead in ("", "for", "for the next", "of")
    if not is_loose or mention.repeats or mention.shift:
        return False
    if isinstance(length := mention.meaning, Length):
        if length.is_in_days:
            return not any(it.repeats for it in (*given, *run))
        return not (any(it.repeats for it in run) and length.unit_s > MINUTE_S)
    return mention.kind == "number" and not (run and not mention.lead)


def _is_a_ring_time(
    task: Task, run: Sequence[Mention], given: Sequence[Mention], joined: Sequence[Mention]
) -> bool:
    """Whether the position and wording of the run suggest that it says when to ring."""
    first, last = run[0], run[-1]
    if given and not task.ends_with(last):
        return False
    if given and task.link == "to" and _REPORTED.search(task.before(first)):
        return False  # "tell Sam that dinner is at 7"
    if (given or joined) and _REASON.search(task.before(first)):
        return False
    if _is_an_end(first):
        return any(it.repeats for it in (*given, *joined))
    if first.lead == "for":  # "a reminder for the meeting for 3 pm", unlike "book it for 3 pm"
        return task.link == "name" and not given and task.ends_with(last)
    if _is_an_object(task, first) or _IS_A_SUBJECT.match(task.after(last)):
        return False
    is_closed = task.ends_with(last) or _ENDS_A_PHRASE.match(task.after(last))
    return bool(is_closed) or _is_unmistakable(first)


def _is_an_end(mention: Mention) -> bool:
    """Whether the mention limits a repeating time, like "until Friday" or "for a week"."""
    is_lasting = mention.kind == "duration" and mention.lead.startswith("for")
    return is_lasting or mention.lead in ("until", "starting", "except")


def _is_an_object(task: Task, mention: Mention) -> bool:
    """Whether the time is an object in the task: "email Sam about Friday", "do it by Monday"."""
    if not mention.lead:
        return bool(_TAKES_AN_OBJECT.search(task.before(mention)))
    if mention.lead == "after":
        return mention.kind not in ("duration", "number")
    return mention.lead in ("of", "from") or (mention.lead == "by" and mention.kind == "day")


def _is_unmistakable(mention: Mention) -> bool:
    """Whether the mention is a time even mid-task, unlike "the Sunday Times" or "at 5 Elm Road"."""
    if isinstance(mention.meaning, Days):
        return bool(mention.meaning.ahead) and not mention.lead
    if mention.lead == "at" and mention.clock:
        return not mention.clock.is_open or mention.clock.may_be_a_length
    return mention.lead == "every" or (mention.lead == "in" and mention.kind == "duration")


def _fills_a_gap(mention: Mention, known: Sequence[Mention]) -> bool:
    """Whether the mention supplies a part of the time that the known mentions lack."""
    if _is_an_end(mention):
        return True
    if mention.is_a_wait and not mention.repeats and not mention.shift:
        return not known
    if mention.kind in ("clock", "number", "daypart"):
        has_a_part = mention.kind == "daypart" and any(it.kind == "daypart" for it in known)
        return not (has_a_part or any(it.clock or (it.is_a_wait and it.repeats) for it in known))
    if mention.kind == "zone" or mention.shift or mention.is_a_wait:
        return not any(it.kind == mention.kind for it in known)
    return not any(_names_days(it) for it in known)


def _names_days(mention: Mention) -> bool:
    is_in_days = mention.kind == "duration" and not (mention.is_a_wait or mention.shift)
    return is_in_days or mention.kind == "day"


def _is_the_tasks_day(task: Task, run: Sequence[Mention], given: Sequence[Mention]) -> bool:
    """Whether the day belongs to the task, as in "remind me at 5 about the party on Friday"."""
    is_one_day = not any(it.repeats or _is_an_end(it) for it in run)
    is_shifted = any(it.shift for it in given)
    return task.link != "to" and is_one_day and not is_shifted and any(it.clock for it in given)


def _is_in_doubt(
    task: Task, run: Sequence[Mention], given: Sequence[Mention], joined: Sequence[Mention]
) -> bool:
    """Whether the user should confirm the time.

    Examples are "at 3 or 4", "at 5 and confirm it on Friday", and "at 6, to prepare for the exam
    tomorrow".
    """
    before = task.before(run[0])
    if _OR.search(task.blank, run[0].start, run[-1].end):
        return True
    if joined and " and " in task.blank[joined[-1].end : run[0].start]:
        return True
    if _REASON.search(before) or _DEADLINE.search(before):
        return True
    is_timed = any(it.clock for it in given) and not run[0].repeats
    return is_timed and bool(_EVENT.search(before))
