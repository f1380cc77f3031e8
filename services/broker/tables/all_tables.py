"""The four tables together, for the operations that concern all of them. Free of I/O."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from schemas.conversation import Turn
from schemas.facts import Fact
from schemas.jobs import Drawing, Job
from schemas.triggers import Alert, Trigger
from services.broker.replies.announcements import AnnouncementQueue
from services.broker.saved_state import SavedConversation, SavedState
from services.broker.tables.alerts import Alerts
from services.broker.tables.facts import Facts
from services.broker.tables.jobs import Jobs
from services.broker.tables.triggers import Triggers
from services.broker.tool_calls import Table, WriteAhead
from services.runtime.clocks import Jump
from services.runtime.service import Publish


class Tables:
    def __init__(
        self,
        saved: SavedState,
        conversation: SavedConversation,
        facts: Iterable[Fact],
        announcements: AnnouncementQueue,
        job_context: Callable[[datetime], tuple[Turn, ...]],
        emit: Publish,
    ) -> None:
        self.alerts = Alerts(saved.alerts, announcements, emit)
        self.triggers = Triggers(saved.triggers, self.alerts, announcements, emit)
        self.jobs = Jobs(conversation.jobs, conversation.drawings, job_context, emit)
        self.facts = Facts(facts, emit)
        self.by_row_type: dict[type, Table] = {
            Trigger: self.triggers,
            Alert: self.alerts,
            Fact: self.facts,
            Job: self.jobs,
            Drawing: self.jobs.drawings,
        }

    @property
    def due(self) -> datetime | None:
        return min(filter(None, (self.triggers.due, self.alerts.due, self.jobs.due)), default=None)

    def delete(self, row_id: str, write_ahead: WriteAhead) -> tuple[Fact, ...]:
        """Delete a row from whichever table has it, and return it if it was a fact.

        If the deletion cannot be saved, `OSError` is raised and nothing changes.
        """
        facts = tuple(fact for fact in self.facts.rows if fact.id == row_id)
        write_ahead((), [*facts, *(row for row in self.triggers.rows if row.id == row_id)])
        for table in (self.triggers, self.alerts, self.jobs, self.facts):
            table.delete(row_id)
        return facts

    def handle_clock_jump(self, jump: Jump, now: datetime) -> None:
        """Time asleep counts for a timer but not for a job. Setting the clock affects neither."""
        set_by = timedelta(seconds=jump.set_by_s)
        self.triggers.handle_clock_change(set_by, jump.new_zone, now)
        self.jobs.postpone(set_by + timedelta(seconds=jump.slept_s))
        self.alerts.postpone(set_by)
