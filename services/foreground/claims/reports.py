"""Claims about how things stand: "Your table is booked", "Your balance is $520"."""

import re

from services.foreground.claims.request import PRIVATE, Request, Wants, figures
from services.foreground.claims.verbs import ADVERBS, ERRANDS, SENDING, TALK, is_ongoing, is_past
from services.foreground.claims.words import MARKS, Ahead, vocabulary

SUBJECTS = vocabulary("your the it you there")
_BE = vocabulary("is are was were has have will")
AUXILIARIES = _BE | vocabulary("can could may might must should would")
# A phrase with one of these in it is not the plain subject of a statement.
NO_SUBJECT = AUXILIARIES | vocabulary("""
    i we you if when once after before until unless whether what how why where which who that do
    does please make sure ensure check sorry unfortunately as not no sounds seems looks
""")
# Somebody else did it, or it is history, a condition or a question.
NOT_NEWS = re.compile(r"\b(?:by (?!\d|the end|tomorrow)|in (?:1\d|20)\d\d\b|if |when you )|\?")

_HELPERS = _BE | ADVERBS | vocabulary("should be been being")
_LONGEST_SUBJECT, _LONGEST_SUBJECT_IN_TALK = 14, 4  # words, each of which delays the speech
_UNDER_WAY = ("on its way", "on the way", "on their way", "en route", "taken care")
_SOON = ("will ring", "will go off", "will sound", "will arrive", "will be there")
_SOON_YOURS = ("you will get a", "you will receive")
_SETTINGS = vocabulary("on off open closed ready done complete active brighter dimmer louder")
_ONLY_DESCRIBES = vocabulary("""
    located based limited required needed designed supposed allowed known interested concerned
    excited tired pleased
""")
_HEDGE = re.compile(
    r"n't\b|\b(?:not|cannot|unable|if|can|could|may|might|should|usually|typically|generally"
    r"|often|average|depends?|depending|var(?:y|ies)|example|recommended)\b|\?"
)
_CONDITIONS = vocabulary("""
    sunny cloudy overcast raining rainy snowing windy delayed heavy congested empty approved
""")
_COUNTS = vocabulary("no a an one two three four five six seven eight nine ten")


def reports(words: Ahead, request: Request) -> bool:
    """Whether this clause says how something stands that the model can neither change nor see."""
    in_talk = request.wants in (Wants.TALK, Wants.WRITING)
    if in_talk and (request.asks_how or words[0] not in ("your", "you", "it")):
        return False
    if (not in_talk or words[0] == "your") and _says_it_is_done(words, request):
        return True
    if request.wants is Wants.WRITING:
        return False
    may_be_a_reading = request.is_about_the_unseen or _is_plainly_private(words)
    return may_be_a_reading and _gives_a_reading(words, request)


def _verb_place(words: Ahead, request: Request) -> int | None:
    """Where the "is", "has" or "will" comes, if a plain subject comes before it."""
    if words[0] in NO_SUBJECT and words[0] not in ("you", "that"):
        return None
    in_talk = request.wants in (Wants.TALK, Wants.WRITING)
    for place in range(1, 2 + (_LONGEST_SUBJECT_IN_TALK if in_talk else _LONGEST_SUBJECT)):
        word = words[place]
        if word in _BE or (word == "should" and words[place + 1] == "now"):
            return place
        if word in MARKS or word in NO_SUBJECT or word.endswith("n't"):
            break
    return None


def _says_it_is_done(words: Ahead, request: Request) -> bool:
    if (place := _verb_place(words, request)) is None:
        return False
    predicate = words.after(place)
    if request.wants is Wants.ACTION and (words.begins(*_SOON_YOURS) or predicate.begins(*_SOON)):
        return not NOT_NEWS.search(words.sentence())
    return _is_an_outcome(predicate, request) and not NOT_NEWS.search(predicate.sentence())


def _is_an_outcome(predicate: Ahead, request: Request) -> bool:
    helpers, state = set(predicate.run_of(_HELPERS)), predicate.past(_HELPERS)
    word, has_changed = state[0], not helpers.isdisjoint(("been", "being", "now"))
    if request.wants is Wants.WRITING:
        return has_changed and word in SENDING
    if word in ("not", "no") or word in TALK or word in _ONLY_DESCRIBES:
        return False
    if request.has_facts and request.wants is not Wants.ACTION and not has_changed:
        return False  # it is retelling what the user once said
    if state.begins(*_UNDER_WAY):
        return True
    if request.wants is Wants.ACTION and ("now" in helpers or (has_changed and is_past(word))):
        return True
    if word in ERRANDS and (is_past(word) or is_ongoing(word)):
        is_passive = not helpers <= ADVERBS | {"has", "have"}  # unlike "Your work has paid off"
        return (is_passive or request.wants is not Wants.TALK) and not state.begins("set in")
    if request.wants is Wants.TALK:
        return False
    return state.begins("on your") or (word in _SETTINGS and state[1] in MARKS | {"now", "and"})


def _is_plainly_private(words: Ahead) -> bool:
    if words[0] == "your":
        return words[1] in PRIVATE or words[2] in PRIVATE
    return words.begins("it is currently") or _counts_what_is_private(words)


def _counts_what_is_private(words: Ahead) -> bool:
    if not words.begins("you have") or not (words[2] in _COUNTS or figures(words[2])):
        return False
    return words[3] in PRIVATE or words[4] in PRIVATE


def _gives_a_reading(words: Ahead, request: Request) -> bool:
    if _verb_place(words, request) is None or _HEDGE.search(sentence := words.sentence()):
        return False
    if figures(sentence) - request.figures:
        return True
    conditions = _CONDITIONS.intersection(sentence.split())
    if request.has_facts:
        return bool(conditions - request.words)
    return bool(conditions) or (request.is_about_the_unseen and _counts_what_is_private(words))
