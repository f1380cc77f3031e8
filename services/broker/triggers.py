"""The triggers table: what to speak up about, and when. Free of I/O.

Its times are calendar times, as a timer must outlast a restart and count a laptop's sleep.
"""

import re
from collections.abc import Container, Iterable
from datetime import datetime, time, timedelta

from schemas.actions import Cancel, Condition, Timer, Watch
from schemas.base import Event
from schemas.hearing import FinalTranscript, PartialTranscript, UserTyped
from schemas.replies import AnnouncementRequested
from schemas.triggers import Trigger, TriggersChanged
from schemas.vision import PoseStateChanged, Sighting
from services.broker import conditions, phrasing
from services.broker.floor import Floor
from services.broker.phrasing import Refused
from services.broker.words import plain
from services.runtime.service import Publish

MOST_TRIGGERS = 100
SHORTEST_INTERVAL_S = 1.0
OLDEST_FRAME_S = 2.0  # what an older frame shows may be over by now
SIGHTING_FRESH_S = 6.0
SLOUCH_FRESH_S = 20.0  # it lasts, so it can wait for the end of a reply
TIMER_FRESH_S = 3600.0
LATE_S = 60.0  # a timer that fires later than this says so


class Triggers:
    def __init__(self, rows: Iterable[Trigger], floor: Floor, emit: Publish) -> None:
        self._rows = {row.id: row for row in rows}
        self._floor = floor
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

    def add(self, rule: Watch | Timer, turn_id: str, now: datetime) -> Trigger:
        """A turn that the user went on with replaces its row. So does the same watch, set again."""
        due = _first_due(rule, now) if isinstance(rule, Timer) else None
        if isinstance(rule, Watch) and rule.when == "phrase" and not plain(rule.phrase or ""):
            raise Refused("I didn't catch which words to listen for.")
        row = Trigger(
            id=f"{turn_id}-{_subject(rule)}",
            rule=rule,
            description=conditions.describe(rule),
            due=due,
            cooldown_s=conditions.WORDINGS[rule.when].cooldown_s if isinstance(rule, Watch) else 0,
        )
        others = {id: old for id, old in self._rows.items() if not _replaces(row, old)}
        timers = [id for id, old in others.items() if isinstance(old.rule, Timer)]
        if isinstance(rule, Timer) and rule.replaces_last and timers and row.id not in self._rows:
            del others[timers[-1]]
        if len(others) >= MOST_TRIGGERS:
            raise Refused(f"I can keep {MOST_TRIGGERS} triggers at most. Cancel some first.")
        self._rows = others | {row.id: row}
        self.publish()
        return row

    def matching(self, cancel: Cancel) -> list[Trigger]:
        if cancel.target == "latest":
            return list(self.rows[-1:])
        rows = [row for row in self.rows if cancel.target in _targets(row.rule)]
        if cancel.seconds is not None:
            rows = [row for row in rows if getattr(row.rule, "seconds", None) == cancel.seconds]
        if cancel.at is not None:
            rows = [row for row in rows if _rings_at(row.rule, cancel.at)]
        if cancel.about:
            shared = {row.id: _words_shared(row, cancel.about) for row in rows}
            named = [row for row in rows if shared[row.id] == max(1, *shared.values())]
            # The condition alone identifies a watch; a timer may be one of many.
            if named or cancel.target not in conditions.WORDINGS or cancel.target == "phrase":
                return named
        return rows

    def cancel(self, ids: Container[str]) -> None:
        if rows := [row for row in self.rows if row.id in ids]:
            self._floor.withdraw({_cause(row) for row in rows})
            self._remove(rows)

    def publish(self) -> None:
        self._emit(TriggersChanged(triggers=self.rows))

    def notice(self, event: Event, now: datetime) -> None:
        if isinstance(event, PoseStateChanged) and event.state == "upright":
            self._floor.withdraw({"slouch"})
        elif isinstance(event, Sighting) and not event.restated and event.age_s <= OLDEST_FRAME_S:
            seen = conditions.seen_in(event)
            for row, rule in self._watches(seen):
                fresh_s = SLOUCH_FRESH_S if rule.when == "slouch" else SIGHTING_FRESH_S
                self._fire_watch(row, rule, fresh_s, now)
        elif isinstance(event, PartialTranscript | FinalTranscript):
            self._listen(event.first_segment, event.text, now)
        elif isinstance(event, UserTyped):
            self._listen(event.turn_id, event.text, now)

    def tick(self, now: datetime) -> None:
        for row in self.rows:
            if isinstance(row.rule, Timer) and row.due and row.due <= now:
                self._fire_timer(row, row.rule, row.due, now)

    def follow_clock(self, set_by: timedelta, new_zone: bool, now: datetime) -> None:
        """A wait keeps its length, and an alarm goes by what the clock now says."""
        for row in self.rows:
            if not (isinstance(row.rule, Timer) and (due := row.due)):
                continue
            if row.rule.at is None:
                due += set_by
            elif new_zone and due > now:
                due = _first_due(row.rule, now)
            else:  # a small step back must not ring again what has just rung
                due = min(due, _first_due(row.rule, now + timedelta(seconds=LATE_S)))
            self._rows[row.id] = row.model_copy(update={"due": due})
        self.publish()

    def _watches(self, wanted: set[Condition]) -> list[tuple[Trigger, Watch]]:
        rules = ((row, row.rule) for row in self.rows)
        return [(row, r) for row, r in rules if isinstance(r, Watch) and r.when in wanted]

    def _listen(self, turn: int | str, text: str, now: datetime) -> None:
        """Each transcript repeats the turn's words, so only a further mention fires."""
        if turn != self._turn:
            self._turn, self._said_this_turn = turn, {}
        for row, rule in self._watches({"phrase"}):
            phrase = re.escape(plain(rule.phrase or ""))
            mentions = len(re.findall(rf"(?<!\S){phrase}(?!\S)", plain(text)))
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
                text=conditions.words_for(rule, row.fired + 1),
                is_prompt=bool(rule.respond and not rule.say),
                fresh_for_s=fresh_s,
                urgent=rule.when == "phrase",
                cause=_cause(row),
            )
        )
        self._count_firing(row, again=not rule.once, due=None)

    def _fire_timer(self, row: Trigger, rule: Timer, due: datetime, now: datetime) -> None:
        text = conditions.words_for(rule, row.fired + 1)
        late_s = (now - due).total_seconds()
        if late_s > LATE_S and (rule.at is not None or not rule.repeating):
            if rule.at is not None and not rule.say:
                text = f"You had an alarm for {phrasing.clock(rule.at)}."
            text = f"{phrasing.sentence(text)} That was due {phrasing.roughly(late_s)} ago."
        if rule.at is None and rule.seconds:
            # Counted from the schedule, not from now, so that the beat never drifts.
            due += timedelta(seconds=rule.seconds * (late_s // rule.seconds + 1))
        else:
            due = _first_due(rule, now)
        until_next_s = (due - now).total_seconds() if rule.repeating else TIMER_FRESH_S
        fresh_s = min(until_next_s, TIMER_FRESH_S)
        self._emit(AnnouncementRequested(text=text, fresh_for_s=fresh_s, cause=_cause(row)))
        self._count_firing(row, again=rule.repeating, due=due)

    def _count_firing(self, row: Trigger, again: bool, due: datetime | None) -> None:
        if again:
            self._rows[row.id] = row.model_copy(update={"fired": row.fired + 1, "due": due})
            self.publish()
        else:
            self._remove([row])

    def _remove(self, rows: Iterable[Trigger]) -> None:
        for row in rows:
            del self._rows[row.id]
            self._fired_at.pop(row.id, None)
        self.publish()


def _first_due(timer: Timer, now: datetime) -> datetime:
    if timer.at is not None:
        # By local date, so that "at seven" stays at seven when the clocks change.
        days = (now.astimezone().date() + timedelta(days=ahead) for ahead in (0, 1))
        return next(
            at for day in days if (at := datetime.combine(day, timer.at).astimezone()) > now
        )
    seconds = timer.seconds or 0
    if timer.repeating and seconds < SHORTEST_INTERVAL_S:
        raise Refused("I can't repeat something more often than once a second.")
    return now + timedelta(seconds=seconds)


def _subject(rule: Watch | Timer) -> str:
    return rule.when if isinstance(rule, Watch) else "timer"


def _cause(row: Trigger) -> str:
    return row.rule.when if isinstance(row.rule, Watch) else row.id


def _targets(rule: Watch | Timer) -> set[str]:
    return {_subject(rule), "everything", "watches" if isinstance(rule, Watch) else "timer"}


def _replaces(new: Trigger, old: Trigger) -> bool:
    return new.id == old.id or (isinstance(new.rule, Watch) and new.rule == old.rule)


def _rings_at(rule: Watch | Timer, at: time) -> bool:
    """People leave out "in the morning" when they name an alarm that is already set."""
    if not isinstance(rule, Timer) or rule.at is None:
        return False
    return (rule.at.hour % 12, rule.at.minute) == (at.hour % 12, at.minute)


def _words_shared(row: Trigger, about: str) -> int:
    """By the first letters of words, so that "stretching" finds "stretch"."""

    def stems(text: str) -> set[str]:
        return {word[:5].rstrip("s") for word in plain(text).split()} - {"the", "my", "to", "a"}

    own_words = f"{row.rule.say or ''} {getattr(row.rule, 'phrase', None) or ''}"
    return len(stems(about) & stems(own_words))
