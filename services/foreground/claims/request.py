"""What the user asked for, which decides how much of the reply could be a claim."""

import re
from enum import Enum, auto

from services.foreground.claims.verbs import ERRANDS, TALK, TELLING, Verbs, is_ongoing
from services.text.words import lower_case, stems, vocabulary, words

# What the model cannot see, if it is the user's.
PRIVATE = vocabulary("""
    balance account bill bills payment transaction transactions card score inbox mail email emails
    unread message messages calendar schedule appointment appointments meeting meetings reminder
    reminders alarm alarms timer list order package reservation flight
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
    r"|would|will|any|let me know|find|search|look)\b"
)
_WRITING = re.compile(
    r"\b(?:story|tale|poem|haiku|limerick|joke|riddle|pretend|imagine|role-?play|act as|translate"
    r"|say|draft|compose|rewrite|rephrase|proofread|sing|write(?! (?:\w+ )?down)|example)\b"
)
_HOW = re.compile(
    r"\b(?:how (?:do|can|to|does|would)|should (?:i|we|you)|why|explain|usually|what happens|mean"
    r"|define|best|ways? to|tips?|advice|ideas|what (?:can i do|are some)|what(?:'s| is) an?)\b"
)
_OWN = re.compile(r"\b(?:my|our|i|any)\b")
_ABOUT_THE_USER = re.compile(r"\b(?:my|(?:do|did|have|am) i|i have)\b")
_UNSEEN = re.compile(
    r"\b(?:wh(?:at|en|ere)(?:'?s| is| are) my|(?:do|did|have) i (?:have(?! to)|owe|spen[dt]|got)"
    r"|(?:is|are|has|have) my \w+ (?:\w+ )?(?:been|yet|shut|still)"
    r"|weather|forecast|(?:it|to) (?:rain|snow)\w*|outside\W*$|traffic|headlines|the current"
    r"|(?:stock|share) (?:price|value|market)|(?:the|latest|breaking|recent) news|exchange rate"
    r"|(?:is|'s) playing|this song|time is it|the (?:time|temperature)(?: in .*)?\W*$"
    r"|^(?:is|are) .* (?:on|off|open|closed|(?:un)?locked)\W*$)"
)
# These too are orders, unless the turn goes on to ask for words: "Make up a story".
_ACTING = Verbs("""
    make put get take open close shut raise lower increase decrease change create remember forget
    wake check clean vacuum brew report move clear erase print ring run
""")
_FOR_THE_USER = re.compile(
    r"i(?: need| want| would like|'d like|'ll have) |(?:can|could|may) i (?:have|get) an? "
    r"|(?:tell|show|let) (?!me|us)|the .* (?:should|needs? to|must) be \w+ed\b"
)
_ASKS_A_FAVOUR = re.compile(r"\b(?:please|(?:can|could|would|will) you)\b")
_DISMISSAL = re.compile(r"(?:stop|cancel|skip|forget)(?: it| that| about it| talking)?\W*$")
_OPENS_A_REMARK = vocabulary("""
    i i'm i've my we it it's that that's this you you're your thanks thank hello good goodbye bye
    yes no never be let's
""")


class RequestKind(Enum):
    ACTION = auto()
    DATA = auto()  # of something private or live
    WRITING = auto()  # in which "I" is somebody else
    TALK = auto()


class UserRequest:
    def __init__(self, text: str, known: str, suspected: bool) -> None:
        """`suspected` is true if the caller thinks that the turn may be an order."""
        asked, *facts = _FACTS_FOLLOW.split(lower_case(text), maxsplit=1)
        asked = asked[:_LONGEST].strip()
        clauses = [_POLITE.sub("", clause, count=1) for clause in _CLAUSE_BREAK.split(asked)]
        clauses = [clause for clause in clauses if words(clause) and not _DISMISSAL.match(clause)]
        openings = [words(clause)[0] for clause in clauses]

        self.figures = figures(f"{text} {known}")
        self.words = frozenset(words(asked))
        self.verbs = Verbs(" ".join(openings))
        self.asks_how = bool(_HOW.search(asked))
        self.is_a_question = any(map(_QUESTION.match, clauses)) or any(
            word in TALK or word in TELLING for word in openings
        )
        is_private = not PRIVATE.isdisjoint(self.words) and (suspected or _OWN.search(asked))
        is_personal = suspected and _ABOUT_THE_USER.search(asked)
        is_unseen = bool(is_private or is_personal or _UNSEEN.search(asked))
        self.kind = self._classify(asked, clauses, openings, suspected, is_unseen)

        is_errand = self.kind in (RequestKind.ACTION, RequestKind.DATA)
        hints = not self.is_a_question or any(word in ERRANDS for word in self.words)
        self.may_be_a_command = is_errand or (suspected and hints and not self.asks_how)
        self.is_about_the_unseen = is_errand and is_unseen and not _gives_an_order(openings)
        self._asked = frozenset(stems(asked))
        self._known = frozenset(stems(" ".join([*facts, known])))

    def decline(self) -> None:
        """Record that the reply has declined. The rest is advice, checked as conversation."""
        self.may_be_a_command = self.is_about_the_unseen = False
        if self.kind is not RequestKind.WRITING:
            self.kind = RequestKind.TALK

    def supports(self, statement: str) -> bool:
        """Whether the statement repeats known information: at least half its words were given."""
        said = set(stems(statement))
        return bool(said & self._known) and 2 * len(said - self._known - self._asked) <= len(said)

    def _classify(
        self, asked: str, clauses: list[str], openings: list[str], suspected: bool, is_unseen: bool
    ) -> RequestKind:
        if _gives_an_order(openings):
            return RequestKind.ACTION
        if _WRITING.search(asked):
            return RequestKind.WRITING
        if self.asks_how or not openings:
            return RequestKind.TALK
        if is_unseen and (self.is_a_question or openings[0] == "check"):
            return RequestKind.DATA
        if any(word in _ACTING for word in openings) or any(map(_FOR_THE_USER.match, clauses)):
            return RequestKind.ACTION
        if self.is_a_question or openings[0] in _OPENS_A_REMARK:
            return RequestKind.TALK
        may_be_an_errand = suspected or is_unseen or _ASKS_A_FAVOUR.search(asked)
        return RequestKind.ACTION if may_be_an_errand else RequestKind.TALK


def _gives_an_order(openings: list[str]) -> bool:
    return any(word in ERRANDS and not is_ongoing(word) for word in openings)


def figures(text: str) -> set[str]:
    """Return the runs of digits, without the zeros that writing 3 as 3:00 adds."""
    return {run for run in re.findall(r"\d+", text.replace(",", "")) if run.strip("0")}
