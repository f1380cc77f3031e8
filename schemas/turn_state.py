"""What the user and the agent are doing. Only the broker works this out; the others read it."""

from typing import Literal

from schemas.base import Event

UserState = Literal[
    "silent",  # no spoken turn is open
    "speaking",
    "paused",  # the speech has stopped, but the turn is not yet known to be over
]
AgentState = Literal[
    "idle",  # there is no reply
    "speculating",  # a reply is being prepared before the turn's end, and must not be shown
    "thinking",  # the reply is released, but none of it has been played
    "speaking",
    "paused",  # the reply is held while the user's speech is judged
]


class TurnStateChanged(Event):
    """Sent on `state_requested`, and at each change, after the events that made the change."""

    type: Literal["turn_state_changed"] = "turn_state_changed"
    user: UserState = "silent"
    agent: AgentState = "idle"
    reply_id: str | None = None  # None while the agent is idle
    generating: bool = False  # the reply is a model's, and its text is not yet complete

    @property
    def reply_is_released(self) -> bool:
        return self.agent in ("thinking", "speaking", "paused")
