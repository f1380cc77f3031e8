"""What the model is told of the user's facts: those that bear on a question, and none outdated.

A fact is added after the question that called for it, and stays there in the history. So the
prompt still only grows at its end, and a question that needs no fact pays for none.
"""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from schemas.conversation import Turn
from services.text.embedding import Embedder, Floats
from services.text.exchanges import exchanges
from services.text.patterns import pattern
from services.text.person import of_user
from services.text.phrasing import sentence
from services.tools.facts.lookup import MARGIN, NEAR
from services.tools.facts.traces import Trace, is_erased, is_kept, once_stored, tells_any

MOST_RECALLED = 3

# "What's your name?" is very like "my name is Sam", but is not about the user.
_ABOUT_DESKMATE = pattern(
    r"^(?!.*\b(?:I|me|my|we|our)\b).*\b(?:your|(?:do|are) you(?! know| remember| recall| think))\b"
)


class FactRetriever:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._meanings: dict[str, Floats] = {}  # by fact, oldest first
        self._turns: Sequence[Turn] = ()
        # Both by the id of the user's turn, which stands for its replies too.
        self._recalled: dict[str, list[str]] = {}
        self._struck_out: set[str] = set()

    @property
    def facts(self) -> list[str]:
        return list(self._meanings)

    def know(self, facts: Iterable[str]) -> None:
        known = self._meanings
        self._meanings = {
            fact: known[fact] if fact in known else self._embedder.topic(fact) for fact in facts
        }
        self._strike_out(known.keys() - self._meanings.keys())

    def follow(self, turns: Sequence[Turn]) -> None:
        is_new, self._turns = not self._turns, turns
        if is_new:  # what was replaced before this process began shows in the record
            self._strike_out(once_stored(turns))
        ids = {turn.id for turn in turns}
        self._recalled = {id_: facts for id_, facts in self._recalled.items() if id_ in ids}
        self._struck_out &= ids

    def bearing_on(self, question: str) -> list[str]:
        """Oldest first, so that of two that disagree the later has the last word."""
        if not self._meanings:
            return []
        scores = np.stack(list(self._meanings.values())) @ self._embedder.topic(question)
        least = max(NEAR, scores.max() - MARGIN)
        best = sorted(
            place for place in np.argsort(scores)[-MOST_RECALLED:] if scores[place] >= least
        )
        return [self.facts[place] for place in best]

    def with_facts(self, question: str, turn_id: str) -> str:
        facts = [] if _ABOUT_DESKMATE.match(question) else self.bearing_on(question)
        self._recalled[turn_id] = facts
        return _annotated(question, facts)

    def retold(self) -> list[Turn]:
        """The history for the model. What is struck out keeps its id, which marks its place."""
        turns: list[Turn] = []
        for exchange in exchanges(self._turns):
            first, *replies = exchange
            if is_erased(exchange) or first.id in self._struck_out:
                turns += [Turn(id=it.id, at=it.at, role=it.role, text="") for it in exchange]
            elif facts := self._recalled.get(first.id):
                turns += [
                    first.model_copy(update={"text": _annotated(first.text, facts)}),
                    *replies,
                ]
            else:
                turns += exchange
        return turns

    def _strike_out(self, facts: Collection[str]) -> None:
        """Every exchange so far that gives one away. Half a fact that was completed is not gone."""
        gone = [Trace(fact) for fact in facts if not is_kept(fact, self._meanings)]
        for exchange in exchanges(self._turns) if gone else ():
            recalled = self._recalled.get(exchange[0].id, [])
            if any(trace.text in recalled for trace in gone) or tells_any(exchange, gone):
                self._struck_out.add(exchange[0].id)


def _told(fact: str) -> str:
    """Told "my sister is Ana", even as a quotation, the embedded model takes her for its own."""
    return sentence(of_user(fact))


def _annotated(question: str, facts: Sequence[str]) -> str:
    return f"{question} ({' '.join(map(_told, facts))})" if facts else question
