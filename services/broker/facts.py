"""The facts that the user asked to have remembered. Nothing here guesses which one is meant."""

import hashlib
from collections.abc import Collection, Iterable
from datetime import datetime

from schemas.facts import MOST_FACTS, Fact, FactsChanged
from services.broker.phrasing import Refused
from services.runtime.service import Publish


class Facts:
    def __init__(self, rows: Iterable[Fact], emit: Publish) -> None:
        self.rows = tuple(rows)
        self._emit = emit
        self._last_added: tuple[str, str] | None = None  # the turn's id and the fact's

    def add(self, text: str, turn_id: str, date: datetime) -> Fact:
        """A turn that the user went on with replaces the half of a fact that it began with."""
        rows = [row for row in self.rows if (turn_id, row.id) != self._last_added]
        # The id comes from the words, so that it repeats in a replay.
        fact = Fact(id=hashlib.sha256(text.encode()).hexdigest()[:12], at=date, text=text)
        others = [row for row in rows if row.text.casefold() != text.casefold()]
        if len(others) >= MOST_FACTS:
            raise Refused(f"I can't keep more than {MOST_FACTS} facts. Have me forget one first.")
        self._last_added = (turn_id, fact.id) if others == rows else None
        self._become((*others, fact))
        return fact

    def forget(self, ids: Collection[str]) -> None:
        self._become(tuple(row for row in self.rows if row.id not in ids))

    def publish(self) -> None:
        self._emit(FactsChanged(facts=self.rows))

    def _become(self, rows: tuple[Fact, ...]) -> None:
        if rows != self.rows:
            self.rows = rows
            self.publish()
