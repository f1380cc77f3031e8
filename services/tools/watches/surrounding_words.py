"""Checks that the words around a watch's condition ask only for an announcement.

A watch can only speak. "Lock the screen when someone comes in" and "tell me unless it's Ana" look
like requests for a watch, but confirming either would drop half of what was asked.
"""

import re

from services.text.patterns import pattern
from services.text.quotes import CONDITION
from services.text.words import COURTESY_WORDS, FUNCTION_WORDS, stem, vocabulary, words

TODAY = r"(?:today|this (?:morning|afternoon|evening))"

_TELLING = """
    tell told know warn alert notify notification inform advise announce mention flag report point
    say speak shout yell holler bark squeal squawk scream call sing pipe chime beep buzz ding ping
    ring cough groan boo whistle object protest react respond reply answer acknowledge interrupt cut
    nudge nag poke remind reminder heads signal sign cue hint noise sound feedback attention
    aware hear something loud aloud voice posted grief
    greet welcome"""
_WATCHING = """
    watch look lookout eye ear peeled keep tabs track monitor guard police check notice spot see
    catch detect observe listen count counter tally total number score running duty charge mode
    trigger detection patrol coach maintain sure help"""
_LINKING = """
    out off up on over about along as at away back each every all always ever time times once next
    first only from here there them em they their those these him her it's its whether while during
    with into some many much often way how make give gimme get set start begin turn switch enable
    activate add create put play act use try stay going being been doing did done don't dont not no
    myself one little gentle gently friendly polite politely straight immediately instantly soon
    appreciate grateful great good nice think wonder wondering remember job feel free expect
    okay yeah yes yo oi oh deal got mate buddy dear thing stuff work working type study desk chair
    seat computer laptop screen camera frame view shot picture room office anymore
    word phrase term name keyword code safe magic password
    bad poor finish you're upon air leg day walk wander step pop head raise hold"""
_KNOWN = frozenset(
    map(stem, COURTESY_WORDS | FUNCTION_WORDS | vocabulary(f"{_TELLING} {_WATCHING} {_LINKING}"))
)

_REQUESTING = frozenset(map(stem, vocabulary(f"{_TELLING} {_WATCHING}")))

_JOINT = pattern(r"[|,.;:?!]|\b(?:and|then|so)\b|(?=\b(?:because|since|but)\b)")
# "I've got headphones on" gives a reason, and asks for nothing.
_REMARK = pattern(
    r"(?!I(?:'d| would)? (?:want|need|like)\b)(?!.*\b(?:unless|except|until)\b)"
    r"(?:because|since|I|im|my|our|we|he|she|they|it's|there's|people|gonna|here)\b"
)
# Too many verbs mean "tell me" to list them, so this lists the few that mean something else.
_ADDRESSING = pattern(
    r"\b(?!text|e?mail|message|phone|send|sms|dm|whatsapp|film|record|photo|video|log|sign|mute|"
    r"lock|show|play|order|buy|book)\w+ (?:me|us)\b"
)
_ORDER = pattern(
    r"(?:(?:please|just|kindly|(?:can|could|would|will) you|let me|give me|an?|gentle|"
    r"I(?:'d| would)? (?:like|want|need|appreciate)(?: you)?(?: to)?) )*(\w+)"
)
_OTHER_ACTION = pattern(
    r"^(?:(?:please|just|you|can|could|would) )*(?:(?:turn|switch|put|play|start|set)\b"
    r"(?!.*\b(?:alert|warn|watch|count|monitor|detect|trigger|remind|track|listen|tell))|"
    r"(?:call|ring|tell|notify|alert|warn|inform) (?:my|the|him|her|them)\b)|"
    r"\b(?:me|say) the (?:time|date)\b|\bbut (?:not|only)\b(?! once| the (?:first|next))"
)
_SET_PHRASE = pattern(rf"\b(?:{CONDITION}|{TODAY}|(?:means|during) .*|be my \w+(?: \w+)?)\b")


def asks_for_something(rest: str) -> bool:
    """Whether the words are a request, and not a remark like "Someone's just come in"."""
    return bool(_ADDRESSING.search(rest)) or not _REQUESTING.isdisjoint(map(stem, words(rest)))


def is_an_order(rest: str) -> bool:
    """Whether a clause opens with a verb of telling or watching, unlike "What should I say?"."""
    verbs = (_ORDER.match(piece.strip()) for piece in _JOINT.split(rest))
    return any(verb and stem(verb[1].lower()) in _REQUESTING for verb in verbs)


def asks_only_to_be_told(rest: str, topic: re.Pattern[str]) -> bool:
    """Whether every word of `rest` is a known way of asking for an announcement.

    `rest` has gaps for the condition and the reaction. `topic` matches what is watched.
    """
    pieces = (piece.strip() for piece in _JOINT.split(rest))
    return all(_REMARK.match(piece) or _is_known(piece, topic) for piece in pieces)


def _is_known(piece: str, topic: re.Pattern[str]) -> bool:
    if _OTHER_ACTION.search(piece):
        return False
    for known in (_SET_PHRASE, topic, _ADDRESSING):
        piece = known.sub(" ", piece)
    return _KNOWN.issuperset(map(stem, words(piece)))
