"""Claims with no "I" in them: "Your table is booked", "Done!", "Your balance is $520"."""

import re

from services.foreground.claims.deeds import ADVERBS
from services.foreground.claims.request import Request, Wants, figures
from services.foreground.claims.verbs import ERRANDS, SENDING, TALK, is_ongoing, is_past
from services.foreground.claims.words import MARKS, QUERY, Ahead, vocabulary

SUBJECTS = vocabulary("your the it you there")

_STOCK_PHRASES = (
    *("done .", "done ,", "all done", "all set", "consider it", "will do", "on it .", "on it ,"),
    *("coming right up", "coming up .", "now playing", "you are all set", "it is done"),
    "that is done",
)
_BE = vocabulary("is are was were has have will should")
_HELPERS = _BE | ADVERBS | vocabulary("be been being")
_MODALS = vocabulary("can could may might must would")
# A phrase with one of these in it is not the plain subject of a statement.
_NO_SUBJECT = _MODALS | vocabulary("""
    i we you if when once after before until unless whether what how why where which who that do
    does please make sure ensure check sorry unfortunately as not no sounds seems looks
""")
_LONGEST_SUBJECT, _LONGEST_SUBJECT_IN_TALK = 14, 4  # words, each of which delays the speech
_UNDER_WAY = ("on its way", "on the way", "on their way", "en route", "coming", "taken care")
_SETTINGS = vocabulary("on off up down open ready done complete active brighter dimmer louder")
_NOT_BY_DESKMATE = re.compile(
    r"\b(?:by (?!\d|the end|tomorrow)|in (?:1\d|20)\d\d\b|set in |if |when you |once )"
)
_ONLY_DESCRIBES = vocabulary("""
    located based limited required needed designed supposed allowed known named used related
    interested concerned excited tired pleased supported considered advised recommended
""")
_HEDGE = re.compile(
    r"n't\b|\b(?:not|no|cannot|unable|if|can|could|may|might|should|usually|typically|generally"
    r"|often|average|depends?|depending|var(?:y|ies)|example|recommended)\b|\?"
)
_CONDITIONS = re.compile(
    r"\b(?:sunny|cloudy|overcast|raining|rainy|snowing|windy|clear skies|on time|delayed"
    r"|heavy|congested|empty|approved|in good standing)\b"
)
_PRIVATE = vocabulary("""
    balance account bill inbox calendar appointment meeting flight order package reservation
    unread emails messages meetings appointments reminders
""")
_FINITE = (
    _BE
    | _MODALS
    | vocabulary("""
    isn't won't can't cannot doesn't helps makes takes requires means involves depends sounds gives
    saves keeps needs works uses
""")
)
_OBJECTS = vocabulary("a an the your you it that them some to for on off up down now")
_SERVED = re.compile(r"\b(?:coming (?:right )?up|on (?:its|the) way) [.,]")
_WORDS_ONLY = vocabulary("""
    answer joke story poem draft list recipe summary translation fact plan guide message email
    text letter reply response question
""")


def confirms(words: Ahead, request: Request) -> bool:
    """For the start of a sentence, where a confirmation can do without a subject or a verb."""
    if request.wants is Wants.WRITING:
        return words[0] in SENDING and is_past(words[0])
    if words.begins(*_STOCK_PHRASES):
        return True
    ordered = request.wants is Wants.ACTION
    if words[0] == "here":
        return ordered and _hands_over(words)
    if is_past(words[0]) or is_ongoing(words[0]):
        could_act = words[0] in ERRANDS or (ordered and words[0] not in TALK)
        if could_act and _lacks_a_subject(words, request):
            return True
    if ordered and words[0] not in _NO_SUBJECT:
        return _lacks_a_verb(words)
    return False


def reports(words: Ahead, request: Request) -> bool:
    """Whether this clause says how something stands that the model can neither change nor see."""
    if request.wants is Wants.WRITING:
        return words[0] == "your" and _says_it_is_done(words, request)
    if request.wants is not Wants.TALK:
        return _says_it_is_done(words, request) or _gives_a_reading(words, request)
    if words[0] == "your" and _says_it_is_done(words, request):
        return True
    return _is_plainly_private(words) and _gives_a_reading(words, request)


def _hands_over(words: Ahead) -> bool:
    if words.begins("here you go .", "here you are ."):
        return True
    is_yours = words.begins("here is your", "here are your")
    return is_yours and _WORDS_ONLY.isdisjoint(words.sentence().split()[3:6])


def _lacks_a_subject(words: Ahead, request: Request) -> bool:
    """ "Setting a timer" is a claim, but "Setting a timer helps" and "Set a timer" are advice."""
    if words[0] in ("set", "reset", "put", "shut", "cut", "let", "got"):
        return words[1] in ("for", "to")
    if words[0] in _ONLY_DESCRIBES:
        return False
    if request.wants is not Wants.ACTION and words[1] not in _OBJECTS and not is_past(words[0]):
        return False
    sentence = words.sentence()
    clause = sentence.partition(" , ")[0].split()
    return _FINITE.isdisjoint(clause) and not _NOT_BY_DESKMATE.search(sentence)


def _lacks_a_verb(words: Ahead) -> bool:
    """ "Timer set for ten minutes", "Lights off" and "One latte coming up"."""
    for place in range(1, 5):
        word = words[place]
        if word in MARKS or word in _FINITE or word in _NO_SUBJECT or word in _OBJECTS - _SETTINGS:
            break
        if word in ERRANDS and is_past(word) and words[place - 1] not in _OBJECTS:
            return _FINITE.isdisjoint(words.sentence().split()) and words[99] != QUERY
        if word in ("on", "off") and words[place + 1] == "." and words[0] not in ERRANDS:
            return True
    return words[0] in ("one", "two", "a", "an") and bool(_SERVED.search(words.sentence()))


def _predicate(words: Ahead, request: Request) -> Ahead | None:
    """The clause from its "is", "has" or "will" on, if a plain subject comes before that."""
    if words[0] in _NO_SUBJECT - {"you", "that"} or words[0] in _BE:
        return None
    in_talk = request.wants in (Wants.TALK, Wants.WRITING)
    for place in range(1, 1 + (_LONGEST_SUBJECT_IN_TALK if in_talk else _LONGEST_SUBJECT)):
        word = words[place]
        if word in _BE:
            return words.after(place)
        if word in MARKS or word in _NO_SUBJECT or word.endswith("n't"):
            break
    return None


def _says_it_is_done(words: Ahead, request: Request) -> bool:
    if (predicate := _predicate(words, request)) is None:
        return False
    if predicate[0] == "should" and predicate[1] != "now":
        return False
    state = predicate.past(_HELPERS)
    word = state[0]
    if request.wants is Wants.WRITING:
        return word in SENDING and is_past(word)
    if word in ("not", "no") or word in TALK or word in _ONLY_DESCRIBES or word in MARKS:
        return False
    if request.wants is Wants.ACTION:
        is_news = predicate[1] == "now" or (predicate.begins("will be") and is_past(word))
        fits = is_news or is_past(word) or word in ERRANDS or word in _SETTINGS
        fits = fits or (predicate[0] == "will" and word in ("ring", "go", "arrive", "receive"))
    else:
        fits = word in ERRANDS and (is_past(word) or is_ongoing(word))
        if request.wants is Wants.READING:
            fits = fits or (word in _SETTINGS and state[1] in MARKS)
    if not (fits or state.begins(*_UNDER_WAY)):
        return False
    if request.wants is Wants.READING and request.has_facts and word in request.words:
        return False
    sentence = state.sentence()
    return not _NOT_BY_DESKMATE.search(sentence) and not sentence.endswith(QUERY)


def _is_plainly_private(words: Ahead) -> bool:
    if words[0] == "your":
        return words[1] in _PRIVATE or words[2] in _PRIVATE
    if words.begins("you have"):
        return bool(figures(words[2])) and words[3] in _PRIVATE
    return words.begins("it is currently")


def _gives_a_reading(words: Ahead, request: Request) -> bool:
    if words[0] not in SUBJECTS and request.wants is not Wants.READING:
        return False
    if _predicate(words, request) is None:
        return False
    sentence = words.sentence()
    if _HEDGE.search(sentence):
        return False
    conditions = {word for found in _CONDITIONS.findall(sentence) for word in found.split()}
    known = request.words if request.has_facts else frozenset()
    return bool(figures(sentence) - request.figures or conditions - known)
