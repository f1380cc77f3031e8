"""Turns that programs send. A person's new turn cuts their last short, but a program's waits."""

from collections import deque

from schemas.hearing import TurnQueued, UserTyped
from services.broker.replies.reply import Reply
from services.runtime.service import Publish

MAX_WAITING = 100


class TypedQueue:
    def __init__(self, emit: Publish) -> None:
        self._emit = emit
        self._waiting: deque[UserTyped] = deque()
        self._started = ""  # the id of the latest that went ahead

    def defer(self, turn: UserTyped, reply: Reply | None) -> bool:
        """Whether the turn is not to be answered now."""
        if not turn.from_program:
            return False
        if not (self._waiting or (reply and reply.turn_id == self._started)):
            self._started = turn.turn_id
            return False
        if has_room := len(self._waiting) < MAX_WAITING:
            self._waiting.append(turn)
        self._emit(TurnQueued(turn_id=turn.turn_id, accepted=has_room))
        return True

    def next(self) -> UserTyped | None:
        if not self._waiting:
            return None
        self._started = self._waiting[0].turn_id
        return self._waiting.popleft()
