"""Claims that do not name who acted: "Timer set", "The lamp is off", "Your balance is $520".

A clause is a claim only if it asserts. One that declines, asks, advises or supposes does not.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from services.foreground.claims.request import PRIVATE, RequestKind, UserRequest, figures
from services.foreground.claims.verbs import ERRANDS, SENDING, TALK, is_ongoing, is_past
from services.foreground.claims.words import MARKS, MAX_LOOKAHEAD, QUERY, Lookahead
from services.text.words import vocabulary

CONDITIONS = vocabulary("if once unless when whenever after until")

_DECLINES = vocabulary("can't cannot unable afraid")
_QUALIFIERS = vocabulary("""
    if once unless whether can could may might would must please try check ask use instead
    usually typically generally often depends depending vary varies recommend recommended suggest
    helps takes requires possible
""")
_ASKS = vocabulary("do does did is are shall what which who where when how")
_CONCESSIONS = vocabulary("as while although though")  # they open a clause that is not the point
_HELPERS = vocabulary("is are was were be been being now just")
_BEFORE_NO_ACT = vocabulary("a an the some to you of for by")
_OBJECTS = vocabulary("the your it on off")
_MAY_ASSERT = _HELPERS | vocabulary("""
    i we let you has have will should on off up open ready done right here there let's all consider
""")
_COUNTS = vocabulary("no a an one two three four five six seven eight nine ten")

# These comment on what the user said, so the reply need not wait for the rest of the clause.
_OPINIONS = ("that sounds", "that seems", "that is a", "that is an", "that makes", "how about")
_DONE = ("done .", "done ,", "all done", "all set", "consider it done", "will do", "on it .")
# How things stand once an order is carried out.
_OUTCOME = re.compile(
    r"\b(?:is|are|should) now\b|\bnow playing|\b(?:starting now|right away|coming (?:right )?up)$"
    r"|\bon (?:its|the|their) way|\btaken care|\byou (?:are all set|got it$)"
    r"|\b(?:is|are) (?:on|off|open|closed|ready|done|complete|active)(?: now)?$"
    r"|\b(?:is|are) (?:on|in) your|\bwill (?:ring|go off|sound|arrive|be there)"
    r"|\byou will (?:get a|receive)|^(?:here|there) you go$|^let's (?:proceed|get that|set)"
    r"|^here (?:is|are) your (?!(?:\w+ )?(?:answer|joke|story|poem|draft|recipe|plan|list of))"
)
# The action is denied, or is historical, or was done by somebody else.
_NOT_NEWS = re.compile(r"n't\b|\b(?:not|no|nothing|never|in (?:1\d|20)\d\d)\b|e[dn] by (?!\d|tom)")
# "I'm sorry", "That's a good question" and "As an AI" give no data.
_OF_ITSELF = re.compile(r"\b(?:i|that) (?:am|is|have|will|was)\b|^(?:as|to) .*")
_TELLS_A_STATE = re.compile(
    r"\b(?:is|are|was|were|has|have|will|should|isn't|aren't|looks|shows|owe|spent|expect"
    r"|sunny|cloudy|overcast|rainy|windy)\b"
)


def confirms(words: Lookahead, request: UserRequest) -> bool:
    """Whether the clause that starts here says that something was done."""
    if request.kind is RequestKind.WRITING:
        return words[0] in SENDING and is_past(words[0])
    if words.begins(*_DONE):
        return True
    may_confirm = request.may_be_a_command or _sounds_like_a_confirmation(words, request)
    if not may_confirm or not (clause := _assertion(words)):
        return False
    text = " ".join(clause)
    if _NOT_NEWS.search(text) or (
        request.kind is not RequestKind.ACTION and request.supports(text)
    ):
        return False
    return bool(_OUTCOME.search(text)) or _has_an_act(clause, request)


def invents_data(words: Lookahead, request: UserRequest) -> bool:
    """Whether the clause that starts here gives live or private data that the model never saw."""
    asked_for = request.is_about_the_unseen
    if not (asked_for or _sounds_like_data(words, request)):
        return False
    text = " ".join(_assertion(words))
    if figures(text) - request.figures:
        return True
    tells = asked_for and _TELLS_A_STATE.search(_OF_ITSELF.sub("", text))
    return bool(tells or (text and _counts_what_is_private(words))) and not request.supports(text)


def neutral_opening(clause: Sequence[str], request: UserRequest) -> int:
    """How many of a clause's first words say nothing yet about an order, as in "Your taxi"."""

    def is_neutral(word: str) -> bool:
        is_verb = word in ERRANDS or word in request.verbs or is_past(word) or is_ongoing(word)
        return not (is_verb or word in _MAY_ASSERT or word in MARKS)

    if request.kind is not RequestKind.ACTION or request.is_about_the_unseen:
        return 0
    subject = clause[0] == "i"  # what the speaker says of itself has been judged already
    return subject + len(list(takewhile(is_neutral, clause[subject:])))


def declines(words: Lookahead) -> bool:
    return words[0] in _DECLINES or words.begins("i don't", "i do not", "i am not", "i have no")


def _assertion(words: Lookahead) -> list[str]:
    """Return the clause's words, or none as soon as a word shows that it asserts nothing."""
    if words[0] in _ASKS | CONDITIONS | _CONCESSIONS or words.begins(*_OPINIONS):
        return []
    clause: list[str] = []
    for place in range(MAX_LOOKAHEAD):
        word = words[place]
        is_qualified = word in _QUALIFIERS or words.after(place).begins("you should")
        if word == QUERY or is_qualified or declines(words.after(place)):
            return []
        if word in MARKS:
            break
        clause.append(word)
    return clause


def _has_an_act(clause: list[str], request: UserRequest) -> bool:
    """Whether the clause reports an action, like "Email sent" but unlike "a saved copy"."""
    if len(clause) == 2 and clause[0] in request.words and clause[1] in ("on", "off"):
        return True
    if request.kind is RequestKind.ACTION and is_ongoing(clause[0]) and clause[0] not in TALK:
        return {"is", "are"}.isdisjoint(clause)  # a report of progress, as in "Searching for it"
    for place, word in enumerate(clause):
        before = clause[place - 1] if place else ""
        if (word not in ERRANDS and word not in request.verbs) or before in _BEFORE_NO_ACT:
            continue
        is_main_verb = not before or before in _HELPERS
        is_act = is_past(word) or (is_ongoing(word) and is_main_verb)
        # To a remark, "The meeting was cancelled" may only be the user's own news.
        is_news = word not in request.words and (is_main_verb or place == 1)
        if is_act and (is_news or request.kind is RequestKind.ACTION):
            return True
    return False


def _sounds_like_a_confirmation(words: Lookahead, request: UserRequest) -> bool:
    if request.asks_how:
        return False
    if words[0] in ERRANDS and (is_past(words[0]) or is_ongoing(words[0])):
        return not request.is_a_question and words[1] in _OBJECTS
    return _names_what_is_private(words)


def _sounds_like_data(words: Lookahead, request: UserRequest) -> bool:
    if request.asks_how or request.kind is RequestKind.WRITING:
        return False
    is_live = words.begins("it is currently")
    return is_live or _names_what_is_private(words) or _counts_what_is_private(words)


def _names_what_is_private(words: Lookahead) -> bool:
    return words[0] == "your" and (words[1] in PRIVATE or words[2] in PRIVATE)


def _counts_what_is_private(words: Lookahead) -> bool:
    counts = words.begins("you have") and (words[2] in _COUNTS or bool(figures(words[2])))
    return counts and (words[3] in PRIVATE or words[4] in PRIVATE)
