"""What to do when a watch fires: exact words to say, or an instruction for the chat model."""

from dataclasses import dataclass

from schemas.base import MAX_TEXT_LENGTH
from services.text.patterns import pattern, trim, without
from services.text.phrasing import sentence
from services.text.pronouns import to_user
from services.text.quotes import CONDITION, WORDS, split_words_to_say

_SIGNAL = (
    r"(?:\w+ ){0,2}(?:heads|shout|nudge|warning|ping|sign|beep|buzz|sound|noise|count|remind|yell|"
    r"holler|poke|alert|cue|call|number|tally|telling|word|hint)"
)
_NOT_KNOWN = r"(?:\w+ ){0,2}(?:weather|news|forecast|update|report|e?mail|message|note|record)"
_INSTRUCTION = pattern(
    r"(?<!\bI )(?<!\ba )\b(?=ask\b|(?:greet|compliment|introduce|encourage|motivate|roast|tease|"
    r"quiz|cheer|praise|offer|explain|summari[sz]e|congratulate|suggest)(?:ing)?\b|make fun|bid |"
    r"(?:welcome|thank|wish|give) (?:them|him|her|people|folks|each|every\w*|any\w*|whoever)\b|"
    r"wish me\b|say something (?!if|please)\w|(?:tell|give|crack|make|share|read) "
    rf"(?:me |them |us )?(?:an?|some|another) (?!{_SIGNAL}|{_NOT_KNOWN}))"
    rf"(?!say something {CONDITION})(?:ask (?:me |them |him |her )?if )?{WORDS}"
)
_ADVICE = pattern(
    rf"\b(?:tell|remind|nag|nudge|warn|ask) (?:me|them|him|her|us)[ |]+to (?!say\b){WORDS}"
)
_REMARK = pattern(rf"\b(?:tell|remind) me (?:that (?!some|any)|(?=(?:I|I'm|my) )){WORDS}")
_RELAYED = pattern(
    rf"\b(?:tell (?:them|him|her)|remind me (?:about|of)) (?:that )?(?!{CONDITION}\b|it\b){WORDS}"
)


@dataclass(frozen=True)
class Reaction:
    """At most one field is set. With neither, the condition's default announcement is used."""

    say: str | None = None
    respond: str | None = None


def split_reaction(text: str) -> tuple[Reaction, str]:
    """Return the reaction, and the text with a gap in its place."""
    say, rest = split_words_to_say(text)
    if say:
        return Reaction(say=say), rest
    if (found := _ADVICE.search(text) or _REMARK.search(text)) and (said := trim(found["words"])):
        return Reaction(say=sentence(to_user(said))[:MAX_TEXT_LENGTH]), without(text, found.span())
    if found := _INSTRUCTION.search(text) or _RELAYED.search(text):
        return Reaction(respond=trim(found[0])), without(text, found.span())
    return Reaction(), text
