"""Finds the exact words that the user wants spoken later, as in "say hi when someone comes in"."""

from services.text.patterns import QUOTED, pattern, trim

CONDITION = r"(?:when(?:ever)?|if|(?:every|each|any|next) ?time|as soon as|the moment|once)"
# Words without quotes run to the end of their sentence, a gap (`|`), a condition or a purpose.
WORDS = (
    rf"(?P<words>[^|]+?)(?=$| ?\||[.?!](?: |$)|,? (?:the |only |just )?{CONDITION}\b|"
    r",? so (?:that )?I\b|,? to (?:any|every|who|them|people)\w*)"
)
_SAY = (
    r"(?<!\bI )\b(?:say(?:ing)?|says|shout(?: out)?|yell(?: out)?|whisper|call out|"
    r"announce(?=[,:]? [\"'])|"
    r"(?:reply|respond|answer)(?: back)?(?: with)?|(?:greet|welcome) \w+ with|with the words?)"
)
_IN_QUOTES = pattern(rf"(?:{_SAY}|\btell \w+|\bgo)(?: the words?)?[,:]? {QUOTED}")
_BARE = pattern(rf"{_SAY}(?: the words?)?[,:]? (?!(?:{CONDITION}|at me|to)\b){WORDS}")
_NO_PARTICULAR_WORDS = pattern(
    r"so|(?:some|any)thing\b.*|it|that|a word|me|them|each \w+|(?:the|my) (?:numbers?|count|reps|"
    r"squats)\b.*"
)


def words_to_say(text: str) -> str | None:
    if quote := _IN_QUOTES.search(text):
        return trim(quote["double"] or quote["single"]) or None
    said = _BARE.search(text)
    if said and not _NO_PARTICULAR_WORDS.fullmatch(words := trim(said["words"])):
        return words or None
    return None
