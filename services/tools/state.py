"""The read-only snapshot that a tool sees. A tool changes things only through its `Outcome`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from schemas.base import Event
from schemas.conversation import Turn
from schemas.facts import Fact
from schemas.jobs import Drawing, Job
from schemas.tool_calls import CallResult
from schemas.triggers import Alert, Trigger
from services.text.exchanges import exchanges

Row = Trigger | Alert | Fact | Job | Drawing

# How far back "it" and "that" can refer.
RECENT_EXCHANGES = 4
RECENT = timedelta(minutes=30)


@dataclass(frozen=True)
class Change:
    """What one turn changed. Undoing it deletes `after`, saves `before` and sends `inverse`."""

    turn_id: str
    doing: str  # as in `Outcome`
    before: tuple[Row, ...] = ()
    after: tuple[Row, ...] = ()
    inverse: tuple[Event, ...] = ()


@dataclass(frozen=True)
class State:
    now: datetime  # in the user's zone
    turn_id: str = ""
    turns: Sequence[Turn] = ()  # those before this turn
    triggers: Sequence[Trigger] = ()
    alerts: Sequence[Alert] = ()
    facts: Sequence[Fact] = ()
    jobs: Sequence[Job] = ()
    drawings: Sequence[Drawing] = ()

    # Only the broker knows the rest, so a handler has it and a reader does not.
    new_id: str = ""  # for a row that this call adds
    results: Sequence[CallResult] = ()  # of this turn's earlier calls
    confirmed: bool = False  # the user has said yes to this exact call
    changes: Sequence[Change] = ()  # oldest first
    ready: frozenset[str] = frozenset()  # the names of the services that are ready
    people_in_view: int = 0
    began: datetime | None = None  # when the conversation began

    @property
    def rows(self) -> Iterator[Row]:
        for table in (self.triggers, self.alerts, self.facts, self.jobs, self.drawings):
            yield from table

    @cached_property
    def recent(self) -> list[Sequence[Turn]]:
        """The exchanges that are recent enough for "it" to refer to, latest first."""
        latest = list(exchanges(self.turns))[-RECENT_EXCHANGES:]
        return [turns for turns in reversed(latest) if self.now - turns[-1].at < RECENT]

    @property
    def last_results(self) -> list[CallResult]:
        """The results of the calls in the previous exchange."""
        return [result for turns in self.recent[:1] for turn in turns for result in turn.calls]

    @property
    def pending_question(self) -> CallResult | None:
        """The call whose question this turn may answer."""
        return next((it for it in self.last_results if it.question and it.said), None)

    @cached_property
    def focus(self) -> list[Row]:
        """The rows that "it" refers to: those last changed, mentioned or rung, if they exist."""
        mentions = [(alert.due, {alert.id}) for alert in self.alerts]
        for turn in (turn for turns in self.recent for turn in turns):
            if ids := {row_id for result in turn.calls for row_id in result.ids}:
                mentions.append((turn.at, ids))
        if ids := next((set(it.ids) for it in reversed(self.results) if it.ids), set()):
            mentions = [(self.now, ids)]
        _, latest = max(mentions, key=lambda mention: mention[0], default=(None, set()))
        return [row for row in self.rows if row.id in latest]
