"""Recognises a request to search, and extracts its query.

A reading is sure only if the request opens its clause or follows a question, and either uses a
search verb or names the web. "Don't look it up" and "how do I look it up?" are not requests.
"""

import re

from services.text.patterns import pattern, trim
from services.text.sentences import split_sentences
from services.tools.non_answers import is_sentence
from services.tools.scope import has_further_command
from services.tools.search.phrases import AND_TELL_ME, REQUEST, THE_WEB, WHERE_TO_LOOK
from services.tools.search.queries import Search, bare_question, is_empty, is_private, is_question
from services.tools.tool import Reading, Request

LIKELY = 0.5  # by the classifier
POSSIBLE = 0.1

CUE = pattern(
    r"\b(?:(?:web|re)?search|look|googl|find|check|wiki|brows|dig|pull|verify|hunt|track down|"
    r"(?:web|internet|net)\b|(?:go|hop|jump|get|see|ask|try) online)"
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
_MAYBE_NO_ORDER = pattern(r"look up\W*$|\w+ing\b|are you able to search(?: the \w+| online)?\W*$")
_HELD_BACK = pattern(
    r"\b(?:without|don't|not|no|never)(?: \w+){0,3} (?:online|web|internet|search|send)|"
    r"\b(?:offline|from memory)\b"
)
# What follows is no query in "do a search, it may be new" and "look it up in a book".
_REMARK = pattern(r"(?-i:it|them|they)\b")
_LOOK_IT_UP = pattern(r"\b(?:it|that|this|them) up\b")

# "Look up" can also mean "raise your eyes": "look up and smile", "look up, there's a bird".
_LOOK_UP = pattern(r"look(?:ing)? ?up(?P<pause>,)?")
_UPWARDS = pattern(
    r"\W*(?:and|then|there|here|now|above|ahead|overhead|high|higher|towards?|quick(?:ly)?|"
    r"a (?:bit|little)|for a (?:sec|second|moment|minute))\b"
)
_INDIRECT_QUESTION = pattern(r"\b(?:if|wh\w+|how)\b")


def read(request: Request) -> Reading | None:
    *earlier, sentence = split_sentences(request.text)
    if _IDIOM.search(request.verbatim) or not (found := _find_request(sentence)):
        return None
    lead = " ".join((*earlier, sentence[: found.start()]))
    rest = f" {found['inside'] or sentence[found.end() :]}"
    own = trim(AND_TELL_ME.sub("", WHERE_TO_LOOK.sub("", rest)))
    if (explicit := _is_explicit(found, own, request)) is None:
        return None
    if not (reading := _with_query(found, lead, own, request)):
        return None
    query, sure = reading
    if not (THE_WEB.search(found[0]) or WHERE_TO_LOOK.search(rest)):
        is_foreign = is_about_own_data(request)
        if not (query or found["plain"]) or (is_foreign and is_private(query)):
            return None  # "can you check?", "look up my balance"
        if look_up := _LOOK_UP.match(sentence, found.start("verb")):
            if _UPWARDS.match(rest + request.later):
                return None
            is_remark = is_sentence(own) and not (
                is_question(own) or _INDIRECT_QUESTION.search(own)
            )
            sure = sure and not (is_remark or (look_up["pause"] and own))
        sure = sure and not (is_foreign or _ANOTHER_PLACE.search(sentence))
    in_doubt = _MAYBE_NO_ORDER.match(sentence, found.start()) or _HELD_BACK.search(
        request.earlier + request.text
    )
    return Reading([Search(query=query)], sure and explicit and not in_doubt)


def _find_request(sentence: str) -> re.Match[str] | None:
    if opening := REQUEST.match(sentence):
        return opening
    for found in REQUEST.finditer(sentence):
        lead = sentence[: found.start()]
        stands_apart = found["asking"] or lead.endswith(", ") or " " in found[0]
        if stands_apart and not _GOVERNS.search(lead):
            return found
    return None


def _with_query(
    found: re.Match[str], lead: str, own: str, request: Request
) -> tuple[str, bool] | None:
    """Return the query, and whether it accounts for all the other words of the request."""
    if is_empty(own):
        telling = [part for part in split_sentences(lead.strip()) if not is_empty(part)]
        if not telling:
            return "", is_empty(request.earlier)
        # What stands before "look it up" is sent unasked only if it is a question.
        return (question := bare_question(telling[-1])), is_question(question)
    if has_further_command(own) or _REMARK.match(own) or _LOOK_IT_UP.search(found[0]):
        return None
    if is_empty(lead):
        return own, True
    return (own, False) if request.probability("search") >= LIKELY else None


def _is_explicit(found: re.Match[str], query: str, request: Request) -> bool | None:
    """Return True if the words ask for a search, False if they may, and None if they do not."""
    probability = request.probability("search")
    if not found["asking"] and _ALSO_A_NOUN.fullmatch(found[0]) and not is_empty(query):
        if probability < POSSIBLE or (_STATEMENT.match(query) and not is_question(query)):
            return None
        return probability >= LIKELY
    if found["plain"] or THE_WEB.search(found[0]):
        return True
    if probability < LIKELY:
        return None
    return found["verb"].lower() == "research" or bool(WHERE_TO_LOOK.search(request.text))


def is_about_own_data(request: Request) -> bool:
    """Whether the request is about the user's accounts, messages or devices, not the web."""
    return request.probability("cannot") - request.probability("cannot.live") >= LIKELY
