"""Which fact is to be forgotten.

Meaning may bring a fact to mind, but only the user's own words for it, or their yes, delete it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from schemas.actions import Forget
from services.foreground.commands.wording import NO, Clarification, pattern
from services.foreground.recollection import Recollection
from services.runtime.fact_words import stems, telling
from services.runtime.person import said_back

MOST_READ_OUT = 3
KEPT = "Okay, I've forgotten nothing."

# Each is a whole answer: "okay, what's the time?" and "please don't" agree to nothing.
_YES = pattern(
    r"\W*(?:yes|yeah|yep|yup|sure|ok|okay|correct|do it|go ahead|please do)\b"
    r"(?:\W+(?:yes|please|do|forget|delete|it|that|them|all|everything|one|go ahead|thanks)\b)*\W*$"
)
_ALL = pattern(r"\W*(?:forget )?(?:both|all)(?: of them| three)?(?:,? please)?\W*$")
_NONE = pattern(r"\W*(?:no\b\W*(?:keep|don't|thank|leave)|neither|none|keep (?:it|them))")
_PLACE = pattern(r"\W*(?:forget )?(?:the )?(first|second|third|last)(?: one)?(?:,? please)?\W*$")
_STATEMENT = pattern(r"(?!wh|how\b)(?:(?:I|we)\b|.*\b(?:is|are)\b)")
_BARE = pattern(
    r"\W*(?:please )?forget (?:about )?((?:the|my|our) [^,.?!]{1,80}?)(?:,? please)?\W*$"
)
_PLACES = {"first": slice(1), "second": slice(1, 2), "third": slice(2, 3), "last": slice(-1, None)}


@dataclass(frozen=True)
class Doubt(Clarification):
    """Asks which fact is meant, or whether all really are."""

    about: str | None
    offered: tuple[str, ...]

    def settled_by(self, answer: str) -> Forget | Clarification | None:
        """None if it is no answer to this question."""
        if NO.match(answer) or _NONE.match(answer):
            return Clarification(KEPT)
        chosen = self._chosen(answer)
        return Forget(about=self.about, facts=chosen) if chosen else None

    def _chosen(self, answer: str) -> tuple[str, ...]:
        if self.about is None or len(self.offered) == 1:
            return self.offered if _YES.match(answer) else ()
        if _ALL.match(answer):
            return self.offered
        if place := _PLACE.match(answer):
            return self.offered[_PLACES[place[1].lower()]]
        holding = () if answer.endswith("?") else _holding(answer, self.offered)
        return holding if len(holding) == 1 else ()


def by_subject(text: str, recollection: Recollection) -> Forget | None:
    """To the classifier "forget the X" may be a figure of speech, as it does not know the facts."""
    asked = _BARE.match(text)
    if not asked or not telling(asked[1]):
        return None
    subject = stems(asked[1])
    is_known = any(stems(fact)[: len(subject)] == subject for fact in recollection.facts)
    return Forget(about=asked[1]) if is_known else None


def pin_down(about: str | None, recollection: Recollection) -> Forget | Clarification:
    """With nothing like it remembered, the action names no fact, and the broker says so."""
    facts = tuple(recollection.facts)
    if about is None and facts:
        everything = "the one fact" if len(facts) == 1 else f"all {len(facts)} facts"
        return Doubt(f"Should I really forget {everything} that I remember?", about, facts)
    if about is None:
        return Forget()
    holding = _holding(about, facts)
    if named := _named(about, holding):
        return Forget(about=about, facts=(named,))
    offered = holding or tuple(recollection.bearing_on(about))
    if not offered:
        return Forget(about=about)
    if len(offered) > MOST_READ_OUT:
        return Clarification(f"I remember {len(offered)} things like that. Be more specific.")
    return Doubt(f"Should I forget {', or '.join(map(said_back, offered))}?", about, offered)


def _holding(text: str, facts: Sequence[str]) -> tuple[str, ...]:
    words = telling(text)
    return tuple(fact for fact in facts if words and words <= telling(fact))


def _named(about: str, holding: Sequence[str]) -> str | None:
    """A statement must be the whole fact: "I like" may have been about to go on with "tea".

    A topic's words must come in a row: "my birthday" does not name "my sister's birthday".
    """
    words = stems(about)
    whole = [fact for fact in holding if stems(fact) == words]
    named = whole if whole or _STATEMENT.match(about) else holding
    if len(named) == 1 and f" {' '.join(words)} " in f" {' '.join(stems(named[0]))} ":
        return named[0]
    return None
