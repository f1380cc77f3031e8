"""The broker's tables as it last published them, for the tools' readers."""

from dataclasses import replace
from datetime import datetime

from schemas.base import Event
from schemas.conversation import History
from schemas.facts import FactsChanged
from schemas.jobs import JobsChanged
from schemas.triggers import AlertsChanged, TriggersChanged
from services.text.exchanges import before
from services.tools.state import State


class TableMirror:
    inputs = (History, TriggersChanged, AlertsChanged, FactsChanged, JobsChanged)

    def __init__(self) -> None:
        self._state = State(datetime.min)

    def handle(self, event: Event) -> None:
        match event:
            case History():
                self._state = replace(self._state, turns=event.turns)
            case TriggersChanged():
                self._state = replace(self._state, triggers=event.triggers)
            case AlertsChanged():
                self._state = replace(self._state, alerts=event.alerts)
            case FactsChanged():
                self._state = replace(self._state, facts=event.facts)
            case JobsChanged():
                self._state = replace(self._state, jobs=event.running, drawings=event.drawings)

    def state(self, now: datetime, turn_id: str | None) -> State:
        turns = before(self._state.turns, turn_id)
        return replace(self._state, now=now, turn_id=turn_id or "", turns=turns)
