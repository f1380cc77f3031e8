"""What the user asked for, which decides how much of the reply could be a claim."""

import re
from enum import Enum, auto

from services.foreground.claims.verbs import ERRANDS, TALK, TELLING, Verbs
from services.foreground.claims.words import bare, vocabulary

_LONGEST = 400  # characters. A request is at the start of a turn, and pasted text may follow.
_POLITE = re.compile(
    r"(?:(?:please|hey|hi|ok|okay|now|also|just|kindly|deskmate|go ahead and|help me|let's"
    r"|(?:can|could|would|will) you|i(?: need| want| would like|'d like)(?: you)? to)\b[ ,]*)*"
)
_FACTS_FOLLOW = re.compile(r" [(\[]")
_CLAUSE_BREAK = re.compile(r"[.!?,;] | and (?:then )?| then ")
_QUESTION = re.compile(
    r"(?:wh(?:at|o|en|ere|y|ich)s?|how|is|are|was|were|am|do|does|did|has|have|can|could|should"
    r"|would|will)\b"
)
_WRITING = re.compile(
    r"\b(?:story|tale|poem|haiku|limerick|joke|riddle|pretend|imagine|role-?play|act as|translate"
    r"|say|draft|compose|rewrite|rephrase|proofread|sing|write(?! (?:\w+ )?down)|example)\b"
)
_ADVICE = re.compile(r"\b(?:how (?:do|can|to|does|would)|should|why|explain|usually|typical)\b")
_PRIVATE_OR_LIVE = re.compile(
    r"\b(?:my|our|(?:do|did|have|am) i|weather|forecast|rain\w*|snow\w*|outside|traffic|flight"
    r"|stocks?|news|today|tonight|tomorrow|now|current\w*|latest|time is it|the time|exchange rate"
    r"|(?:on|off|open|closed|locked|unlocked)\W*$)\b"
)
_ACTING = Verbs("""
    make put get take open close shut raise lower increase decrease change create remember forget
    wake find search look check clean vacuum brew share report move clear erase print ring run
""")
_WANTING = re.compile(r"i(?: need| want| would like|'d like|'ll have) ")
_OPENS_A_REMARK = vocabulary("""
    i i'm i've my we it it's that that's this you you're your thanks hello good goodbye bye yes no
    never be
""")


class Wants(Enum):
    ACTION = auto()
    READING = auto()  # of something private or live, which the model cannot see
    WRITING = auto()  # in which "I" is somebody else
    TALK = auto()


class Request:
    def __init__(self, text: str, may_be_an_order: bool) -> None:
        text = text.lower().replace("\u2019", "'")
        self.words = frozenset(map(bare, text.split()))
        self.figures = figures(text)
        asked, *facts = _FACTS_FOLLOW.split(text, maxsplit=1)
        self.has_facts = bool(facts)
        self.wants = _wants(asked[:_LONGEST].strip(), may_be_an_order)


def figures(text: str) -> set[str]:
    """The runs of digits, less the noughts that writing 3 as 3:00 adds."""
    return {run for run in re.findall(r"\d+", text.replace(",", "")) if run.strip("0")}


def _wants(asked: str, may_be_an_order: bool) -> Wants:
    clauses = [_POLITE.sub("", clause, count=1) for clause in _CLAUSE_BREAK.split(asked)]
    verbs = [bare(clause.split()[0]) for clause in clauses if clause.split()]
    is_question = any(map(_QUESTION.match, clauses))
    if any(verb in ERRANDS and not verb.endswith(("ed", "ing")) for verb in verbs):
        return Wants.ACTION
    if _WRITING.search(asked):
        return Wants.WRITING
    if _ADVICE.search(asked):
        return Wants.TALK
    if any(verb in _ACTING for verb in verbs) or any(map(_WANTING.match, clauses)):
        return Wants.ACTION
    asks_for_words = is_question or any(verb in TALK or verb in TELLING for verb in verbs)
    if asks_for_words:
        return Wants.READING if _PRIVATE_OR_LIVE.search(asked) else Wants.TALK
    is_remark = not verbs or verbs[0] in _OPENS_A_REMARK
    return Wants.ACTION if may_be_an_order and not is_remark else Wants.TALK
