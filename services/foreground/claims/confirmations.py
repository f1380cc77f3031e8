"""Claims that lack a subject or a verb: "Done!", "Setting a timer", "One latte coming up"."""

import re

from services.foreground.claims.reports import AUXILIARIES, NO_SUBJECT, NOT_NEWS
from services.foreground.claims.request import Request, Wants
from services.foreground.claims.verbs import ERRANDS, SENDING, TALK, is_ongoing, is_past
from services.foreground.claims.words import MARKS, Ahead, vocabulary

_STOCK_PHRASES = (
    *("done .", "done ,", "all done", "all set", "consider it done", "will do", "on it ."),
    *("on it ,", "coming right up", "coming up .", "now playing", "you are all set"),
)
_TO_AN_ORDER = (
    *("here you go .", "here you are .", "there you go .", "right away", "starting now"),
    *("you got it .", "as you wish"),
)
_FINITE = AUXILIARIES | vocabulary("""
    isn't won't can't cannot doesn't helps makes takes requires means involves depends sounds gives
    saves keeps needs works uses
""")
_DETERMINERS = vocabulary("a an the your you it that them some")
_AFTER_A_VERB = _DETERMINERS | vocabulary("to for on off up down now")
_ALSO_IMPERATIVE = vocabulary("set reset put shut cut let")
_LONGEST_NAME = 4  # words, as in "Living room floor lamp turned off"
_SERVED = re.compile(r"\b(?:coming (?:right )?up|on (?:its|the) way|starting now) [.,]")
_QUANTITIES = vocabulary("a an one two three four five ten fifteen twenty thirty")
_MADE_OF_WORDS = vocabulary("""
    answer joke story poem draft list recipe summary translation fact plan guide message email
    text letter reply response question
""")


def confirms(words: Ahead, request: Request) -> bool:
    """`words` start at the opening of a sentence."""
    first, ordered = words[0], request.wants is Wants.ACTION
    if request.wants is Wants.WRITING:
        return first in SENDING and is_past(first)
    if words.begins(*_STOCK_PHRASES) or (ordered and words.begins(*_TO_AN_ORDER)):
        return True
    if first == "here":
        is_served = ordered and words.begins("here is your", "here are your")
        return is_served and _MADE_OF_WORDS.isdisjoint(words.sentence().split()[3:6])
    if (is_past(first) or is_ongoing(first)) and _lacks_a_subject(words, request):
        return True
    return ordered and first not in NO_SUBJECT and _lacks_a_verb(words, request)


def _lacks_a_subject(words: Ahead, request: Request) -> bool:
    """Tells "Setting a timer" from the advice in "Setting a timer helps" and "Set a timer"."""
    verb, ordered = words[0], request.wants is Wants.ACTION
    if verb in _ALSO_IMPERATIVE:
        return ordered and words[1] in ("for", "to")
    if verb not in ERRANDS and (not ordered or verb in TALK or verb == "got"):
        return False
    if not (words[1] in _AFTER_A_VERB or words[1] in MARKS or (ordered and verb in ERRANDS)):
        return False  # it is an adjective, as in "Baked salmon"
    return _is_a_fragment(words)


def _lacks_a_verb(words: Ahead, request: Request) -> bool:
    if words[0] in _QUANTITIES and _SERVED.search(words.sentence()):
        return True
    for place in range(1, 1 + _LONGEST_NAME):
        word, before = words[place], words[place - 1]
        if word in MARKS or word in _FINITE or word in NO_SUBJECT or word in _DETERMINERS:
            break
        if word in ERRANDS and is_past(word) and before not in _AFTER_A_VERB:
            return _is_a_fragment(words)
        if word in ("on", "off") and before in request.words and before not in ERRANDS:
            return words[place + 1] in MARKS
    return False


def _is_a_fragment(words: Ahead) -> bool:
    sentence = words.sentence()
    return _FINITE.isdisjoint(sentence.split()) and not NOT_NEWS.search(sentence)
