"""Gives the model the stored facts that are relevant to a question, and hides outdated ones.

A fact is appended to the question that needed it, and stays there in the history. So the prompt
still grows only at its end, and a question that needs no fact costs no extra tokens.
"""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from schemas.conversation import Turn
from services.text.embedding import Embedder, Floats
from services.text.exchanges import exchanges
from services.text.patterns import pattern
from services.text.phrasing import sentence
from services.text.pronouns import of_user
from services.tools.facts.lookup import MARGIN, NEAR
from services.tools.facts.traces import Trace, is_covered_by, is_erased, may_reveal_any, once_stored

MAX_RETRIEVED = 3

# "What's your name?" is very like "my name is Sam", but is not about the user.
_ABOUT_DESKMATE = pattern(
    r"^(?!.*\b(?:I|me|my|we|our)\b).*\b(?:your|(?:do|are) you(?! know| remember| recall| think))\b"
)


class FactRetriever:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._embeddings: dict[str, Floats] = {}  # by fact, oldest first
        self._turns: Sequence[Turn] = ()
        # Both are keyed by the id of the user's turn, which identifies the whole exchange.
        self._retrieved: dict[str, list[str]] = {}
        self._redacted: set[str] = set()

    @property
    def facts(self) -> list[str]:
        return list(self._embeddings)

    def set_facts(self, facts: Iterable[str]) -> None:
        known = self._embeddings
        self._embeddings = {
            fact: known[fact] if fact in known else self._embedder.topic(fact) for fact in facts
        }
        self._redact(known.keys() - self._embeddings.keys())

    def set_history(self, turns: Sequence[Turn]) -> None:
        is_new, self._turns = not self._turns, turns
        if is_new:  # the history shows which facts were replaced before this process started
            self._redact(once_stored(turns))
        ids = {turn.id for turn in turns}
        self._retrieved = {id_: facts for id_, facts in self._retrieved.items() if id_ in ids}
        self._redacted &= ids

    def relevant_to(self, question: str) -> list[str]:
        """The facts relevant to a question, oldest first, so that the newer wins a conflict."""
        if not self._embeddings:
            return []
        scores = np.stack(list(self._embeddings.values())) @ self._embedder.topic(question)
        threshold = max(NEAR, scores.max() - MARGIN)
        best = sorted(
            index for index in np.argsort(scores)[-MAX_RETRIEVED:] if scores[index] >= threshold
        )
        return [self.facts[index] for index in best]

    def with_facts(self, question: str, turn_id: str) -> str:
        """The question with its relevant facts appended. The history will show it the same way."""
        facts = [] if _ABOUT_DESKMATE.match(question) else self.relevant_to(question)
        self._retrieved[turn_id] = facts
        return _annotated(question, facts)

    def history_for_model(self) -> list[Turn]:
        """The history for the model. A redacted turn loses its text but keeps its id and place."""
        turns: list[Turn] = []
        for exchange in exchanges(self._turns):
            first, *replies = exchange
            if is_erased(exchange) or first.id in self._redacted:
                turns += [Turn(id=it.id, at=it.at, role=it.role, text="") for it in exchange]
            elif facts := self._retrieved.get(first.id):
                turns += [
                    first.model_copy(update={"text": _annotated(first.text, facts)}),
                    *replies,
                ]
            else:
                turns += exchange
        return turns

    def _redact(self, facts: Collection[str]) -> None:
        """Redacts every exchange so far that reveals one of these removed facts.

        A partial fact that was replaced by its complete form does not count as removed.
        """
        gone = [Trace(fact) for fact in facts if not is_covered_by(fact, self._embeddings)]
        for exchange in exchanges(self._turns) if gone else ():
            retrieved = self._retrieved.get(exchange[0].id, [])
            if any(trace.text in retrieved for trace in gone) or may_reveal_any(exchange, gone):
                self._redacted.add(exchange[0].id)


def _in_third_person(fact: str) -> str:
    """The fact in the third person.

    Given "my sister is Ana", even as a quotation, the embedded model says that Ana is its own
    sister.
    """
    return sentence(of_user(fact))


def _annotated(question: str, facts: Sequence[str]) -> str:
    return f"{question} ({' '.join(map(_in_third_person, facts))})" if facts else question
