"""A turn has priority over jobs, from the user's first sound until the reply's text is complete."""

from schemas.base import Event
from services.runtime.turn_state import TurnStateTracker

FIRST_SOUND_S = 0.3  # a short reply's text is complete before its first sound is synthesised


class TurnPriority:
    inputs = TurnStateTracker.inputs

    def __init__(self) -> None:
        self._tracker = TurnStateTracker()
        self.ends_at = 0.0  # jobs may use the model from this time on

    def handle(self, event: Event, now: float) -> None:
        self._tracker.handle(event, now)
        state = self._tracker.state(now)
        if state.user != "silent" or state.generating:
            self.ends_at = self._tracker.expires_at
        else:
            self.ends_at = min(self.ends_at, now + FIRST_SOUND_S)
