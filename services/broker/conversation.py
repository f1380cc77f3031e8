"""The recent turns of the conversation, as the model and the page are shown them."""

import zlib
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import accumulate

from schemas.conversation import History, Turn, TurnRecorded
from schemas.facts import FactsForgotten
from services.broker.erasure import Eraser
from services.broker.replies.reply import Reply
from services.runtime.service import Publish
from services.storage.conversations import final_turns

Calendar = Callable[[float], datetime]  # the date and time at a reading of the monotonic clock

HISTORY_TURNS = 200
HISTORY_CHARACTERS = 200_000


class Conversation:
    def __init__(
        self, earlier: Iterable[Turn], emit: Publish, calendar: Calendar, eraser: Eraser
    ) -> None:
        self._eraser = eraser
        self._emit = emit
        self._calendar = calendar
        self._turns = _latest(earlier)

    @property
    def history(self) -> History:
        return History(turns=self._turns)

    @property
    def unused_id(self) -> str:
        """An id for an announcement. It is derived from the history, so a replay gets the same."""
        return f"u{zlib.crc32(' '.join(turn.id for turn in self._turns).encode()):08x}"

    def record_user_turn(self, turn_id: str, text: str, now: float) -> None:
        self._record(Turn(id=turn_id, at=self._calendar(now), role="user", text=text))

    def record_reply(self, reply: Reply, interrupted: bool, now: float) -> None:
        self._record(
            Turn(
                id=reply.id,
                at=self._calendar(now),
                role="assistant",
                text=reply.text,
                interrupted=interrupted,
                heard=reply.text[: reply.heard] if interrupted else None,
                calls=tuple(reply.results),
                notice=reply.notice,
                sources=reply.announcement.request.sources if reply.announcement else (),
            )
        )

    def erase(self, forgotten: FactsForgotten) -> None:
        if gone := self._eraser.still_gone(forgotten):
            self._turns = tuple(self._eraser.erase(self._turns, gone))
            self._emit(gone)
            self._emit(self.history)

    def _record(self, turn: Turn) -> None:
        turn = self._eraser.screen(self._turns, turn)
        self._turns = _latest((*self._turns, turn))
        self._emit(TurnRecorded(turn=turn))
        self._emit(self.history)


def _latest(written: Iterable[Turn]) -> tuple[Turn, ...]:
    turns = final_turns(written)[-HISTORY_TURNS:]
    sizes = accumulate(len(turn.text) for turn in reversed(turns))
    fitting = sum(size <= HISTORY_CHARACTERS for size in sizes)
    return tuple(turns[len(turns) - fitting :])
