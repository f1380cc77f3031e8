"""Parses the words for a target into its kind, name, time, number and position."""

from dataclasses import dataclass

from pydantic import Field

from schemas.triggers import Condition
from services.text.patterns import QUOTED, pattern
from services.text.times import Mention, blanked, find_mentions
from services.text.words import COURTESY_WORDS, stems, vocabulary, words
from services.tools.tool import Arguments
from services.tools.watches import conditions

TIMERS = frozenset({"timer", "alarm", "reminder"})

_KINDS = {
    pattern(r"\b(?:timers?|count ?downs?)\b"): {"timer"},
    pattern(r"\b(?:alarms?|wak(?:e|ing)(?: ?up)?)\b"): {"alarm"},
    pattern(r"\bremind(?:ers?|ing)?\b"): {"reminder"},
    pattern(
        r"\b(?:watch(?:es|ing| out| for)|(?:the|my|that|posture) watch|monitor\w*|"
        r"look(?:ing)? ?out|(?:keep\w* )?an eye|keep\w* track)\b"
    ): {"watch"},
    pattern(r"\b(?:triggers?|alerts?|notifications?|warnings?)\b"): {"watch", *TIMERS},
    pattern(r"\bsearch(?:es|ing)?\b"): {"search"},
    pattern(r"\bchart(?:s|ing)?\b"): {"chart"},
}
_ALL = pattern(
    r"\b(?:all|every ?thing|anything|every|each|any|both|them|those|these|the (?:whole )?lot|"
    r"timers|alarms|reminders|watches|triggers|alerts|notifications|warnings|things)\b"
)
_EVERYTHING = pattern(r"\b(?:every ?thing|anything|the (?:whole )?lot|all)\b")
_ANY_ONE = pattern(r"\b(?:one of|either)\b")
_POINTING = pattern(r"\b(?:it|that|this|them|those|these|both)\b")
_LATEST = pattern(r"\b(?:last|latest|most recent|newest|just (?:set|asked|added|made))\b")
_PLACE = pattern(
    r"\b(first|second|third|next|other|(?:short|long|earli)e(?:r|st)|later(?= \w))\b ?"
)
# The closing quote may have been trimmed away with the full stop.
_QUOTE = pattern(rf'{QUOTED}|"[^"]+$|(?<=\bthe word )\w+$')
_AND = pattern(r",? and |, ")
_TASK = pattern(r"(?<!\bme) \b(?:to|about|called|named)\b|\bme (?:to|about)\b")
_FILLER = COURTESY_WORDS | vocabulary(
    """about active added alerting all announcing anymore anything asked at both called current
    currently each either every everything flagging from had has her last latest listening lot made
    more most named nagging newest notifying off on one ones our out pending recent running saying
    says scheduled set stuff telling them these thing things this those told upcoming warning were
    what when whenever which whole word you're you've your already keeping kitchen
    clock watch wakeup up time"""
)


class Targeted(Arguments):
    which: str = Field(
        default="", description='As the user named it: "the pasta timer", "all alarms", "it".'
    )
    ids: tuple[str, ...] = Field(default=(), description="In place of `which`, from a result.")


@dataclass(frozen=True)
class Target:
    text: str
    kinds: frozenset[str]
    terms: frozenset[str]  # stems of the words that name it
    times: tuple[Mention, ...]
    condition: Condition | None
    is_all: bool
    is_any_one: bool
    place: str  # its position among the matches, such as "first" or "other"

    @classmethod
    def of(cls, text: str) -> "Target":
        text = text.replace("'s ", " ")  # "tomorrow's alarms"
        rest = blanked(text)
        # In "the reminder to watch all the news", the task says nothing of the kind or number.
        head = _TASK.split(rest)[0]
        if place := _PLACE.search(head):
            rest = _PLACE.sub("", rest, count=1)
        kinds: set[str] = set()
        for form, of_kind in _KINDS.items():
            if form.search(head):
                kinds |= of_kind
                rest = form.sub("", rest, count=1)
        quoted = (word for quote in _QUOTE.finditer(text) for word in words(quote[0]))
        named = [*(word for word in words(rest) if word not in _FILLER), *quoted]
        is_any_one = bool(_ANY_ONE.search(head))
        return cls(
            text=text,
            kinds=frozenset(kinds),
            terms=frozenset(stems(" ".join(named))),
            times=find_mentions(text),
            condition=conditions.condition_named(text),
            is_all=bool(_ALL.search(head)) and not is_any_one,
            is_any_one=is_any_one,
            place=place[1].lower() if place else "",
        )

    @property
    def is_named(self) -> bool:
        return bool(self.terms or self.times or self.condition)

    @property
    def pieces(self) -> list[str]:
        """The separate names in a list such as "the pasta and rice timers"."""
        return _AND.split(self.text)

    @property
    def is_latest(self) -> bool:
        return bool(_LATEST.search(self.text))

    @property
    def is_pointed_at(self) -> bool:
        """Whether a word such as "that" points at one item, as in "that timer"."""
        return bool(_POINTING.search(_TASK.split(self.text)[0])) and not self.is_all

    @property
    def is_several(self) -> bool:
        return self.is_all or len(self.pieces) > 1

    @property
    def names_a_day(self) -> bool:
        return any(it.kind == "day" and not it.repeats for it in self.times)

    @property
    def is_everything(self) -> bool:
        return bool(_EVERYTHING.search(self.text)) and not (self.kinds or self.is_named)

    @property
    def is_pronoun(self) -> bool:
        """Whether the words name nothing in particular. No words at all count as "it"."""
        is_placed = self.place or self.is_latest
        return not (self.kinds or self.is_named or self.is_everything or is_placed)
