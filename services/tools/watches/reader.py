"""Reads a request for a watch. The classifier proposes a condition, and the words must agree."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from schemas.triggers import Condition
from services.text.patterns import QUOTED, fluent, pattern
from services.text.quotes import CONDITION
from services.tools.non_answers import is_non_answer
from services.tools.scope import asks_for_more
from services.tools.tool import Reading, Request, fill_in
from services.tools.watches.arguments import SetWatch
from services.tools.watches.phrases import split_phrase
from services.tools.watches.reactions import Reaction, split_reaction
from services.tools.watches.surrounding_words import (
    TODAY,
    asks_for_something,
    asks_only_to_be_told,
    is_an_order,
)
from services.tools.watches.visual_events import (
    VISUAL_EVENTS,
    Fit,
    about_anyone,
    condition_clause,
    fit,
    particular_person,
    topic,
)

SURE, DOUBTFUL = 0.6, 0.5  # by the classifier

# People are named in too many ways to list, so for them the cue is the form of the request.
CUE = pattern(
    rf"\b(?:{CONDITION}|should|case|watch|eyes?|monitor|guard|look(?:ing)? ?out|alert|warn|notif|"
    r"know|announc|greet|welcom|each|every|who|the (?:sec|minute|instant)|(?:some|any) ?(?:one|"
    r"body)|pe(?:rson|ople)|say|word|phrase|listen|hear|count)|"
    + "|".join(event.doing.pattern for event in VISUAL_EVENTS.values() if not event.of_others)
)
_REPEATING = pattern(
    r"\b(?:(?:every|each|any) ?time|whenever|always|keep\w*|from now on|each|"
    r"every(?:one|body)(?! else| has| is|'s)|"
    r"(?:anyone|anybody|people) (?:who|that|as)|as people|whoever|count|tally|visitors|"
    r"how many times|any (?:new |other )?(?:person|visitor|face))\b"
)
_ONCE = pattern(
    r"\b(?:(?:just|only) (?:the |this )?once|one time|(?:next|first) time|once only|next(?=\W*$))\b"
)
_ONGOING: tuple[Condition, ...] = ("slouch", "repetition")
_CALLED_OFF = pattern(
    r"^\W*(?:please |you can |can you |could you )*(?:stop|quit|cancel|no longer|never|don'?t|do "
    r"not|no need to|(?:turn|switch) off|disable) (?!let\b(?! me know)|me\b|talking\b)|"
    r".*\b(?:no longer (?:want|wish|need)|(?:turn|switch) (?:it|them|that) off)\b"
)
_UNNAMED_WORDS = pattern(r"\b(?:listen\w*|(?:key ?)?word|phrase|I say)\b")
_SAYING = pattern(r"\b(?:comes? (?:up|out)|said|spoken|of my mouth|slips? out)\b")
_EXERCISE_NOT_SEEN = pattern(
    r"\b(?:(?:push|press|sit|pull|chin|step)[ -]?ups?|crunch(?:es)?|curls?|(?:jumping )?jacks|"
    r"burpees?|lunges?|dips|deadlifts?|planks?|bench press\w*|(?:calf|leg) raises)\b"
)
_DURING = pattern(rf"\b{TODAY}\b")
# "...and bye when they leave" shares the verb of the clause before it.
_MORE_WORDS = pattern(rf"(?:{QUOTED}|hi|hello|(?:good)?bye) {CONDITION}\b")
_LISTEN = pattern(r"\b(?:listen\w*|watch|ear|catch)\b")
_OPENS_WITH_CONDITION = pattern(rf"(?:(?:and|or|also) )*(?:the )?{CONDITION}\b")
_ALTERNATIVE = pattern(rf" (?:or|and) (?:{CONDITION} )?")
_SUBJECT = pattern(r"(?:(?:my|the|an?) )?\S+")


def read(request: Request) -> Reading | None:
    previous = request.previous if isinstance(request.previous, SetWatch) else None
    if _is_only_a_condition(request):
        if previous is None:
            return None
        # "...and when someone leaves" shares the reaction of the clause before it.
        asked = replace(request, text=f"Tell me {request.text}")
        shared = {"say": previous.say, "respond": previous.respond}
    elif previous and previous.say and _MORE_WORDS.match(request.text):
        asked, shared = replace(request, text=f"Say {request.text}"), {}
    else:
        asked, shared = request, {}
    asked = _in_plain_words(asked)
    probability = asked.probability("watch")
    if probability < DOUBTFUL or _CALLED_OFF.match(request.text + request.later):
        return None
    watches, plainly = (
        _read_phrase_watch(asked)
        if asked.likeliest("watch") == "phrase"
        else _read_camera_watches(asked)
    )
    if not watches or (previous and _adds_nothing(watches[0], previous)):
        return None
    if not _is_a_request(asked.text, watches[0]) or _holds_another_request(asked, watches[0]):
        return None
    calls = [watch.model_copy(update=shared) for watch in watches]
    return Reading(calls, sure=plainly and probability >= SURE)


def answer(watch: SetWatch, field: str, reply: Request) -> SetWatch | None:
    """Read the phrase to listen for, given alone ("Mango") or in a sentence ("the word mango")."""
    phrase, _ = split_phrase(reply.verbatim)
    # A single word is taken as it is, because fillers such as "okay" are what people listen for.
    if not phrase and " " in reply.text and is_non_answer(reply.text):
        return None
    return fill_in(watch, field, replace(reply, text=phrase or reply.text or reply.verbatim))


def _in_plain_words(request: Request) -> Request:
    """Also let the classifier score "Tell me when <condition>", and use the better score.

    When the request is clearly an order, only its condition needs classifying.
    """
    classify = request.classify

    def classify_plainly(text: str) -> Mapping[str, float]:
        clause = condition_clause(text)
        if not (clause and is_an_order(_without_condition(text))):
            return classify(text)
        plain = f"Tell me when {_ALTERNATIVE.split(clause)[0]}"
        forms = dict.fromkeys((text, plain, about_anyone(plain)))
        return classify(max(forms, key=lambda it: replace(request, text=it).probability("watch")))

    return replace(request, classify=classify_plainly)


def _read_phrase_watch(request: Request) -> tuple[list[SetWatch], bool]:
    phrase, rest = split_phrase(request.verbatim)  # verbatim, for "when I say um"
    if phrase is None and not _UNNAMED_WORDS.search(request.text):
        return [], False
    reaction, rest = split_reaction(fluent(rest))
    is_whole = phrase is None or asks_only_to_be_told(_without_condition(rest), _SAYING)
    return [_watch("phrase", reaction, rest, phrase)], is_whole


def _read_camera_watches(request: Request) -> tuple[list[SetWatch], bool]:
    """Return a watch for each condition, as in "comes in or leaves", and whether they are sure."""
    clause = condition_clause(request.text) or ""
    first, *others = _ALTERNATIVE.split(clause)
    events = [_visual_event(request)]
    if others and (subject := _SUBJECT.match(first)):

        def event_of(words: str) -> tuple[Condition, Fit]:
            return _visual_event(replace(request, text=request.text.replace(clause, words)))

        if (leading := event_of(first))[1]:  # and not "when my wife or my son comes in"
            events = [leading]
            for other in others:
                readings = event_of(f"{subject[0]} {other}"), event_of(other)
                events.append(max(readings, key=lambda event: event[1]))
    conditions = dict.fromkeys(when for when, fits in events if fits)
    plainly = all(fits is Fit.SURELY for _, fits in events)
    reaction, rest = split_reaction(request.text)
    around = _without_condition(rest)
    is_whole = any(asks_only_to_be_told(around, topic(when)) for when in conditions)
    # An instruction such as "greet everyone" says how often, and words to say do not.
    how_often = request.text if reaction.respond else rest
    watches = [
        _watch(when, reaction, how_often).model_copy(
            update={"who": particular_person(when, how_often)}
        )
        for when in conditions
    ]
    return watches, plainly and is_whole


def _without_condition(text: str) -> str:
    clause = condition_clause(text)
    return text.replace(clause, "|", 1) if clause else text


def _visual_event(request: Request) -> tuple[Condition, Fit]:
    when = cast(Condition, request.likeliest("watch"))
    is_seen = when in VISUAL_EVENTS and request.probability("watch") >= DOUBTFUL
    return when, fit(when, request.text) if is_seen else Fit.NO


def _watch(when: Condition, reaction: Reaction, text: str, phrase: str | None = None) -> SetWatch:
    repeating = when in _ONGOING or _REPEATING.search(text)
    once = bool(_ONCE.search(text)) or not repeating
    exercise = _EXERCISE_NOT_SEEN.search(text) if when == "repetition" else None
    during = _DURING.search(text)
    return SetWatch(
        when=when,
        phrase=phrase,
        say=reaction.say,
        respond=reaction.respond,
        once=once,
        exercise=exercise[0] if exercise else None,
        during=during[0] if during else None,
    )


def _is_only_a_condition(request: Request) -> bool:
    text = request.verbatim if split_phrase(request.verbatim)[0] else request.text
    if not (opening := _OPENS_WITH_CONDITION.match(text)):
        return False
    phrase, rest = split_phrase(text)
    rest = rest[opening.end() :]
    rest = rest.removeprefix(" I ") if phrase else rest.replace(condition_clause(text) or "", "", 1)
    return not rest.strip(" ,.?!|")


def _is_a_request(text: str, watch: SetWatch) -> bool:
    rest = split_phrase(text)[1] if watch.phrase and not _LISTEN.search(text) else text
    return bool(watch.say or watch.respond or condition_clause(text)) or asks_for_something(rest)


def _adds_nothing(watch: SetWatch, previous: SetWatch) -> bool:
    phrases = {it.phrase.casefold() for it in (watch, previous) if it.phrase}
    return watch.when == previous.when and len(phrases) < 2


def _holds_another_request(request: Request, watch: SetWatch) -> bool:
    """Whether the text also asks for something else.

    The words to say or listen for are masked first, because they can look like any request. Only
    their part before an "and" is masked, since a second request may follow it.
    """
    if watch.respond and replace(request, text=watch.respond).probability("cannot") >= DOUBTFUL:
        return True  # the model would make up "a weather report"
    text = request.text
    for given in filter(None, (watch.phrase, watch.say, watch.respond)):
        text = text.replace(given.partition(" and ")[0], "that")
    return asks_for_more(request, "watch", "cannot.watch", text=text)
