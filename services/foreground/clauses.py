"""Splits a turn wherever one request might end. The tools' readers decide where one does."""

from dataclasses import dataclass

from schemas.base import MAX_TEXT_LENGTH
from services.text.patterns import QUOTED, pattern, tidy
from services.text.sentences import SENTENCE_END
from services.text.times import find_mentions

MAX_CLAUSES = 8  # every run of clauses is read, so the work grows with their square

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
    separator: str  # what lies between it and the clause before


def split(text: str) -> list[Clause]:
    """Splits into clauses. A turn with too many, such as a dictated list, splits by sentence."""
    clauses = _split(text)
    if len(clauses) <= MAX_CLAUSES:
        return clauses
    sentences = clauses[:1]
    for clause in clauses[1:]:
        if clause.separator.strip():
            sentences[-1] = Clause(sentences[-1].start, clause.end, sentences[-1].separator)
        else:
            sentences.append(clause)
    return sentences


def is_long(turn: str) -> bool:
    """Whether the turn is too long to parse whole, which suggests that it was pasted."""
    return len(text := tidy(turn)) > MAX_TEXT_LENGTH or len(split(text)) > MAX_CLAUSES


def without_opening(text: str) -> str:
    """Strips an opening such as "okay, so", unless the text has nothing else."""
    return _OPENING.sub("", text) or text


def is_opening(text: str) -> bool:
    return bool(_OPENING.fullmatch(f"{text},"))


def _split(text: str) -> list[Clause]:
    protected_spans = [(it.start, it.end) for it in find_mentions(text)]
    protected_spans += [quote.span() for quote in _QUOTE.finditer(text)]
    clauses, start, separator = [], 0, ""
    for found in _BREAK.finditer(text):
        within = any(
            first <= found.start() and found.end() < last for first, last in protected_spans
        )
        # "When I raise my hand, tell me the time" asks for nothing now.
        conditional = "and" not in found[0] and _CONDITION.search(text, 0, found.start())
        if not (within or conditional or is_opening(text[start : found.start()])):
            clauses.append(Clause(start, found.start(), separator))
            start, separator = found.end(), found[0]
    return [*clauses, Clause(start, len(text), separator)]
