"""Expands a request that omits words from the one before, such as "and another at 7"."""

from dataclasses import dataclass

from schemas.triggers import Timer, Trigger
from services.text.patterns import pattern
from services.text.times import amended, blanked, find_mentions, in_words
from services.text.words import words
from services.tools.agenda.cancelling import Cancel
from services.tools.targets import Target, Targeted
from services.tools.timers import frames, wording
from services.tools.timers.setting import SetTimer
from services.tools.tool import Request

_ANOTHER = pattern(
    r"\b(?:another(?: one)?|(?:a second )?one(?: more)?)\b(?= (?:for|at|to|in|set|an?)\b)"
)
_RELATIVE = pattern(r"(?P<length>.+) (?P<side>later|after|earlier|before)$")
# These are matched where every time is blanked.
_CONTINUES = pattern(r"(?:,|\band(?: also)?) $")
_AFTER_ITS_TIME = pattern(r"\0,? and(?: also)? $")
_TIME_THEN_TASK = pattern(r"\0[\0 ]*(?:to|about|for) \w[^\0]*")
_TASK_THEN_TIME = pattern(
    r"(?!(?:it|again|also|then)\b|.*\b(?:I|he|she|we|they|is|that)\b)\w[^\0]*\0[\0 ]*"
)
_NAME_THEN_TIME = pattern(r"(?P<link>for )?(?:the|my) \w+(?: \w+)?,? \0+")
_AGAIN = pattern(r"(?:remind me )?(?P<again>again )?\0[\0 ]*(?: too| as well)?")
_VERB = pattern(r"to \w+(?= \w+$)")
_INSTEAD = pattern(r"(?:make it|I meant|set (?:one|it)) \0[\0 ]*(?: instead)?")
_ADDING = pattern(r"(?:and|also|plus)\b")


@dataclass(frozen=True)
class FollowOn:
    """A follow-on request, with its omitted words restored."""

    text: str  # with what was left out
    previous: SetTimer
    has_the_same_task: bool = False


def expand(text: str, request: Request) -> FollowOn | None:
    """Restores the omitted words. None if the text does not depend on an earlier request."""
    if replacement := _replacement(text, request):
        return replacement
    if frames.NOUN.search(text) or not (previous := _previous(request)):
        return None
    if _ANOTHER.search(text):
        return FollowOn(_ANOTHER.sub(previous.type, text, count=1), previous)
    if previous.about and not request.previous and _is_the_same_again(text, request):
        return _at_another_time(text, previous)
    is_whole = previous.when and (previous.about or previous.type == "timer")
    if is_whole and (head := _missing_head(text, previous, request)):
        return FollowOn(f"{head} {text}", previous)
    return None


def completed(when: str, follow_on: FollowOn | None, request: Request) -> str:
    """Completes a time from the earlier request, as in "tomorrow at 6, and another at 7"."""
    if not when:
        return when
    if not follow_on:
        return _with_opening_day(when, request)
    earlier = follow_on.previous.when
    if shift := _RELATIVE.match(when):
        side = "after" if shift["side"] in ("later", "after") else "before"
        return f"{shift['length']} {side} {earlier}"
    is_by_the_clock = any(it.clock for it in find_mentions(when))
    return amended(earlier, when) if is_by_the_clock else when


def _with_opening_day(when: str, request: Request) -> str:
    """Adds a day that opens the turn, as in "tomorrow, remind me... and remind me..."."""
    opening = [
        it for it in find_mentions(request.earlier)[:1] if it.start == 0 and it.kind == "day"
    ]
    if opening and request.previous and [it.kind for it in find_mentions(when)] == ["clock"]:
        return f"{when} {in_words(request.earlier, opening)}"
    return when


def _replacement(text: str, request: Request) -> FollowOn | None:
    """Expands the second half of "cancel that and make it 12"."""
    cancelled, focus = request.previous, request.state.focus
    if not (isinstance(cancelled, Cancel) and Target.of(cancelled.which).is_pronoun):
        return None
    rules = [it.rule for it in focus if isinstance(it, Trigger) and isinstance(it.rule, Timer)]
    if len(rules) != 1 or not _INSTEAD.fullmatch(blanked(text)):
        return None
    (rule,) = rules
    old = SetTimer(type=rule.type, when=wording.when(rule, None), about=rule.about, say=rule.say)
    return _at_another_time(text, old)


def _at_another_time(text: str, previous: SetTimer) -> FollowOn:
    mentions = find_mentions(text)
    lead = "" if mentions[0].lead else "for "
    return FollowOn(f"{previous.type} {lead}{in_words(text, mentions)}", previous, True)


def _is_the_same_again(text: str, request: Request) -> bool:
    """Whether the text repeats the task at a new time, like "remind me again at 7"."""
    found = _AGAIN.fullmatch(blanked(text))
    return bool(found and (found["again"] or _ADDING.match(request.verbatim)))


def _missing_head(text: str, previous: SetTimer, request: Request) -> str | None:
    """The omitted start, such as "reminder", of a clause that parallels the one before.

    None unless the clause has a time and a task of its own.
    """
    blank, earlier = blanked(text), blanked(request.earlier)
    is_added = _CONTINUES.search(earlier) if request.previous else _ADDING.match(request.verbatim)
    if not is_added or frames.split(text).type:
        return None
    if _TIME_THEN_TASK.fullmatch(blank):
        return previous.type if find_mentions(text)[0].lead else f"{previous.type} for"
    if previous.type != "reminder":
        if previous.about and (named := _NAME_THEN_TIME.fullmatch(blank)):
            return previous.type if named["link"] else f"{previous.type} for"
        return None
    is_parallel = _AFTER_ITS_TIME.search(earlier) and _is_timed_alike(text, previous)
    has_a_task = _TASK_THEN_TIME.fullmatch(blank) and frames.split(f"reminder {text}").task
    if not (is_parallel and has_a_task):
        return None
    # In "to call mum at 5 and dad at 6", the verb goes for both.
    verb, own = _VERB.match(previous.about or ""), words(blank)
    return (
        f"reminder {verb[0]}"
        if verb and len(own) == 1 and own[0] not in frames.COMMON_VERBS
        else "reminder"
    )


def _is_timed_alike(text: str, previous: SetTimer) -> bool:
    """Whether the clause gives the same kind of time as the request before.

    In "to call Ann tomorrow and book a table at 7" it does not, and the two may be one time.
    """
    before, own = find_mentions(previous.when), find_mentions(text)
    if any(it.is_an_anchor for it in before):
        return any(it.lead != "for" for it in own)
    return any(it.kind == "day" and it.lead != "for" for it in own)


def _previous(request: Request) -> SetTimer | None:
    """The earlier timer request that "another one" refers to."""
    if isinstance(request.previous, SetTimer):
        return request.previous
    if isinstance(request.previous, Targeted):  # "cancel the rice timer and set one for..."
        named = frames.split(request.previous.which)
        return SetTimer(type=named.type) if named.type else None
    earlier = [it for it in request.state.last_results if it.call.tool == "timer" and it.changed]
    return SetTimer.model_validate(earlier[-1].call.arguments) if earlier else None
