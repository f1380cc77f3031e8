"""Tells a request to search from talk of searching, and finds its query.

The request has to open its sentence or follow a question, so "don't look it up" and "how do I
look it up?" are none.
"""

import re

from services.text.patterns import SENTENCE_END, pattern, trim
from services.tools.search.queries import Search, is_empty, is_private, is_question, may_be_private
from services.tools.tool import Reading, Request

LIKELY = 0.5  # by the classifier
POSSIBLE = 0.1

CUE = pattern(
    r"\b(?:search|look|googl|find|web|internet|online|check|research|wiki|brows|dig|pull|net\b)"
)

_WEB = r"(?:the )?(?:web|internet|net|google|wikipedia)\b"
_ONLINE = rf"(?:online\b|(?:on|from|via|in|using|through) {_WEB})"
_THAT = r"(?:it|that|this|them|those|these)(?: one)?"
_ASKING = (
    r"(?:(?:(?:can|could|would|will) you(?: mind)?|I(?:'d| would)? (?:want|need|like) you to|"
    r"(?:any chance|I(?:'d| would) (?:love|like) it if|I wonder if) you could|why don't you|"
    r"do me a favou?r|let's|please|kindly|just|quickly|maybe|go ahead|go|try|and|so|now|hey|ok|"
    r"okay|yes|yeah|deskmate|also|actually|then|well|oh)[ ,]+)*"
)
# These ask for a search in so many words.
_PLAIN = (
    r"(?:do|run|have|perform|make) an? (?:\w+ ){0,2}?(?:search|look ?up|google)|"
    rf"look(?:ing)? ?(?:{_THAT} )?up(?! (?:at|to|from)\b)|look (?P<inside>.+?) up(?=\W*$| for me)|"
    r"(?:(?:web|google) )?search(?:ing)?(?: up| around)?|googl(?:e|ing)|"
    rf"run {_THAT} through a search engine"
)
# These do only if the web is named: "check the oven" is none.
_LOOSE = (
    r"(?:do|have|take) (?:an?|some) (?:\w+ ){0,2}?(?:look|research|digging)|"
    rf"(?:hop|jump|get|go) (?:online|(?:on|to) {_WEB}) (?:and|to) "
    rf"(?:find(?: out| me)?|see|check|get(?: me)?)|use {_WEB} to (?:find(?: out)?|see|check|get)|"
    rf"(?:see |find out )?what (?:does )?{_WEB} (?:says?|has)|see if {_WEB} knows|"
    rf"(?:ask|browse|scour|consult)(?= {_WEB}| {_ONLINE})|look(?= on| into| for|\W*$)|"
    r"research|fact.check|(?:pull|dig) up|dig around|find(?: out| me)?|check|see(?= if| wh)"
)
_REQUEST = pattern(
    rf"\b(?P<asking>{_ASKING})(?P<verb>(?P<plain>{_PLAIN})|{_LOOSE})(?: {_ONLINE}| {_WEB})?"
    r"(?: for me| real quick)?(?: (?:and|to) (?:find out|find|see|check|tell me))?"
    r"(?: (?:for|about|on|into))?(?![\w'-])[,:]?"
)
_NAMES_THE_WEB = pattern(rf"\b(?:online|{_WEB})")
_ASIDE = pattern(rf" {_ONLINE}|,? and (?:tell me|let me know)(?: what you find)?\W*$")
# Alone, these may open a statement too: "Google is huge", "Searching is hard".
_ALSO_A_NOUN = pattern(r"(?:\w+ )?(?:search|google|research|\w+ing)(?: up| on)?")
_STATEMENT = pattern(r"(?:\w+ )?(?:is|are|was|were|has|have|shows?|says?|said)\b|me\b")
# With one of these before it, the verb is no order: "how do I look it up", "don't search".
_GOVERNS = pattern(r"\b(?:I|we|you|he|she|they|to|not|never|dont|\w+n't|\w+'ll|an?|the|my)\W*$")
_OTHER_ASSISTANT = pattern(r"\b(?:ok|okay|hey|hi) google\b")
_SECOND_ORDER = pattern(
    r"(?:,|\band|\bthen) (?:then|please|don't|(?:add|call|chart|email|play|plot|put|remind|send|"
    r"set|show|text|turn) (?:me|it|them|that|those|the|my|an?|on|off))\b"
)


def read(request: Request) -> Reading | None:
    if _OTHER_ASSISTANT.search(request.verbatim):
        return None
    *earlier, sentence = SENTENCE_END.split(request.text)
    if not (found := _find_request(sentence)):
        return None
    lead = " ".join((*earlier, sentence[: found.start()]))
    own = trim(_ASIDE.sub("", f" {found['inside'] or sentence[found.end() :]}"))
    if is_empty(own):
        query = "" if is_empty(lead) else _question_in(lead)
        # What stands before "look it up" is sent only if it is a question about the world.
        sure = (is_question(query) and not is_private(query)) if query else not request.previous
    elif (
        not is_empty(lead)
        or _SECOND_ORDER.search(own)
        or (is_private(own) and not (found["plain"] and _NAMES_THE_WEB.search(found[0])))
    ):
        return None
    else:
        query, sure = own, True
    explicit = _is_explicit(found, own, request)
    if explicit is None:
        return None
    return Reading([Search(query=query)], sure and explicit and not may_be_private(query))


def _find_request(sentence: str) -> re.Match[str] | None:
    """One that opens the sentence, or else one that ends it and has no query of its own."""
    if opening := _REQUEST.match(sentence):
        return opening
    for found in _REQUEST.finditer(sentence):
        lead = sentence[: found.start()]
        if is_empty(sentence[found.end() :]) and not found["inside"] and not _GOVERNS.search(lead):
            stands_apart = found["asking"] or lead.endswith(", ") or " " in found[0]
            return found if stands_apart else None
    return None


def _question_in(lead: str) -> str:
    """The last sentence that says anything: in "Who won? I'm not sure.", the first."""
    return trim([part for part in SENTENCE_END.split(lead.strip()) if not is_empty(part)][-1])


def _is_explicit(found: re.Match[str], query: str, request: Request) -> bool | None:
    """False if the words may ask for a search, and None if they do not."""
    if not found["asking"] and _ALSO_A_NOUN.fullmatch(found[0]) and not is_empty(query):
        if _STATEMENT.match(query) and not is_question(query):
            return None
        probability = request.probability("search")
        is_an_order = not found["verb"].endswith("ing")
        return None if probability < POSSIBLE else is_an_order and probability >= LIKELY
    if found["plain"] or _NAMES_THE_WEB.search(found[0]):
        return True
    if request.probability("search") < LIKELY:
        return None
    return found["verb"].lower() == "research" or bool(_ASIDE.search(request.text))
