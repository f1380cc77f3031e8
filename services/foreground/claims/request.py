"""What the user asked for, which decides how much of the reply could be a claim."""

import re
from enum import Enum, auto

from services.foreground.claims.verbs import ERRANDS, TALK, TELLING, Verbs, is_ongoing
from services.foreground.claims.words import bare, vocabulary

# What the model cannot see, if it is the user's.
PRIVATE = vocabulary("""
    balance account bill payment transaction transactions card score inbox mail email emails unread
    messages calendar schedule appointment appointments meeting meetings reminder reminders alarm
    alarms timer list order package reservation flight
""")

_LONGEST = 400  # characters. A request is at the start of a turn, and pasted text may follow.
_FACTS_FOLLOW = re.compile(r" [(\[]")
_CLAUSE_BREAK = re.compile(r"[.!?,;] | and (?:then )?| then | so ")
_POLITE = re.compile(
    r"(?:(?:please|hey|hi|ok|okay|now|also|just|kindly|deskmate|go ahead and|help me|you can"
    r"|(?:can|could|would|will) you|i(?: need| want| would like|'d like)(?: you)? to)\b[ ,]*)*"
)
_QUESTION = re.compile(
    r"(?:wh(?:at|o|en|ere|y|ich)s?|how|is|are|was|were|am|do|does|did|has|have|can|could|should"
    r"|would|will|let me know)\b"
)
_WRITING = re.compile(
    r"\b(?:story|tale|poem|haiku|limerick|joke|riddle|pretend|imagine|role-?play|act as|translate"
    r"|say|draft|compose|rewrite|rephrase|proofread|sing|write(?! (?:\w+ )?down)|example)\b"
)
_HOW = re.compile(r"\b(?:how (?:do|can|to|does|would)|should|why|explain|usually|what happens)\b")
_OWN = re.compile(r"\b(?:my|our|me|i|any)\b")
_UNSEEN = re.compile(
    r"\b(?:wh(?:at|en|ere)(?:'?s| is| are) my|(?:do|did) i (?:have|owe|spend|get)|weather|forecast"
    r"|(?:it|to) (?:rain|snow)\w*|outside|traffic|flight|stocks?|news|right now|current\w*"
    r"|time is it|the (?:time|temperature)(?: in .*)?\W*$|exchange rate"
    r"|(?:is|are) .* (?:on|off|open|closed|locked|unlocked)\W*$)"
)
_ACTING = Verbs("""
    make put get take open close shut raise lower increase decrease change create remember forget
    wake find search look check clean vacuum brew report move clear erase print ring run
""")
_FOR_THE_USER = re.compile(
    r"i(?: need| want| would like|'d like|'ll have) |(?:can|could|may) i (?:have|get) an? "
    r"|(?:tell|show) (?!me|us)"
)
_ASKS_A_FAVOUR = re.compile(r"\b(?:please|(?:can|could|would|will) you)\b")
_OPENS_A_REMARK = vocabulary("""
    i i'm i've my we it it's that that's this you you're your thanks hello good goodbye bye yes no
    never be let's
""")


class Wants(Enum):
    ACTION = auto()
    READING = auto()  # of something private or live
    WRITING = auto()  # in which "I" is somebody else
    TALK = auto()


class Request:
    def __init__(self, text: str, may_be_an_order: bool) -> None:
        text = text.lower().replace("\u2019", "'")
        asked, *facts = _FACTS_FOLLOW.split(text, maxsplit=1)
        asked = asked[:_LONGEST].strip()
        self.words = frozenset(map(bare, text.split()))
        self.figures = figures(text)
        self.has_facts = bool(facts)
        self.asks_how = bool(_HOW.search(asked))
        is_private = _OWN.search(asked) and not PRIVATE.isdisjoint(map(bare, asked.split()))
        self.is_about_the_unseen = not self.asks_how and bool(is_private or _UNSEEN.search(asked))
        self.wants = self._wants(asked, may_be_an_order)

    def _wants(self, asked: str, may_be_an_order: bool) -> Wants:
        clauses = [_POLITE.sub("", clause, count=1) for clause in _CLAUSE_BREAK.split(asked)]
        verbs = [bare(clause.split()[0]) for clause in clauses if clause.split()]
        if any(verb in ERRANDS and not is_ongoing(verb) for verb in verbs):
            return Wants.ACTION
        if _WRITING.search(asked):
            return Wants.WRITING
        if self.asks_how:
            return Wants.TALK
        if any(verb in _ACTING for verb in verbs) or any(map(_FOR_THE_USER.match, clauses)):
            return Wants.ACTION
        if any(map(_QUESTION.match, clauses)) or any(v in TALK or v in TELLING for v in verbs):
            return Wants.READING if self.is_about_the_unseen else Wants.TALK
        if not verbs or verbs[0] in _OPENS_A_REMARK:
            return Wants.TALK
        return Wants.ACTION if may_be_an_order or _ASKS_A_FAVOUR.search(asked) else Wants.TALK


def figures(text: str) -> set[str]:
    """The runs of digits, less the noughts that writing 3 as 3:00 adds."""
    return {run for run in re.findall(r"\d+", text.replace(",", "")) if run.strip("0")}
