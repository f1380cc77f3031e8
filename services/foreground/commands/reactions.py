"""What to do when a trigger fires: exact words to say, or an instruction for the chat model."""

from services.foreground.commands.wording import QUOTED, pattern, sentence, trim
from services.runtime.person import to_user

_CONDITION = r"(?:when(?:ever)?|if|(?:every|each|any|next) ?time|as soon as|the moment|once)"
_WORDS = (
    rf"(?P<words>[^|]+?)(?=$| ?\||[.?!](?: |$)|,? (?:the |only |just )?{_CONDITION}\b|"
    r",? so (?:that )?I\b|,? to (?:any|every|who|them|people)\w*)"
)
_SAY = (
    r"(?<!\bI )\b(?:say(?:ing)?|says|shout(?: out)?|yell(?: out)?|whisper|call out|"
    r"announce(?=[,:]? [\"'])|"
    r"(?:reply|respond|answer)(?: back)?(?: with)?|(?:greet|welcome) \w+ with|with the words?)"
)
_QUOTE = pattern(rf"(?:{_SAY}|\btell \w+|\bgo)(?: the words?)?[,:]? {QUOTED}")
_UNQUOTED = pattern(rf"{_SAY}(?: the words?)?[,:]? (?!(?:{_CONDITION}|at me|to)\b){_WORDS}")
_INSTRUCTION = pattern(
    r"(?<!\bI )\b(?=ask\b|(?:greet|compliment|introduce|encourage|motivate|roast|tease|quiz|cheer|"
    r"praise|offer|explain|summari[sz]e|congratulate|suggest)\b|welcome (?:them|him|her|people)|"
    r"wish (?:them|him|her|me)\b|say something \w|(?:tell|give|crack|make|share|read) "
    r"(?:me |them |us )?(?:an?|some|another) (?!heads|shout|nudge|warning|ping|sign|beep|buzz|"
    rf"sound|noise|count|remind|yell|holler|poke|alert))(?!say something {_CONDITION}){_WORDS}"
)
_ADVICE = pattern(
    rf"\b(?:tell|remind|nag|nudge|warn|ask) (?:me|them|him|her|us)[ |]+to (?!say\b){_WORDS}"
)
_RELAYED = pattern(
    rf"\btell (?:them|him|her) (?:that )?(?!{_CONDITION}\b){_WORDS}",
)
_NO_PARTICULAR_WORDS = pattern(
    r"so|(?:some|any)thing\b.*|it|that|a word|me|them|each \w+|(?:the|my) (?:numbers?|count|reps|"
    r"squats)\b.*"
)


def words_to_say(text: str) -> str | None:
    if quote := _QUOTE.search(text):
        return trim(quote["double"] or quote["single"]) or None
    said = _UNQUOTED.search(text)
    if said and not _NO_PARTICULAR_WORDS.fullmatch(words := trim(said["words"])):
        return words or None
    return None


def reaction(text: str) -> tuple[str | None, str | None]:
    """`say` and `respond`, of which at most one is set."""
    if say := words_to_say(text):
        return say, None
    if advice := _ADVICE.search(text):
        return sentence(to_user(trim(advice["words"]))), None
    if instruction := _INSTRUCTION.search(text) or _RELAYED.search(text):
        return None, trim(text[instruction.start() : instruction.end()])
    return None, None
