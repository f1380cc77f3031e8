"""Reads a question about the time, the date, the conversation's length or the people in view.

Every word must be known, or be part of a place or a day. Otherwise "What time is the match?" would
be answered with the current time.
"""

import re
from typing import cast

from services.text.patterns import pattern, trim, without
from services.text.times import blanked, find_mentions
from services.text.times.days import WEEKDAYS
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools.reports.arguments import Report, Subject
from services.tools.reports.clock import zone_of
from services.tools.scope import asks_for_more
from services.tools.tool import Reading, Request

LIKELY, POSSIBLE = 0.5, 0.2  # by the classifier

CUE = pattern(
    r"\b(?:time|clock|late|hour|noon|midnight|date|\w*day|month|year|tomorrow|calend|long|minutes|"
    r"when|length|conversation|many|(?:any|some) ?(?:one|body)|alone|only|just me|people|who|count|"
    r"head|see|company|myself|empty|crowd|view|shot|frame|about\b)|^in "
)

_ASKING = COURTESY_WORDS | vocabulary(
    """what what's whats which how how's tell give say show check remind know ask wonder
    wondering might idea got get happen trouble bother information current currently exact
    exactly present here today today's todays this does has we're there's you've your mate dear
    yet already mean sorry""",
)
_CLOCK_WORDS = (_ASKING - {"us", "may"}) | vocabulary(
    """time clock hour minute late local date day month year week calendar calender says make set
    on was look looking fall falls or"""
)
_KNOWN = {
    "elapsed": _ASKING
    | vocabulary(
        """long long's much many time minutes hours hour since been being talking talked talk
        chatting chatted chat chat's speaking spoken conversation session call this at on into far
        started start began begin passed elapsed gone lasted last lasting run running spent with ago
        when did old length sitting together two each other total all in"""
    ),
    "people": _ASKING
    | vocabulary(
        """many number people person persons faces heads head folks humans count headcount see
        seeing make out spot detect picking visible anyone anybody someone somebody one body else
        other others besides who who's there in on at with around behind standing room view frame
        picture shot camera screen front alone only myself company empty crowded two still"""
    ),
}
# These have a word that would otherwise begin a place or a day.
_IDIOM = pattern(
    r"\b(?:at (?:the|this) moment|at present|(?:right )?now|(?:tell|give) us|may I|in here|"
    r"(?:are we|we're|we are) (?:in|at|on)(?=\W*$)|on you(?:r \w+)?|time of (?:the )?day|"
    r"day of (?:the )?(?:week|month))\b"
)
_OTHER_DAY = pattern(
    r"\b(?:(?:the )?day before yesterday|yesterday|tomorrow(?='s)|christmas(?: eve| day)?|"
    r"new year'?s(?: eve| day)?|valentine'?s(?: day)?|halloween)"
)
_AGO = pattern(r" ago\b")
_TODAY = pattern(r"(?<!from )\btoday$")
_CHECKING = pattern(r"is (?:it|today)\b(?!.*\bin\b)")  # "Is it noon yet?" asks about now
_IS_A_WEEKDAY = pattern(rf" (?:on )?(?:a )?(?:{'|'.join(WEEKDAYS)})\W*$")
_PAST = pattern(r"\b(?:was|did)\b")
_FUTURE = pattern(r"\b(?:will(?! you)|gonna|going to)\b")
_TIME = pattern(r"\b(?:time|clock|hour|late|minute)\b")
_DATE = pattern(r"\b(?:date|day|month|year)\b")
_WORD = pattern(r"[\w']+|\|")
_BEFORE_A_PLACE = pattern(r"^(?:(?:over|out|down|there|in) )*in ")
_FOLLOW_UP = pattern(r"(?:and,? )?(?:(?:what|how) about )?")
_IN_A_PLACE = pattern(r"\b(?:in|to) (?=(\w+)(?: (\w+))?)")
_QUESTION = pattern(
    r"\b(?:what's|how|who|(?:what|which) .*\b(?:is|was|will|are|do)|what is|tell|give|know|"
    r"got the|have the|(?:am I|is|are|do you see|can you see) )"
)
_GOING_ON = pattern(
    r",? (?:and )?(?:the )?(?:time|date|day|month|year)\b|, (?:in|over|where|on|at|for)\b"
)
_PLAIN = pattern(r"what (?:time|day|date) (?:is it|will it be)\b")
_BREAK = pattern(r"[,.?!;] ")


def read(request: Request) -> Reading | None:
    if calls := _follow_up(request):
        return Reading(calls)
    if not words(blanked(request.text)):  # a mere "tomorrow" answers a question, and asks none
        return None
    if (request.earlier or request.later) and not _stands_alone(request):
        return None
    if request.probability("report") >= (POSSIBLE if _PLAIN.match(request.text) else LIKELY):
        subject = cast(Subject, request.likeliest("report"))
        if subject in _KNOWN:
            is_explained = _KNOWN[subject].issuperset(words(request.text))
            return Reading([Report(about=subject)]) if is_explained else None
        calls = _read_time_or_date(request.text, subject)
    calls = calls or _after_a_remark(request)
    return Reading(calls, explained=request.text) if calls else None


def _stands_alone(request: Request) -> bool:
    """Whether the clause is a whole question, unlike "What's the month" before "and day?"."""
    return bool(_QUESTION.search(request.text)) and not _GOING_ON.match(request.later)


def _read_time_or_date(text: str, likeliest: Subject) -> list[Report]:
    when, rest = _split_when(text)
    rest = _IDIOM.sub(lambda idiom: _kept_of(idiom[0]), rest)
    places, rest = _split_places(rest)
    if places is None or (not when and (_PAST.search(rest) or _FUTURE.search(rest))):
        return []
    if when and _PAST.search(rest) and not when.lower().endswith(("ago", "yesterday")):
        when = f"last {when}"  # or it would be taken for the next such day
    named: dict[Subject, re.Pattern[str]] = {"time": _TIME, "date": _DATE}
    subjects = [subject for subject, form in named.items() if form.search(rest)] or [likeliest]
    return [
        Report(about=subject, place=place, when=when)
        for place in places or (None,)
        for subject in subjects
    ]


def _kept_of(idiom: str) -> str:
    """Keep the word that gives an idiom's subject, such as "time" in "time of day"."""
    first = idiom.split()[0]
    return first if first.lower() in ("time", "day") else "|"


def _split_when(text: str) -> tuple[str | None, str]:
    """Return the words for another day or moment, if any, and the rest of the text."""
    text = _IS_A_WEEKDAY.sub("", text) if text.lower().startswith("is ") else text
    spans = [found.span() for found in _OTHER_DAY.finditer(text)]
    spans += [
        (it.start, it.end + len(ago[0] if (ago := _AGO.match(text, it.end)) else ""))
        for it in find_mentions(text)
        if not _TODAY.search(text, 0, it.end)
    ]
    if not spans:
        return None, text
    start, end = min(start for start, _ in spans), max(end for _, end in spans)
    rest = without(text, (start, end)).replace("| 's", "|")
    if _CHECKING.match(text) and not _OTHER_DAY.search(text) and "tomorrow" not in text.lower():
        return None, rest
    return text[start:end], rest


def _split_places(text: str) -> tuple[list[str] | None, str]:
    """Return the places and the rest of the text. The places are None if a word is unexplained."""
    unknown = [
        word
        for word in _WORD.finditer(text)
        if word[0] != "|" and word[0].lower() not in _CLOCK_WORDS
    ]
    if not unknown:
        return [], text
    start, end = unknown[0].start(), unknown[-1].end()
    end += len(" time") if text[end:].lower().startswith(" time") else 0
    named = _BEFORE_A_PLACE.sub("", text[start:end])
    is_led = named != text[start:end] or bool(re.search(r"\bon the $", text[:start]))
    places = [named] if zone_of(named) else [trim(it) for it in re.split(r",? and (?:in )?", named)]
    is_place = all(places) and (all(map(zone_of, places)) or (is_led and _may_be_a_name(named)))
    return (places if is_place else None), without(text, (start, end))


def _may_be_a_name(text: str) -> bool:
    named = set(words(text)) - {"the", "of", "and", "time", "my"}
    return not set(text) & set("|?!") and named.isdisjoint(_CLOCK_WORDS | {"where", "who"})


def _follow_up(request: Request) -> list[Report]:
    """Read a follow-up to a time or date, such as "And in Tokyo?" or "What about tomorrow?"."""
    opening = _FOLLOW_UP.match(request.verbatim)
    told = [it.call for it in request.state.last_results if it.call.tool == "report"]
    if not (opening and opening[0] and told) or request.previous:
        return []
    subject = cast(Subject, told[-1].arguments.get("about"))
    rest = request.verbatim[opening.end() :]
    if subject in _KNOWN or _TIME.search(rest) or _DATE.search(rest):
        return []
    return [it for it in _read_time_or_date(rest, subject) if it.place or it.when]


def _after_a_remark(request: Request) -> list[Report]:
    """Take the place from a leading remark: "Over in Nairobi, where Ana is, what time is it?"."""
    *remarks, question = _BREAK.split(request.text)
    names = (
        name
        for found in _IN_A_PLACE.finditer(" ".join(remarks))
        for name in (f"{found[1]} {found[2]}", found[1])
    )
    place = next(filter(zone_of, names), None)
    if not place or asks_for_more(request, "report"):
        return []
    scores = request.classify(question)
    subjects: list[Subject] = ["time", "date"]
    asked = next((it for it in subjects if scores[f"report.{it}"] >= LIKELY), None)
    if asked is None or find_mentions(" ".join(remarks)):
        return []
    calls = _read_time_or_date(re.sub(r"(?: over)? there\b", "", question), asked)
    return [it if it.place else it.model_copy(update={"place": place}) for it in calls]
