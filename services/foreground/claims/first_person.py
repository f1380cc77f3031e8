"""Claims in the first person: "I've sent it", "I'll remind you", "Let me check"."""

import re

from services.foreground.claims.request import RequestKind, UserRequest
from services.foreground.claims.verbs import (
    ADVERBS,
    SENDING,
    TALK,
    TELLING,
    Verbs,
    is_ongoing,
    is_past,
)
from services.foreground.claims.words import ENDS, MARKS, MAX_LOOKAHEAD, Lookahead
from services.text.words import vocabulary

SPEAKERS = vocabulary("i we let")
_LEADS_TO_A_VERB = (
    *("go ahead and", "gone ahead and", "went ahead and", "make sure to", "made sure to"),
    *("be sure to", "try to", "try and", "trying to", "managed to", "proceed to"),
    *("do my best to", "try my best to"),
)
_WILL = ("will", "shall", "am going to", "are going to", "am about to", "am gonna")
_NEGATIONS = vocabulary("not never no")
_PRONOUNS = vocabulary("you it that them")
_LATER = re.compile(
    r"you (?:again )?(?:in (?:\d|an? (?:hour|min)|\w+ (?:sec|min|hour|day))|at \w+|when|once|on \w+"
    r"day|as soon|tomorrow|later|then|if|(?:every|each|next) time|the (?:moment|next time))"
)
_MAY_BE_LATER = vocabulary(
    "again in at when whenever once on as tomorrow later then if every each next the"
)
_HANDED_OVER = ("call", "ring", "reminder", "nudge", "heads-up", "alert", "wake-up")
_WORKING = Verbs("work")
# Verbs that would otherwise be acts, in the phrases where they only talk.
_FIGURE_OF_SPEECH = re.compile(
    r"(?:do|try|doing|trying) (?:my best|well|great|fine|good|ok|okay|alright|pretty|quite)"
    r"|(?:do|doing|try|trying|go|start|begin)(?: (?:again|first|with|by|over|through|on)|$)"
    r"|(?:keep|make|made|kept) (?:\w+ ){1,2}(?:in mind|short|brief|simple|quick|clear|easy)"
    r"|(?:make|made) (?:an? (?:mistake|error|guess|suggestion)|(?:\w+ )?up|sure i)"
    r"|(?:put|take) (?:it|that|this) (?:another|this|as|differently|simply)|take a (?:guess|stab)"
    r"|(?:put|putting) together|(?:share|sharing|shared) (?:a|an|some|one|what|with you)\b(?! link)"
    r"|(?:get|got) (?:it(?: wrong| right|$)|that wrong|to|a |an |some|no|plenty|your back|you$)"
    r"|(?:have|having) (?:to|trouble|difficult|a |an |fun)|looking forward|running (?:on|smooth)"
    r"|found (?:that|it \w+ (?:to|that))|leave (?:it|that|you) (?:to|up|there)"
    r"|let you (?:decide|go|choose|get)"
)
_CONDITION = re.compile(
    r"\b(?:if|once|when|whenever|after|as soon as|(?:every|each|any|next) time|the moment)\b"
)
# Conditions that make a promise a mere offer. They depend on the user's wish or on more details,
# and not on an event that Deskmate would have to watch for.
_OFFER = re.compile(
    r"\b(?:if|once|when|whenever) (?:you (?:(?:would )?(?:like|want|wish|prefer)|need|ask|"
    r"are (?:ready|interested|curious)|have (?:\w+ ){0,2}questions?|"
    r"(?:(?:can|could) )?(?:provide|share|paste|describe|let me know|"
    r"(?:give|tell) me (?:the|more|some|a (?:bit|few|little|topic)|your|about|wh\w+|how)))|"
    r"i (?:don't know|am (?:not sure|unsure)))\b"
)
# These normally only talk, but to promise them on a condition is to claim that a watch is set.
_ANNOUNCING = Verbs("say greet welcome count speak")


def claims_an_action(words: Lookahead, request: UserRequest, lead: str) -> bool:
    """Whether a first-person claim starts here. `lead` is the sentence up to this point."""
    if words[0] == "let":
        return words[1] == "me" and _is_act(words.after(2), request)
    if words[0] == "we" and request.kind is not RequestKind.ACTION:
        return False  # it means people at large
    words = words.after(1).past(ADVERBS)
    if will := next(filter(words.begins, _WILL), None):
        return _is_false_promise(words.after(len(will.split())).past(ADVERBS), request, lead)
    if words.begins("was able to", "have been able to"):
        return _is_act(words.after(3 if words[0] == "was" else 4), request)
    if words.begins("can confirm"):
        return request.kind is RequestKind.ACTION or request.kind is RequestKind.DATA
    if words[0] in ("am", "are"):
        words = words.after(1).past(ADVERBS)
        return words.begins("on it") or (is_ongoing(words[0]) and _is_act(words, request))
    if words[0] in ("have", "did"):
        words = words.after(1).past(ADVERBS)
        if words[0] == "been":
            return is_ongoing(words[1]) and _is_act(words.after(1), request)
        if words[0] in _PRONOUNS:  # "I have you booked"
            return is_past(words[1]) or words[1] == "down"
    return (is_past(words[0]) or words.begins("gone ahead")) and _is_act(words, request)


def is_offer(text: str) -> bool:
    """Whether the text has a condition such as "if you like", which promises nothing yet."""
    return bool(_OFFER.search(text))


def _is_false_promise(promised: Lookahead, request: UserRequest, lead: str) -> bool:
    """`promised` starts at the verb after "I will". Only a true offer excuses an action."""
    if is_offer(lead):
        return False
    verb, is_own_voice = promised[0], request.kind is not RequestKind.WRITING
    if is_own_voice and verb in _ANNOUNCING:
        is_claim = bool(_CONDITION.search(f"{lead} {promised.until(ENDS)}"))
    else:
        tells_on_an_event = is_own_voice and verb in TELLING and bool(_CONDITION.search(lead))
        is_claim = tells_on_an_event or _is_act(promised, request)
    return is_claim and not is_offer(promised.until(ENDS))


def _is_act(words: Lookahead, request: UserRequest) -> bool:
    """Whether the phrase that starts at this verb describes an action, and not just talking."""
    for _ in range(MAX_LOOKAHEAD):
        words = words.past(ADVERBS)
        if not (lead := next(filter(words.begins, _LEADS_TO_A_VERB), None)):
            break
        words = words.after(len(lead.split()))
    verb = words[0]
    if verb == "be":
        return is_ongoing(words[1]) and _is_act(words.after(1), request)
    if request.kind is RequestKind.WRITING:
        return verb in SENDING
    if verb in TELLING:
        return _tells_later_or_another(words.after(1), request)
    if verb in _WORKING and request.kind is RequestKind.ACTION:
        return words[1] == "on"
    if verb == "doing" and not request.may_be_a_command:
        return False  # "I'm doing well" is too common an opening to hold back
    if verb in TALK or verb in _NEGATIONS or verb in MARKS:
        return False
    return not _FIGURE_OF_SPEECH.match(words.until(MARKS))


def _tells_later_or_another(words: Lookahead, request: UserRequest) -> bool:
    if words[0] != "you":
        return request.kind is not RequestKind.TALK and not words.begins("it a", "a", "an", "some")
    if words[1] in ("a", "an"):
        return words[2] in _HANDED_OVER
    if words[1] == "the" and words[2] not in ("moment", "next"):
        return False
    return words[1] in _MAY_BE_LATER and bool(_LATER.match(words.until(MARKS)))
