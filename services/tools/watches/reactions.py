"""What to do when a watch fires: exact words to say, or an instruction for the chat model."""

from schemas.base import LONGEST_TEXT
from services.text.patterns import pattern, trim
from services.text.person import to_user
from services.text.phrasing import sentence
from services.text.quotes import CONDITION, WORDS, words_to_say

_INSTRUCTION = pattern(
    r"(?<!\bI )\b(?=ask\b|(?:greet|compliment|introduce|encourage|motivate|roast|tease|quiz|cheer|"
    r"praise|offer|explain|summari[sz]e|congratulate|suggest)\b|welcome (?:them|him|her|people)|"
    r"wish (?:them|him|her|me)\b|say something \w|(?:tell|give|crack|make|share|read) "
    r"(?:me |them |us )?(?:an?|some|another) (?!heads|shout|nudge|warning|ping|sign|beep|buzz|"
    rf"sound|noise|count|remind|yell|holler|poke|alert))(?!say something {CONDITION}){WORDS}"
)
_ADVICE = pattern(
    rf"\b(?:tell|remind|nag|nudge|warn|ask) (?:me|them|him|her|us)[ |]+to (?!say\b){WORDS}"
)
_RELAYED = pattern(
    rf"\btell (?:them|him|her) (?:that )?(?!{CONDITION}\b){WORDS}",
)


def reaction(text: str) -> tuple[str | None, str | None]:
    """`say` and `respond`, of which at most one is set."""
    if say := words_to_say(text):
        return say, None
    if advice := _ADVICE.search(text):
        return sentence(to_user(trim(advice["words"])))[:LONGEST_TEXT], None
    if instruction := _INSTRUCTION.search(text) or _RELAYED.search(text):
        return None, trim(text[instruction.start() : instruction.end()])
    return None, None
