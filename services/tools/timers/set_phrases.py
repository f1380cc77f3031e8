"""Reads a request for a timer, an alarm or a reminder, and the answers that complete one."""

from schemas.base import MAX_TEXT_LENGTH
from services.text.patterns import pattern, trim
from services.text.times import HALF, amended, blanked, each_time, find_mentions, in_words
from services.text.times.parts import REPEATING
from services.text.words import vocabulary, words
from services.tools.timers import alerts, change_phrases, ellipsis, frames
from services.tools.timers.frames import RequestFrame
from services.tools.timers.setting import WAKING, SetTimer
from services.tools.tool import Reading, Request

# Thresholds on the classifier's probability.
POSSIBLE = 0.1  # enough for a frame that names a timer, and of which every word is known
LIKELY = 0.6
CERTAIN = 0.95

CUE = pattern(rf"{frames.HEAD.pattern}|\b(?:another|one|sec|min|hour|noon|at\b|to|\w+day)|\d")

_NO_REQUEST = pattern(
    r"(?:is|are|was|do I|did|does|have I|has|what|which|why|how(?! about)|when (?:is|does|will)|"
    r"sh(?:ould|all) I|I(?:'ll|'ve| will| have| just| already)* (?:set|wake))\b|"
    r".*\bremind me,? (?:how|what|who|why|where|which)\b"
)
_SOMETHING_ELSE = vocabulary(
    """cancel delete remove clear pause resume snooze change move extend increase reduce restart
    reset rename skip if unless whenever never no left list read show what which how's"""
)
_NEGATED = pattern(r"\b(?:don't|dont|do not)(?! (?:let me )?forget)|^(?:stop|turn off)")
_TWO_REQUESTS = pattern(rf"{frames.NOUN.pattern}.* and .*{frames.NOUN.pattern}")
_OTHER_CLAUSE = pattern(
    r"(?:[,.?!;]| and| then| but) (?!.*(?:\0|\bwhen (?:it|that|time)|\b(?:remind|time|heads)))"
)
_SEVERAL_ALIKE = pattern(r"\b(?:two|three) \0+ timers\b")
_HEDGE = pattern(r"^(?:maybe|perhaps|probably|(?:how|what) about|I guess),? |,? I (?:guess|think)$")
_COUNTS = {"two": 2, "three": 3}
_LINK_WORDS = {"to": "to ", "not": "not to ", "that": "that ", "about": "about "}
_NAMING_WORDS = vocabulary("the my that for too also timer timers alarm alarms reminder reminders")
_SUBJECTS = vocabulary("there there's it it's i i'm i've we")


def read(request: Request) -> Reading | None:
    text = trim(request.text)
    follow_on = ellipsis.expand(text, request)
    frame = frames.split(follow_on.text if follow_on else text)
    has_the_same_task = follow_on is not None and follow_on.has_the_same_task
    if not _may_be_a_request(frame) or (
        _is_another_object(frame, request) and not has_the_same_task
    ):
        return None
    if not follow_on and _is_about_another(frame, request):
        return None
    whens = [ellipsis.completed(when, follow_on, request) for when in _whens(frame)]
    calls = [_arguments(frame, when) for when in whens]
    if follow_on and has_the_same_task:
        calls = [follow_on.previous.model_copy(update={"when": when}) for when in whens]
    return _reading(calls, frame, request, is_follow_on=follow_on is not None)


def answer(asked: SetTimer, field: str, reply: Request) -> SetTimer | None:
    """Reads an answer as the rest of the request, so it may give a time, a task or both."""
    said = _HEDGE.sub("", trim(reply.text))
    if HALF.fullmatch(said):
        return asked.model_copy(update={"when": amended(asked.when, said)})
    readings = [frames.split(f"{asked.type} {lead}{said}") for lead in ("", "for ")]
    frame = next((it for it in readings if it.times), readings[0])
    if not _completes(asked, frame) or frames.split(said).type not in (None, asked.type):
        return None
    is_a_list = sum(it.is_an_anchor for it in frame.times) > 1
    times = each_time(frame.text, frame.times) if is_a_list else [in_words(frame.text, frame.times)]
    given = _arguments(frame, " and ".join(amended(asked.when, it) for it in times))
    return asked.model_copy(update=given.model_dump(exclude_defaults=True, exclude={"type"}))


def _reading(
    calls: list[SetTimer], frame: RequestFrame, request: Request, is_follow_on: bool
) -> Reading | None:
    """Accepts or rejects a reading. Unknown words call for a higher classifier probability."""
    is_counted_right = _count(frame) in (None, len(calls)) or bool(request.later)
    is_whole = frame.has_head and is_counted_right and not frame.unknown
    if is_whole and (is_follow_on or (frame.link == "to" and _is_a_command(frame))):
        return Reading(calls, sure=frame.is_sure)
    likelihood = request.probability("timer")
    is_framed = frame.link != "bare" or any(it.is_an_anchor or it.shift for it in frame.times)
    if likelihood < (POSSIBLE if is_whole and frame.type and is_framed else LIKELY):
        return None
    # Around a repeating time, unknown words are more likely to be the task than filler.
    is_once = not any(it.repeats for it in frame.times)
    is_plain = _is_one_wait(frame) and is_once and is_counted_right and likelihood >= CERTAIN
    return Reading(calls, sure=frame.is_sure and (is_whole or is_plain))


def _completes(asked: SetTimer, frame: RequestFrame) -> bool:
    """Whether the answer supplies what was missing, and is not a new request."""
    if frame.unknown or not frame.is_sure or not (frame.times or frame.task):
        return False
    if frame.task and (asked.about or asked.say):
        return False  # a new request
    return frame.link != "bare" or words(frame.task)[0] in frames.COMMON_VERBS


def _may_be_a_request(frame: RequestFrame) -> bool:
    said = " ".join(frame.words)
    if _NO_REQUEST.match(frame.text) or _NEGATED.search(said) or _TWO_REQUESTS.search(said):
        return False
    if frame.link == "name" and not _SOMETHING_ELSE.isdisjoint(words(frame.task)[:1]):
        return False
    if frame.link == "bare" and frame.task.lower().startswith(("wh", "how")):
        return False  # "remind me what it was"
    is_timed = any(it.is_an_anchor or it.repeats for it in frame.times)
    is_enough = frame.type or is_timed or (frame.times and frame.task)
    return bool(is_enough) and _SOMETHING_ELSE.isdisjoint(frame.words)


def _is_about_another(frame: RequestFrame, request: Request) -> bool:
    """Whether the words belong to another clause, or to a timer that is set or has just rung."""
    if _is_a_fragment(frame, request):
        return True
    return change_phrases.names_a_change(request) or alerts.read_snooze(request) is not None


def _is_another_object(frame: RequestFrame, request: Request) -> bool:
    """Whether the clause is a second object of an earlier verb.

    "Cancel the 7 am alarm and the 10 minute timer" sets no timer.
    """
    follows_another_tool = request.previous and not isinstance(request.previous, SetTimer)
    return bool(follows_another_tool) and _NAMING_WORDS.issuperset(frame.words)


def _is_a_fragment(frame: RequestFrame, request: Request) -> bool:
    """Whether the clause looks like a request only in isolation: "remind me, who painted it?"."""
    if not frame.has_head:
        return bool(request.earlier or request.later)
    is_bare = not (frame.times or frame.task)
    return is_bare and bool(request.later or (request.earlier and len(frame.words) == 1))


def _is_a_command(frame: RequestFrame) -> bool:
    """Whether the frame is a clear command, such as "remind me to".

    The classifier is then skipped, because the topic of the task can mislead it.
    """
    return frame.type is not None or not {"tell", "remember"}.isdisjoint(frame.words)


def _is_one_wait(frame: RequestFrame) -> bool:
    """Whether the only time is one duration, so other words are harmless: "a 45 second plank"."""
    is_alone = [it.kind for it in find_mentions(frame.text)] == ["duration"]
    return is_alone and bool(frame.times) and not _OTHER_CLAUSE.search(blanked(frame.text))


def _count(frame: RequestFrame) -> int | None:
    return next((_COUNTS[word] for word in frame.words if word in _COUNTS), None)


def _whens(frame: RequestFrame) -> list[str]:
    """The words for the time of each timer. "Two 5 minute timers" gives the same time twice."""
    whens = each_time(frame.text, frame.times)
    if frame.times and not REPEATING.isdisjoint(frame.words):
        whens = [f"{when} repeating" for when in whens]
    return whens * (_count(frame) or 1) if _SEVERAL_ALIKE.search(blanked(frame.text)) else whens


def _arguments(frame: RequestFrame, when: str) -> SetTimer:
    is_a_task = frame.link in (*_LINK_WORDS, "bare")
    has_clock = any(it.kind in ("clock", "day") for it in frame.times) and frame.link != "say"
    task = f"{_link_word(frame)}{frame.task}"[:MAX_TEXT_LENGTH] or None
    return SetTimer(
        type=frame.type or ("reminder" if is_a_task or has_clock else "timer"),
        when=when[:MAX_TEXT_LENGTH],
        about=None if frame.link == "say" else task,
        say=task if frame.link == "say" else None,
        waking=bool(WAKING.search(" ".join(frame.words))),
    )


def _link_word(frame: RequestFrame) -> str:
    """The word that introduces the task, chosen to read well if the user gave none."""
    if frame.link == "bare" or (frame.link == "name" and frame.type == "reminder"):
        first = frame.task.lower().split()[0]
        return (
            "to " if first in frames.COMMON_VERBS else "that " if first in _SUBJECTS else "about "
        )
    if frame.link == "about" and frame.type in ("timer", "alarm"):
        return ""
    return _LINK_WORDS.get(frame.link, "")
