"""Queues typed turns from programs. A person's turn interrupts a reply, but a program's waits."""

from collections import deque

from schemas.hearing import TurnQueued, UserTyped
from services.broker.replies.reply import Reply
from services.runtime.service import Publish

MAX_WAITING = 100


class TypedQueue:
    def __init__(self, emit: Publish) -> None:
        self._emit = emit
        self._waiting: deque[UserTyped] = deque()
        self._started = ""  # the id of the latest program turn that was passed on

    def defer(self, turn: UserTyped, reply: Reply | None) -> bool:
        """Queue or refuse the turn if it cannot be answered now, and return whether it was."""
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
