"""Maps the row ids in a version 1 recording to the ids that the same rows get in a replay."""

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


class IdOrder:
    """The row ids in each of the broker's tables during one run."""

    def __init__(self) -> None:
        self.by_table: dict[str, Sequence[str]] = dict.fromkeys(_TABLES.values(), ())

    def handle(self, event: Event) -> None:
        if table := _TABLES.get(type(event)):
            self.by_table[table] = [row.id for row in getattr(event, table)]


def renamed(event: Event, recorded: IdOrder, replayed: IdOrder) -> Event:
    """Replace the recorded row id in `event` with the id of the same row in the replay.

    Rows are matched newest first, because a replay lacks the rows created before the recording.
    """
    if field := _REFERENCES.get(type(event)):
        for table, old_ids in recorded.by_table.items():
            for old, new in zip(
                reversed(old_ids), reversed(replayed.by_table[table]), strict=False
            ):
                if old == getattr(event, field):
                    return event.model_copy(update={field: new})
    return event
