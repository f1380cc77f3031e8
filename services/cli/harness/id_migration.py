"""Rows had other ids in version 1, so a replay must rename the rows that its inputs name."""

from collections.abc import Sequence

from schemas.base import Event
from schemas.facts import FactsChanged, ForgetRequested
from schemas.jobs import CancelRequested, JobFinished, JobsChanged
from schemas.triggers import TriggersChanged

_TABLES: dict[type[Event], str] = {
    TriggersChanged: "triggers",
    FactsChanged: "facts",
    JobsChanged: "running",
}
_REFERENCES: dict[type[Event], str] = {
    CancelRequested: "id",
    ForgetRequested: "id",
    JobFinished: "job_id",
}


class Ids:
    """Those in each of the broker's tables, in one run."""

    def __init__(self) -> None:
        self.by_table: dict[str, Sequence[str]] = dict.fromkeys(_TABLES.values(), ())

    def take(self, event: Event) -> None:
        if table := _TABLES.get(type(event)):
            self.by_table[table] = [row.id for row in getattr(event, table)]


def renamed(event: Event, then: Ids, now: Ids) -> Event:
    """Rows are paired from the newest, as a replay lacks those from before the recording."""
    if field := _REFERENCES.get(type(event)):
        for table, old_ids in then.by_table.items():
            for old, new in zip(reversed(old_ids), reversed(now.by_table[table]), strict=False):
                if old == getattr(event, field):
                    return event.model_copy(update={field: new})
    return event
