"""The turns so far, as the model and the page should know them."""

import zlib
from collections import deque
from collections.abc import Callable, Iterable
from datetime import datetime

from schemas.conversation import History, Turn, TurnRecorded
from services.broker.reply import Reply
from services.runtime.service import Publish

Calendar = Callable[[float], datetime]  # the date and time at a reading of the monotonic clock

HISTORY_TURNS = 200
HISTORY_CHARACTERS = 200_000


class Conversation:
    def __init__(self, earlier: Iterable[Turn], emit: Publish, calendar: Calendar) -> None:
        self._emit = emit
        self._calendar = calendar
        self._turns: deque[Turn] = deque(maxlen=HISTORY_TURNS)
        for turn in earlier:
            self._keep(turn)

    @property
    def history(self) -> History:
        return History(turns=tuple(self._turns))

    @property
    def unused_id(self) -> str:
        """For speech that answers no turn. Made from the talk so far, so it repeats in a replay."""
        return f"u{zlib.crc32(' '.join(turn.id for turn in self._turns).encode()):08x}"

    def user_said(self, turn_id: str, text: str, now: float) -> None:
        self._record(Turn(id=turn_id, at=self._calendar(now), role="user", text=text))

    def replied(self, reply: Reply, interrupted: bool, now: float) -> None:
        self._record(
            Turn(
                id=reply.id,
                at=self._calendar(now),
                role="assistant",
                text=reply.text,
                interrupted=interrupted,
                heard=reply.text[: reply.heard] if interrupted else None,
                action=reply.action,
                sources=reply.unasked.announcement.sources if reply.unasked else (),
            )
        )

    def _record(self, turn: Turn) -> None:
        self._keep(turn)
        self._emit(TurnRecorded(turn=turn))
        self._emit(self.history)

    def _keep(self, turn: Turn) -> None:
        if turn.role == "user" and any(earlier.id == turn.id for earlier in self._turns):
            # The first half and the start of its answer go; an action that was carried out stays.
            since = []
            while (latest := self._turns.pop()).id != turn.id:
                since.append(latest)
            self._turns.extend(later for later in reversed(since) if later.action)
        self._turns.append(turn)
        while sum(len(kept.text) for kept in self._turns) > HISTORY_CHARACTERS:
            self._turns.popleft()
