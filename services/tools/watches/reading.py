"""Reads a request for a watch. The classifier proposes a condition, and the words must agree."""

from dataclasses import replace
from typing import cast

from schemas.triggers import Condition
from services.text.patterns import pattern
from services.text.quotes import CONDITION
from services.tools.scope import asks_for_more
from services.tools.tool import Reading, Request, fill_in
from services.tools.watches.arguments import SetWatch
from services.tools.watches.phrases import split_phrase
from services.tools.watches.reactions import reaction
from services.tools.watches.sights import SIGHTS, Fit, awaited, fit

SURE, DOUBTFUL = 0.65, 0.5  # by the classifier

# People are named in too many ways to list, so for them the cue is the form of the request.
CUE = pattern(
    rf"\b(?:{CONDITION}|should|case|watch|eyes?|monitor|guard|look(?:ing)? ?out|alert|warn|notif|"
    r"know|announc|greet|welcom|each|every|who|the (?:sec|minute|instant)|(?:some|any) ?(?:one|"
    r"body)|pe(?:rson|ople)|say|word|phrase|listen|hear|count)|"
    + "|".join(sight.doing.pattern for sight in SIGHTS.values() if not sight.of_others)
)
_REPEATING = pattern(
    r"\b(?:(?:every|each|any) ?time|whenever|always|keep\w*|from now on|every(?:one|body)|each|"
    r"(?:anyone|anybody|people) (?:who|that|as)|whoever|count|tally|visitors|how many times)\b"
)
_ONCE = pattern(r"\b(?:(?:just|only) (?:the |this )?once|one time|(?:next|first) time|once only)\b")
_ONGOING: tuple[Condition, ...] = ("slouch", "repetition")
_CALLED_OFF = pattern(
    r"^\W*(?:please |you can |can you |could you )*(?:stop|quit|cancel|no longer|never|don'?t|do "
    r"not|no need to) (?!let me (?!know)|me\b|talking\b)"
)
_UNNAMED_WORDS = pattern(r"\b(?:listen\w*|(?:key ?)?word|phrase|I say)\b")
_OPENS_WITH_CONDITION = pattern(rf"(?:(?:and|or|also) )*(?:the )?{CONDITION}\b")
_ALTERNATIVE = pattern(rf" (?:or|and) (?:{CONDITION} )?")
_SUBJECT = pattern(r"(?:(?:my|the|an?) )?\S+")


def read(request: Request) -> Reading | None:
    previous = request.previous if isinstance(request.previous, SetWatch) else None
    if _is_only_a_condition(request.text):
        if previous is None:
            return None
        # "...and when someone leaves" shares the reaction of the clause before it.
        asked = replace(request, text=f"Tell me {request.text}")
        shared = {"say": previous.say, "respond": previous.respond}
    else:
        asked, shared = request, {}
    probability = asked.probability("watch")
    if probability < DOUBTFUL or _CALLED_OFF.match(request.text):
        return None
    watches, plainly = _listening(asked) if asked.likeliest("watch") == "phrase" else _seeing(asked)
    if not watches or (previous and _adds_nothing(watches[0], previous)):
        return None
    if _holds_another_request(asked, watches[0]):
        return None
    calls = [watch.model_copy(update=shared) for watch in watches]
    return Reading(calls, sure=plainly and probability >= SURE)


def answer(watch: SetWatch, field: str, reply: Request) -> SetWatch | None:
    """The words may come alone ("Mango") or in a sentence ("the word mango")."""
    phrase, _ = split_phrase(reply.verbatim)
    return fill_in(watch, field, replace(reply, text=phrase or reply.text or reply.verbatim))


def _listening(request: Request) -> tuple[list[SetWatch], bool]:
    phrase, rest = split_phrase(request.verbatim)  # verbatim, for "when I say um"
    if phrase is None and not _UNNAMED_WORDS.search(request.text):
        return [], False
    return [_watch("phrase", rest, phrase)], True


def _seeing(request: Request) -> tuple[list[SetWatch], bool]:
    """One watch for each sight in "when someone comes in or leaves"."""
    clause = awaited(request.text) or ""
    first, *others = _ALTERNATIVE.split(clause)
    sights = [_sight(request)]
    if others and (subject := _SUBJECT.match(first)):

        def sight_of(words: str) -> tuple[Condition, Fit]:
            return _sight(replace(request, text=request.text.replace(clause, words)))

        if (leading := sight_of(first))[1]:  # and not "when my wife or my son comes in"
            sights = [leading]
            for other in others:
                readings = sight_of(f"{subject[0]} {other}"), sight_of(other)
                sights.append(max(readings, key=lambda sight: sight[1]))
    conditions = dict.fromkeys(when for when, fits in sights if fits)
    plainly = all(fits is Fit.SURELY for _, fits in sights)
    return [_watch(when, request.text) for when in conditions], plainly


def _sight(request: Request) -> tuple[Condition, Fit]:
    when = cast(Condition, request.likeliest("watch"))
    is_seen = when in SIGHTS and request.probability("watch") >= DOUBTFUL
    return when, fit(when, request.text) if is_seen else Fit.NO


def _watch(when: Condition, text: str, phrase: str | None = None) -> SetWatch:
    say, respond = reaction(text)
    repeating = when in _ONGOING or _REPEATING.search(text)
    once = bool(_ONCE.search(text)) or not repeating
    return SetWatch(when=when, phrase=phrase, say=say, respond=respond, once=once)


def _is_only_a_condition(text: str) -> bool:
    if not (opening := _OPENS_WITH_CONDITION.match(text)):
        return False
    phrase, rest = split_phrase(text)
    rest = rest[opening.end() :]
    rest = rest.removeprefix(" I ") if phrase else rest.replace(awaited(text) or "", "", 1)
    return not rest.strip(" ,.?!|")


def _adds_nothing(watch: SetWatch, previous: SetWatch) -> bool:
    phrases = {it.phrase.casefold() for it in (watch, previous) if it.phrase}
    return watch.when == previous.when and len(phrases) < 2


def _holds_another_request(request: Request, watch: SetWatch) -> bool:
    """Words that are to be said or listened for may read like any request."""
    text = request.text
    for given in filter(None, (watch.phrase, watch.say, watch.respond)):
        text = text.replace(given, "that")
    return asks_for_more(request, "watch", "cannot.watch", text=text)
