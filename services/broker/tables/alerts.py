"""Timers that have fallen due. Free of I/O.

Each is announced until the user answers, up to `MAX_ANNOUNCEMENTS` times. An alert that got no
answer is announced once more when the user next speaks or comes into view.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from schemas.replies import AnnouncementRequested
from schemas.triggers import Alert, AlertsChanged, Timer
from services.broker.replies.announcements import AnnouncementQueue
from services.runtime.service import Publish
from services.tools.timers.wording import announcement

MAX_ANNOUNCEMENTS = 4
REPEAT_INTERVAL = timedelta(seconds=30)
KEPT_WHEN_ANSWERED = timedelta(minutes=10)  # for a late "snooze", or "make it ten minutes"
MAX_ALERTS = 100
MISSED_FRESH_S = 3600.0


def alert_id(trigger_id: str) -> str:
    return f"{trigger_id}-alert"


class Alerts:
    def __init__(
        self, rows: Iterable[Alert], announcements: AnnouncementQueue, emit: Publish
    ) -> None:
        self._rows = {row.id: _resumed(row) for row in rows}
        self._announcements = announcements
        self._emit = emit

    @property
    def rows(self) -> tuple[Alert, ...]:
        return tuple(self._rows.values())

    @property
    def due(self) -> datetime | None:
        return min((row.next_at for row in self._rows.values() if row.next_at), default=None)

    def ring(self, trigger_id: str, rule: Timer, due: datetime, now: datetime) -> None:
        """Start an alert. It replaces any earlier alert of the same timer."""
        self._rows.pop(alert_id(trigger_id), None)
        if len(self._rows) >= MAX_ALERTS:
            self.delete(self.rows[0].id)
        self._announce(Alert(id=alert_id(trigger_id), rule=rule, due=due), now)

    def save(self, row: Alert) -> None:
        if row.state == "answered":
            self._announcements.withdraw({row.id})
        self._rows[row.id] = row
        self.publish()

    def delete(self, row_id: str) -> None:
        if self._rows.pop(row_id, None):
            self._announcements.withdraw({row_id})
            self.publish()

    def publish(self) -> None:
        self._emit(AlertsChanged(alerts=self.rows))

    def tick(self, now: datetime) -> None:
        for row in self.rows:
            if row.next_at is None or now < row.next_at:
                continue
            if row.state == "answered":
                self.delete(row.id)
            elif row.times_told >= MAX_ANNOUNCEMENTS:
                self.save(row.model_copy(update={"state": "missed", "next_at": None}))
            elif now - row.next_at > REPEAT_INTERVAL:
                # After a sleep or a shutdown the count starts again, so that the user's next words
                # do not acknowledge an old announcement.
                self._announce(row.model_copy(update={"times_told": 0}), now)
            else:
                self._announce(row, now)

    def mark_announced(self, cause: str | None, now: datetime) -> None:
        """Count an announcement once it was spoken, so that a long reply cannot use them up."""
        if (row := self._rows.get(cause or "")) and row.state == "ringing":
            update = {"times_told": row.times_told + 1, "next_at": now + REPEAT_INTERVAL}
            self.save(row.model_copy(update=update))

    def acknowledge(self, turn_id: str | None, now: datetime) -> None:
        """Whatever the user says after an alert shows that they have heard it."""
        for row in self.rows:
            if row.state == "ringing" and row.times_told:
                self._mark_answered(row, turn_id, now)
        self.announce_missed(now)

    def announce_missed(self, now: datetime) -> None:
        for row in self.rows:
            if row.state == "missed":
                self._mark_answered(row, None, now)
                text = f"You missed this. {announcement(row.rule, row.due, now)}"
                self._emit(
                    AnnouncementRequested(text=text, fresh_for_s=MISSED_FRESH_S, notice=True)
                )

    def postpone(self, by: timedelta) -> None:
        """Shift every alert after the clock was set."""
        for row in self.rows:
            times = {"due": row.due + by, "next_at": row.next_at and row.next_at + by}
            self.save(row.model_copy(update=times))

    def _mark_answered(self, row: Alert, turn_id: str | None, now: datetime) -> None:
        until = now + KEPT_WHEN_ANSWERED
        self.save(
            row.model_copy(update={"state": "answered", "answered_by": turn_id, "next_at": until})
        )

    def _announce(self, row: Alert, now: datetime) -> None:
        self._announcements.withdraw({row.id})
        self.save(row.model_copy(update={"next_at": now + REPEAT_INTERVAL}))
        self._emit(
            AnnouncementRequested(
                text=announcement(row.rule, row.due, now),
                fresh_for_s=REPEAT_INTERVAL.total_seconds(),
                cause=row.id,
                chime=True,
                notice=True,
            )
        )


def _resumed(row: Alert) -> Alert:
    """An alert that had not been announced when the broker stopped is announced at once."""
    is_pending = row.state == "ringing" and not row.times_told
    return row.model_copy(update={"next_at": row.due}) if is_pending else row
