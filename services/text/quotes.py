"""Finds the exact words that the user wants spoken later, as in "say hi when someone comes in"."""

import re

from schemas.base import MAX_TEXT_LENGTH
from services.text.patterns import QUOTED, pattern, trim, without

CONDITION = (
    r"(?:when(?:ever)?|if|(?:every|each|any|next) ?(?:single )?time|as soon as|once|in case|"
    r"the (?:moment|minute|second|sec|instant|first time)|in the event)"
)
# Words without quotes run to the end of their sentence, a gap (`|`), a condition or a purpose.
WORDS = (
    rf"(?P<words>[^|]+?)(?=$| ?\||[.?!](?: |$)|,? (?:the |only |just |but )*{CONDITION}\b|"
    r",? so (?:that )?I\b|,? to (?:any|every|each|who|them|him|her|people|the next)\w*\b)"
)
_SAY = (
    r"(?<!\bI )\b(?:say(?:ing)?|(?:that|which) says|(?<=if you )said|"
    r"shout(?: out)?|yell(?: out)?|whisper|call out|"
    r"announce(?=[,:]? [\"'])|"
    r"(?:reply|respond|answer)(?: back)?(?: with)?|(?:greet|welcome) \w+ with|with the words?)"
)
_IN_QUOTES = pattern(rf"(?:{_SAY}|\btell \w+|\bgo|\bwith(?: an?)?)(?: the words?)?[,:]? {QUOTED}")
_BARE = pattern(
    rf"(?<!\ba )(?<!\ba quick ){_SAY}(?: the words?)?[,:]? "
    rf"(?!(?:(?:the |only |just )?{CONDITION}|at me|to)\b){WORDS}"
)
_NO_PARTICULAR_WORDS = pattern(
    r"so|(?:some|any)thing\b.*|it|that|a word|me|them|(?:each|every|any) .*|out|back|with|"
    r"(?:the|my) (?:numbers?|count|reps|squats|time|date)\b.*"
)


def split_words_to_say(text: str) -> tuple[str | None, str]:
    """Returns the words to say, and the text with a gap where the request to say them was."""
    if found := _IN_QUOTES.search(text):
        words = unquoted(found)
    elif found := _BARE.search(text):
        words = _bare(found["words"])
    else:
        return None, text
    return (words, without(text, found.span())) if words else (None, text)


def unquoted(quote: re.Match[str]) -> str:
    """The words inside a match of `QUOTED`, without a trailing comma or full stop."""
    words = (quote["double"] or quote["single"])[:MAX_TEXT_LENGTH].strip(" ,.")
    return words if trim(words) else ""


def _bare(words: str) -> str:
    """Cleans up words given without quotes. Returns "" for a placeholder such as "something"."""
    kept = trim(words)
    if not kept or _NO_PARTICULAR_WORDS.fullmatch(kept):
        return ""
    # In "say please come in", the courtesy is for the visitor.
    return (words[: max(words.find(kept), 0)].lstrip(" ,.;:!?-\"'") + kept)[:MAX_TEXT_LENGTH]
