"""Small tools for cutting phrases out of a turn and for saying them back to the user."""

import re
from dataclasses import dataclass

from schemas.actions import LONGEST_TEXT


@dataclass(frozen=True)
class Clarification:
    """Said in place of acting: a question about what is missing, or why it cannot be done."""

    question: str


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


QUOTED = r"""(?<!\w)(?:"(?P<double>[^"]+)"|'(?P<single>.+?)'(?!\w))"""
SENTENCE_END = pattern(r"(?<=[.?!])(?<!\b[a-z]\.)(?<!\b[dm]r\.)(?<!\bmrs\.)(?<!\bst\.) ")
NO = pattern(r"\W*(?:no|nope|nah|never ?mind|forget (?:it|that)|cancel(?: that| it)?|stop)\W*$")

_EDGE = " ,.;:!?-\"'"
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\ufeff", "''\"\"-, ")
# Homophones that would cost a slot, mended only where the other reading is nonsense.
_MISHEARD = {
    pattern(r"\b(for|in|every) too?(?= (?:second|minute|hour)s)"): r"\1 two",
    pattern(r"\b(for|in|every) fore?(?= (?:second|minute|hour)s)"): r"\1 four",
    pattern(r"\b(for|in|every) ate(?= (?:second|minute|hour)s)"): r"\1 eight",
    pattern(r"\b(a|the|minute) time (?:her|or|er|are)(?= for\b|\W*$)"): r"\1 timer",
    pattern(r"\b(an) our\b"): r"\1 hour",
}
_HESITATION = pattern(r""",? ?(?<![\w"'])(?:u+[mh]+|erm?|hm+)\b(?!["'-])[,.]*""")
_LEADING = pattern(r"^(?:(?:and|then|please|just|deskmate)\b[ ,]*)+")
_TRAILING = pattern(
    r"(?:[ ,.?!]+(?:please|for me|would you|will you|(?:can|could) you|deskmate|and|then|"
    r"out loud|aloud|if you (?:can|could|would|don't mind))|"
    r"[,.?!] (?:thanks|thank you|ok|okay|alright|yeah|cheers))$"
)


def tidy(text: str) -> str:
    return " ".join(text.translate(_TYPOGRAPHY).split())


def mended(text: str) -> str:
    for misheard, meant in _MISHEARD.items():
        text = misheard.sub(meant, text)
    return text


def fluent(text: str) -> str:
    """Among small letters, "ER" is a word and no hesitation."""
    capitals_count = not text.isupper()
    kept = _HESITATION.sub(lambda um: um[0] if capitals_count and um[0].isupper() else "", text)
    return " ".join(kept.split())


def trim(phrase: str) -> str:
    """Without the quotes, punctuation and courtesies at either end."""
    phrase = " ".join(phrase.split())[:LONGEST_TEXT].strip(_EDGE)
    while tail := _TRAILING.search(phrase):
        phrase = phrase[: tail.start()].strip(_EDGE)
    return _LEADING.sub("", phrase) or phrase


def sentence(phrase: str) -> str:
    return f"{phrase[:1].upper()}{phrase[1 : LONGEST_TEXT - 1]}."


def without(text: str, span: tuple[int, int]) -> str:
    """Leaves `|` in the gap, so that no later phrase runs across it."""
    return f"{text[: span[0]]} | {text[span[1] :]}"
