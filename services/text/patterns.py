"""Small tools for cleaning up a turn and cutting phrases out of it."""

import re

from schemas.base import MAX_TEXT_LENGTH


def pattern(source: str) -> re.Pattern[str]:
    """Compiles a regular expression that ignores case."""
    return re.compile(source, re.IGNORECASE)


QUOTED = r"""(?<!\w)(?:"(?P<double>[^"]+)"|'(?P<single>.+?)'(?!\w))"""

_EDGE = " ,.;:!?-\"'"
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\ufeff", "''\"\"-, ")
_HESITATION = pattern(r""",? ?(?<![\w"'])(?:u+[mh]+|erm?|hm+)\b(?!["'-])[,.]*""")
_LEADING = pattern(r"^(?:(?:and|then|please|just|deskmate)\b[ ,]*)+")
_TRAILING = pattern(
    r"(?:[ ,.?!]+(?:please|for me|would you|will you|(?:can|could) you|deskmate|and|then|"
    r"out loud|aloud|if you (?:can|could|would|don't mind))|"
    r"[,.?!] (?:thanks|thank you|ok|okay|alright|yeah|cheers))$"
)


def tidy(text: str) -> str:
    """Replaces typographic quotes and dashes with plain ones, and collapses white space."""
    return " ".join(text.translate(_TYPOGRAPHY).split())


def fluent(text: str) -> str:
    """Removes hesitations such as "um". "ER" in capitals is a word, unless all the text is."""
    capitals_count = not text.isupper()
    kept = _HESITATION.sub(lambda um: um[0] if capitals_count and um[0].isupper() else "", text)
    return " ".join(kept.split())


def trim(phrase: str) -> str:
    """Removes quotes, punctuation and courtesies such as "please" from both ends."""
    phrase = " ".join(phrase.split())[:MAX_TEXT_LENGTH].strip(_EDGE)
    while tail := _TRAILING.search(phrase):
        phrase = phrase[: tail.start()].strip(_EDGE)
    return _LEADING.sub("", phrase) or phrase


def without(text: str, span: tuple[int, int]) -> str:
    """Cuts a span out and leaves `|` in the gap, so that no later pattern matches across it."""
    return f"{text[: span[0]]} | {text[span[1] :]}"
