"""The table of triggers: what to announce, and when. Free of I/O.

It uses calendar times, because a timer must survive a restart and count a laptop's sleep.
"""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from schemas import vision
from schemas.base import Event
from schemas.hearing import FinalTranscript, PartialTranscript, UserTyped
from schemas.replies import AnnouncementRequested
from schemas.schedule import Schedule
from schemas.triggers import Condition, Timer, Trigger, TriggersChanged, Watch
from services.broker.replies.announcements import AnnouncementQueue
from services.broker.tables.alerts import Alerts, alert_id
from services.runtime.clocks import in_local_zone
from services.runtime.service import Publish
from services.text.times import next_due
from services.text.words import normalise
from services.tools.timers.wording import LATE_S, message
from services.tools.watches.conditions import announcement

OLDEST_FRAME_S = 2.0  # what an older frame shows may no longer be true
SIGHTING_FRESH_S = 6.0
SLOUCH_FRESH_S = 20.0  # slouching lasts, so its announcement can wait for the end of a reply
# A timer that repeats this often is said once each time, with no chime.
MAX_SHORT_INTERVAL_S = 300.0
WEEK = timedelta(weeks=1)


class Triggers:
    def __init__(
        self,
        rows: Iterable[Trigger],
        alerts: Alerts,
        announcements: AnnouncementQueue,
        emit: Publish,
    ) -> None:
        self._rows = {row.id: row for row in rows}
        self._alerts = alerts
        self._announcements = announcements
        self._emit = emit
        self._fired_at: dict[str, datetime] = {}
        self._turn: int | str | None = None
        self._said_this_turn: dict[str, int] = {}

    @property
    def rows(self) -> tuple[Trigger, ...]:
        return tuple(self._rows.values())

    @property
    def due(self) -> datetime | None:
        return min((row.due for row in self._rows.values() if row.due), default=None)

    @property
    def need_sight(self) -> bool:
        return any(isinstance(row.rule, Watch) and row.rule.when != "phrase" for row in self.rows)

    def save(self, row: Trigger) -> None:
        if isinstance(row.rule, Timer) and not row.due:  # paused
            self._announcements.withdraw({row.id})
        self._rows[row.id] = row
        self.publish()

    def delete(self, row_id: str) -> None:
        """Delete a trigger, with its alert and its waiting announcements."""
        if row := self._rows.get(row_id):
            self._announcements.withdraw({_cause(row)})
            self._alerts.delete(alert_id(row_id))
            self._remove(row)

    def publish(self) -> None:
        self._emit(TriggersChanged(triggers=self.rows))

    def handle(self, event: Event, now: datetime) -> None:
        match event:
            case vision.PoseStateChanged(state="upright"):
                self._announcements.withdraw({"slouch"})
            case vision.Sighting(restated=False) if event.age_s <= OLDEST_FRAME_S:
                for row, rule in self._watches(_seen_in(event)):
                    fresh_s = SLOUCH_FRESH_S if rule.when == "slouch" else SIGHTING_FRESH_S
                    self._fire_watch(row, rule, fresh_s, now)
            case PartialTranscript() | FinalTranscript():
                self._match_phrases(event.first_segment, event.text, now)
            case UserTyped():
                self._match_phrases(event.turn_id, event.text, now)

    def tick(self, now: datetime) -> None:
        for row in self.rows:
            if isinstance(row.rule, Timer) and row.due and row.due <= now:
                self._fire_timer(row, row.rule, row.due, now)

    def handle_clock_change(self, set_by: timedelta, new_zone: bool, now: datetime) -> None:
        """A countdown keeps its length, and a scheduled timer follows the new time."""
        for row in self.rows:
            if not (isinstance(row.rule, Timer) and (due := row.due)):
                continue
            schedule = row.rule.schedule and _begun_by(row.rule.schedule, set_by, now)
            if not schedule:
                due += set_by
            elif new_zone and due > now:
                # In the new zone, its time may already have passed.
                due = _next(schedule, now) or now
            else:  # a small step back must not ring again what has just rung
                due = min(due, _next(schedule, now + timedelta(seconds=LATE_S)) or due)
            rule = row.rule.model_copy(update={"schedule": schedule})
            self._rows[row.id] = row.model_copy(update={"rule": rule, "due": due})
        self.publish()

    def _watches(self, wanted: set[Condition]) -> list[tuple[Trigger, Watch]]:
        rules = ((row, row.rule) for row in self.rows)
        return [(row, r) for row, r in rules if isinstance(r, Watch) and r.when in wanted]

    def _match_phrases(self, turn: int | str, text: str, now: datetime) -> None:
        """Each transcript repeats the turn's earlier words, so only a new mention fires."""
        if turn != self._turn:
            self._turn, self._said_this_turn = turn, {}
        for row, rule in self._watches({"phrase"}):
            phrase = re.escape(normalise(rule.phrase or ""))
            mentions = len(re.findall(rf"(?<!\S){phrase}(?!\S)", normalise(text)))
            if mentions > self._said_this_turn.get(row.id, 0):
                self._said_this_turn[row.id] = mentions
                self._fire_watch(row, rule, SIGHTING_FRESH_S, now)

    def _fire_watch(self, row: Trigger, rule: Watch, fresh_s: float, now: datetime) -> None:
        last = self._fired_at.get(row.id)
        if last and abs(now - last).total_seconds() < row.cooldown_s:
            return
        self._fired_at[row.id] = now
        self._emit(
            AnnouncementRequested(
                text=announcement(rule, row.fired + 1),
                is_prompt=bool(rule.respond and not rule.say),
                fresh_for_s=fresh_s,
                urgent=rule.when == "phrase",
                cause=_cause(row),
            )
        )
        self._count_firing(row, again=not rule.once, due=None)

    def _fire_timer(self, row: Trigger, rule: Timer, due: datetime, now: datetime) -> None:
        upcoming = _next(rule.schedule, now) if rule.schedule else None
        if rule.repeating and rule.seconds:
            # Count from the due time, not from now, so that the interval never drifts.
            interval = timedelta(seconds=rule.seconds)
            due += interval * ((now - due) // interval)
            upcoming = due + interval
        if upcoming and rule.seconds and rule.seconds <= MAX_SHORT_INTERVAL_S:
            fresh_s = (upcoming - now).total_seconds()
            self._emit(
                AnnouncementRequested(
                    text=message(rule), fresh_for_s=fresh_s, cause=row.id, notice=True
                )
            )
        else:
            self._alerts.ring(row.id, rule, due, now)
        self._count_firing(row, again=rule.repeating and upcoming is not None, due=upcoming)

    def _count_firing(self, row: Trigger, again: bool, due: datetime | None) -> None:
        if again:
            self.save(row.model_copy(update={"fired": row.fired + 1, "due": due}))
        else:
            self._remove(row)

    def _remove(self, row: Trigger) -> None:
        del self._rows[row.id]
        self._fired_at.pop(row.id, None)
        self.publish()


def _next(schedule: Schedule, after: datetime) -> datetime | None:
    due = next_due(schedule, in_local_zone(after))
    return due and due.astimezone()


def _begun_by(schedule: Schedule, set_by: timedelta, now: datetime) -> Schedule:
    """Keep a running series running when the clock is set back to before its start."""
    if set_by >= timedelta() or not schedule.recurrence or "COUNT" in schedule.recurrence:
        return schedule
    earlier = schedule.model_copy(update={"start": schedule.start + WEEK * (set_by // WEEK)})
    return earlier if _next(earlier, now - set_by) == _next(schedule, now - set_by) else schedule


def _cause(row: Trigger) -> str:
    return row.rule.when if isinstance(row.rule, Watch) else row.id


def _seen_in(event: vision.Sighting) -> set[Condition]:
    match event:
        case vision.PersonCountChanged():
            counts: dict[Condition, int] = {
                "person_enters": event.entered,
                "person_leaves": event.left,
            }
            return {condition for condition, count in counts.items() if count}
        case vision.PoseStateChanged(state="slouching"):
            return {"slouch"}
        case vision.HandRaised():
            return {"hand_raised"}
        case vision.RepetitionCompleted():
            return {"repetition"}
    return set()
