"""Publishes the user's and the agent's state, so that no other service has to work it out.

The state is published after the events of the step that changed it, so it never delays a reply.
Every state but idle has a deadline in the broker, so readers need no timeouts of their own.
"""

from schemas.base import Event
from schemas.hearing import UserPaused, UserStartedSpeaking
from schemas.system import StateRequested
from schemas.turn_state import AgentState, TurnStateChanged, UserState
from services.broker.interpreting import InterpretingMode
from services.broker.replies.reply import Reply, Stage
from services.broker.turn_taking.user_turn import TIMEOUT_S, UserTurn
from services.runtime.service import Publish


class TurnStatePublisher:
    def __init__(self, interpreting: InterpretingMode, publish: Publish) -> None:
        self._interpreting = interpreting
        self._publish = publish
        self._published: TurnStateChanged | None = TurnStateChanged()
        # Interpreted speech opens no `UserTurn`, so its segments are followed here.
        self._segment_is_open = False
        self._speech_seen_at = 0.0

    def handle(self, event: Event, now: float) -> None:
        if isinstance(event, StateRequested):
            self._published = None
        elif isinstance(event, UserStartedSpeaking | UserPaused):
            self._segment_is_open = isinstance(event, UserStartedSpeaking)
        if hasattr(event, "segment"):
            self._speech_seen_at = now

    def update(self, turn: UserTurn | None, reply: Reply | None, now: float) -> None:
        """Publishes the state if it has changed or was asked for."""
        state = TurnStateChanged(
            user=self._user_state(turn, now),
            agent=_agent_state(reply),
            reply_id=reply.id if reply else None,
            generating=reply is not None and reply.question is not None and not reply.written,
        )
        if state != self._published:
            self._published = state
            self._publish(state)

    def _user_state(self, turn: UserTurn | None, now: float) -> UserState:
        if turn:
            return "speaking" if turn.ended_at is None else "paused"
        if not self._interpreting.mode.on or now >= self._speech_seen_at + TIMEOUT_S:
            return "silent"
        if self._segment_is_open:
            return "speaking"
        return "silent" if self._interpreting.quiet_since is None else "paused"


def _agent_state(reply: Reply | None) -> AgentState:
    if reply is None:
        return "idle"
    if reply.stage is Stage.RELEASED:
        return "speaking" if reply.audible else "thinking"
    return "paused" if reply.stage is Stage.PAUSED else "speculating"
