"""The table of facts that the user asked to have remembered."""

from collections.abc import Iterable

from schemas.facts import Fact, FactsChanged
from services.runtime.service import Publish


class Facts:
    def __init__(self, rows: Iterable[Fact], emit: Publish) -> None:
        self.rows = tuple(rows)
        self._emit = emit

    def save(self, fact: Fact) -> None:
        """Rows are sorted by time, so a fact that undo restores returns to its old place."""
        rows = (*(row for row in self.rows if row.id != fact.id), fact)
        self._replace_rows(tuple(sorted(rows, key=lambda row: row.at)))

    def delete(self, fact_id: str) -> None:
        self._replace_rows(tuple(row for row in self.rows if row.id != fact_id))

    def publish(self) -> None:
        self._emit(FactsChanged(facts=self.rows))

    def _replace_rows(self, rows: tuple[Fact, ...]) -> None:
        if rows != self.rows:
            self.rows = rows
            self.publish()
