"""Reads the turn state that the broker publishes, and the text of the current reply."""

import math
from dataclasses import dataclass

from schemas.base import Event
from schemas.replies import ReplyFinished, ReplyHeard, ReplyOpened, ReplyText
from schemas.system import SILENT_S, Heartbeat
from schemas.turn_state import TurnStateChanged
from services.runtime.health import ServiceHealth
from services.runtime.processes import HUB_HOST

IDLE = TurnStateChanged()


class TurnStateTracker:
    """Holds the latest state for as long as the broker's heartbeat shows that it is running."""

    inputs = (TurnStateChanged, Heartbeat)

    def __init__(self) -> None:
        self._state = IDLE
        self._health = ServiceHealth()

    @property
    def expires_at(self) -> float:
        """When the state lapses, unless the broker is heard from again."""
        return self._health[HUB_HOST].deadline if HUB_HOST in self._health else -math.inf

    def handle(self, event: Event, now: float) -> None:
        match event:
            case TurnStateChanged():
                self._state = event
                self._health.expect(HUB_HOST, now, within_s=SILENT_S)
            case Heartbeat() if event.service == HUB_HOST:
                self._health.record(event, now)
                if event.state != "ready":
                    self._state = IDLE

    def state(self, now: float) -> TurnStateChanged:
        return self._state if now < self.expires_at else IDLE


@dataclass
class ReplyBuffer:
    """Collects the text of the reply that was opened last."""

    inputs = (ReplyOpened, ReplyText, ReplyHeard, ReplyFinished)

    id: str | None = None
    text: str = ""
    heard: int | None = None  # characters; None until playback begins
    finished: bool = False  # no more text will come

    def handle(self, event: Event) -> None:
        match event:
            case ReplyOpened():
                self.id, self.text, self.heard, self.finished = event.reply_id, "", None, False
            case ReplyText(reply_id=self.id):
                self.text += event.text
            case ReplyHeard(reply_id=self.id):
                self.heard = event.characters
            case ReplyFinished(reply_id=self.id):
                self.finished = True

    def is_released(self, state: TurnStateChanged) -> bool:
        """Whether the text may be shown: a speculative reply never is."""
        return state.reply_id == self.id and state.reply_is_released
