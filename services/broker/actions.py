"""Carries out each action. What is said of it is read back from what was done."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import assert_never

from schemas import actions
from schemas.triggers import Trigger
from schemas.vision import PostureResetRequested
from services.broker import phrasing
from services.broker.conversation import Calendar
from services.broker.facts import Facts
from services.broker.interpreting import Interpreting
from services.broker.jobs import Jobs
from services.broker.phrasing import Refused
from services.broker.roster import Roster
from services.broker.triggers import Triggers
from services.broker.words import plain
from services.runtime.person import said_back
from services.runtime.service import Publish

BLIND = "I can't see right now, because the camera is off."
MOST_READ_OUT = 6


@dataclass
class Actions:
    triggers: Triggers
    jobs: Jobs
    interpreting: Interpreting
    roster: Roster
    began: datetime
    calendar: Calendar
    emit: Publish
    facts: Facts
    people_in_view: int = 0
    _done: tuple[str, actions.Action, str] | None = None  # the last: its turn, itself, its outcome
    _last_was_a_job: bool = False

    def perform(self, action: actions.Action, turn_id: str, now: float) -> str:
        """A turn that the user went on with ("...please") asks again for what is already done."""
        if self._done and self._done[:2] == (turn_id, action):
            return self._done[2]
        try:
            outcome = self._perform(action, turn_id, now)
        except Refused as refusal:
            outcome = str(refusal)
        self._done = (turn_id, action, outcome)
        return outcome

    def _perform(self, action: actions.Action, turn_id: str, now: float) -> str:
        date, sees = self.calendar(now), self.roster.ready("vision", now=now)
        match action:
            case actions.Watch() | actions.Timer():
                row = self.triggers.add(action, turn_id, date)
                self._last_was_a_job = False
                if sees or isinstance(action, actions.Timer) or action.when == "phrase":
                    return f"Okay, I'll {row.description}."
                return f"{BLIND} Once it's on, I'll {row.description}."
            case actions.Cancel():
                return self._cancel(action)
            case actions.ListTriggers():
                return self._list(date)
            case actions.ResetPosture():
                if not sees:
                    return BLIND
                self.emit(PostureResetRequested())
                return "Okay, I'll take the way you sit now as upright."
            case actions.Report():
                return self._report(action, date, sees)
            case actions.Translate():
                if not self.roster.ready("audio", "asr", now=now):
                    return "I can't interpret, because I can't hear you right now."
                self.interpreting.switch(on=True, language=action.language)
                return "Sure, go ahead. Speak English when you're done."
            case actions.Search() | actions.Chart():
                self.jobs.start(action, turn_id, date)
                self._last_was_a_job = True
                return (
                    "I'll look that up." if action.kind == "search" else "I'll work on the chart."
                )
            case actions.Remember():
                fact = self.facts.add(action.fact, turn_id, date)
                return phrasing.sentence(f"Okay, I'll remember {said_back(fact.text)}")
            case actions.Forget():
                return self._forget(action, turn_id)
            case actions.Recall():
                return self._recall()
            case _:
                assert_never(action)

    def _forget(self, forget: actions.Forget, turn_id: str) -> str:
        gone = [fact for fact in self.facts.rows if fact.text in forget.facts]
        self.facts.forget({fact.id for fact in gone})
        if len(gone) > 2:
            return f"Okay, I've forgotten all {len(gone)} of them."
        if gone:
            forgotten = ", and ".join(said_back(fact.text) for fact in gone)
            return phrasing.sentence(f"Okay, I've forgotten {forgotten}")
        if self._done and self._done[0] == turn_id and isinstance(self._done[1], actions.Forget):
            return self._done[2]  # the first half of this turn has already seen to it
        return "I remember nothing like that, so there's nothing to forget."

    def _recall(self) -> str:
        if not (rows := self.facts.rows):
            return "You haven't asked me to remember anything."
        said = phrasing.listed([said_back(fact.text) for fact in rows[-MOST_READ_OUT:]])
        more = f" The page lists all {len(rows)}." if len(rows) > MOST_READ_OUT else ""
        return phrasing.sentence(f"I remember {said}") + more

    def _cancel(self, cancel: actions.Cancel) -> str:
        jobs = [entry.job for entry in self.jobs.queue]
        rows = self.triggers.matching(cancel)
        if cancel.target == "latest" and self._last_was_a_job:
            jobs, rows = jobs[-1:], []
        elif cancel.target != "everything":
            jobs = []
        elif cancel.about:
            jobs = [job for job in jobs if job.action.kind in plain(cancel.about).split()]
        self.jobs.cancel([job.id for job in jobs])
        self.triggers.cancel({row.id for row in rows})
        dropped = [row.description for row in rows] + [f"finish the {j.action.kind}" for j in jobs]
        if not dropped:
            return "I found nothing like that to cancel."
        if len(dropped) > 2:
            return f"Okay, I've cancelled all {len(dropped)} of them."
        return f"Okay, I won't {', or '.join(dropped)}."

    def _list(self, date: datetime) -> str:
        rows: Sequence[Trigger] = self.triggers.rows
        if not rows:
            return "I'm not watching for anything, and no timer is running."
        said = [_read_out(row, date) for row in rows[:MOST_READ_OUT]]
        more = [f"And {len(rows) - MOST_READ_OUT} more."] if len(rows) > MOST_READ_OUT else []
        return " ".join(said + more)

    def _report(self, report: actions.Report, date: datetime, sees: bool) -> str:
        match report.about:
            case "time":
                return f"It's {phrasing.clock(date.time())}."
            case "date":
                return f"It's {date:%A, %B} {date.day}, {date.year}."
            case "elapsed":
                elapsed = phrasing.roughly((date - self.began).total_seconds())
                return f"We've been talking for {elapsed}."
            case "people" if not sees:
                return BLIND
            case "people" if self.people_in_view:
                return f"I see {phrasing.counted(self.people_in_view, 'person', 'people')}."
        return "I don't see anyone."


def _read_out(row: Trigger, date: datetime) -> str:
    rule = row.rule
    if not (isinstance(rule, actions.Timer) and row.due and rule.seconds) or rule.repeating:
        return f"I'll {row.description}."
    left = phrasing.roughly((row.due - date).total_seconds())
    if rule.say:
        return f'In {left}, I\'ll say "{rule.say.rstrip(".")}".'
    return f"Your timer for {phrasing.duration(rule.seconds)} has {left} to go."
