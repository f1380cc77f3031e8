"""Tells a request to search from talk of searching, and finds its query.

The request has to open its sentence or follow a question, so "don't look it up" and "how do I
look it up?" are none. The classifier can only add doubt: it never makes a reading sure.
"""

import re

from services.text.patterns import SENTENCE_END, pattern, trim
from services.tools.scope import goes_on_to_an_order
from services.tools.search.phrases import AND_TELL_ME, REQUEST, THE_WEB, WHERE_TO_LOOK
from services.tools.search.queries import Search, is_empty, is_private, is_question
from services.tools.tool import Reading, Request

LIKELY = 0.5  # by the classifier
POSSIBLE = 0.1

CUE = pattern(
    r"\b(?:(?:web|re)?search|look|googl|find|web|internet|online|check|wiki|brows|dig|pull|net\b)"
)

# Alone, these may open a statement too: "Google is huge", "Searching is hard".
_ALSO_A_NOUN = pattern(r"(?:\w+ )?(?:search|google|research|\w+ing)(?: up| on)?")
_STATEMENT = pattern(r"(?:\w+ )?(?:is|are|was|were|has|have|shows?|says?|said)\b|me\b")
# With one of these before it, the verb is no order: "how do I look it up", "don't search".
_GOVERNS = pattern(
    r"\b(?:I|we|you|he|she|they|to|an?|the|my|\w+'ll)\W*$|"
    r"\b(?:not|never|dont|\w+n't|without|stop|no need)\b(?: \w+){0,3} $"
)
_IDIOM = pattern(r"\b(?:(?:ok|okay|hey|hi) google|search me(?! [a-z]))\b")
_ANOTHER_PLACE = pattern(r"\bsearch (?:(?:in|through) |(?:the|this|that|your) (?:\w+ ){1,2}for )")
_UPWARDS = pattern(r"look up\W*")


def read(request: Request) -> Reading | None:
    if _IDIOM.search(request.verbatim):
        return None
    *earlier, sentence = SENTENCE_END.split(request.text)
    if not (found := _find_request(sentence)):
        return None
    lead = " ".join((*earlier, sentence[: found.start()]))
    rest = f" {found['inside'] or sentence[found.end() :]}"
    own = trim(AND_TELL_ME.sub("", WHERE_TO_LOOK.sub("", rest)))
    if is_empty(own):
        query = "" if is_empty(lead) else _question_in(lead)
        # What stands before "look it up" is sent unasked only if it is a question.
        sure = is_question(query) if query else is_empty(request.earlier)
    elif not is_empty(lead) or goes_on_to_an_order(own):
        return None
    else:
        query, sure = own, True
    if (explicit := _is_explicit(found, own, request)) is None:
        return None
    if not THE_WEB.search(found[0]) and not WHERE_TO_LOOK.search(rest):
        if seems_out_of_reach(request):
            return None if is_private(query) else Reading([Search(query=query)], sure=False)
        sure = sure and not (_ANOTHER_PLACE.search(sentence) or _UPWARDS.fullmatch(sentence))
    return Reading([Search(query=query)], sure and explicit)


def _find_request(sentence: str) -> re.Match[str] | None:
    """One that opens the sentence, or else one that ends it and has no query of its own."""
    if opening := REQUEST.match(sentence):
        return opening
    for found in REQUEST.finditer(sentence):
        lead = sentence[: found.start()]
        if is_empty(sentence[found.end() :]) and not found["inside"] and not _GOVERNS.search(lead):
            stands_apart = found["asking"] or lead.endswith(", ") or " " in found[0]
            return found if stands_apart else None
    return None


def _question_in(lead: str) -> str:
    """The last sentence that says anything: in "Who won? I'm not sure.", the first."""
    telling = [part for part in SENTENCE_END.split(lead.strip()) if not is_empty(part)]
    return trim(telling[-1]) if telling else ""


def _is_explicit(found: re.Match[str], query: str, request: Request) -> bool | None:
    """False if the words may ask for a search, and None if they do not."""
    probability = request.probability("search")
    if not found["asking"] and _ALSO_A_NOUN.fullmatch(found[0]) and not is_empty(query):
        if probability < POSSIBLE or (_STATEMENT.match(query) and not is_question(query)):
            return None
        return probability >= LIKELY and not found["verb"].endswith("ing")
    if found["plain"] or THE_WEB.search(found[0]):
        return True
    if probability < LIKELY:
        return None
    return found["verb"].lower() == "research" or bool(WHERE_TO_LOOK.search(request.text))


def seems_out_of_reach(request: Request) -> bool:
    """Whether it is about the user's accounts, messages or devices, which the web cannot tell."""
    return request.probability("cannot") - request.probability("cannot.live") >= LIKELY
