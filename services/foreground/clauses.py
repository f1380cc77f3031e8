"""Where one request in a turn might end and the next begin. The readers decide where one does."""

from dataclasses import dataclass

from schemas.base import LONGEST_TEXT
from services.text.patterns import QUOTED, pattern, tidy
from services.text.sentences import SENTENCE_END
from services.text.times import find_mentions

MOST_CLAUSES = 8  # every run of clauses is read, so the work grows with their square

_BREAK = pattern(
    rf"{SENTENCE_END.pattern}|(?<=\b[ap]\.m\.) (?=(?-i:[A-Z]))|; |"
    r",? (?:and then|and also|and|then|but|plus) |, (?!(?:to|that|about|of|for|called|named)\b)"
)
_QUOTE = pattern(QUOTED)
_CONDITION = pattern(
    r"(?:^|[.?!] |\band )(?:\w+,? )?(?:when|whenever|if|once|(?:every|each|any|next) ?time|"
    r"as soon as|the moment|in case)\b[^,.?!]*$"
)
_OPENING = pattern(
    r"^(?:(?:(?:hang|hold) on(?: a (?:sec|second|minute|moment))?|wait(?: a (?:sec|second|minute))?"
    r"(?=,)|one sec(?:ond)?(?=,)|hey|hi|hello|ok|okay|alright|all right|right(?=,)|oh|oops|whoops|"
    r"well|so|now|and|also|then|actually|sorry|great|thanks|thank you|good(?=,)|cool|yeah|yes|"
    r"no,? wait|no(?=,)|by the way|just so you know(?: for next time)?|anyway|"
    r"in the meantime|deskmate|computer(?=,)|"
    r"alexa|siri|olly|(?<=ok )google|(?<=hey )google)\b[ ,.!]*)+"
)


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    joint: str  # what lies between it and the clause before


def split(text: str) -> list[Clause]:
    """A turn with too many clauses, such as a dictated list, is only split into sentences."""
    clauses = _split(text)
    if len(clauses) <= MOST_CLAUSES:
        return clauses
    sentences = clauses[:1]
    for clause in clauses[1:]:
        if clause.joint.strip():
            sentences[-1] = Clause(sentences[-1].start, clause.end, sentences[-1].joint)
        else:
            sentences.append(clause)
    return sentences


def is_long(turn: str) -> bool:
    """Too long to be read whole, and so long that it may have been pasted."""
    return len(text := tidy(turn)) > LONGEST_TEXT or len(split(text)) > MOST_CLAUSES


def without_opening(text: str) -> str:
    """ "Okay, so pause it" is "pause it". A mere "okay" is all that there is, and stays."""
    return _OPENING.sub("", text) or text


def is_opening(text: str) -> bool:
    return bool(_OPENING.fullmatch(f"{text},"))


def _split(text: str) -> list[Clause]:
    unbroken = [(it.start, it.end) for it in find_mentions(text)]
    unbroken += [quote.span() for quote in _QUOTE.finditer(text)]
    clauses, start, joint = [], 0, ""
    for found in _BREAK.finditer(text):
        within = any(first <= found.start() and found.end() < last for first, last in unbroken)
        # "When I raise my hand, tell me the time" asks for nothing now.
        conditional = "and" not in found[0] and _CONDITION.search(text, 0, found.start())
        if not (within or conditional or is_opening(text[start : found.start()])):
            clauses.append(Clause(start, found.start(), joint))
            start, joint = found.end(), found[0]
    return [*clauses, Clause(start, len(text), joint)]
