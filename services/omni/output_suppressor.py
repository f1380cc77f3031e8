"""Silences the model, whose API cannot cancel a reply.

Every unit is sent with `force_listen` until a `listen` answers one of them. All output until then
belongs to the interrupted reply, and is dropped.
"""

import math

from services.omni.protocol import GatewayMessage

# With no `input_id` echoed, answers are counted. A unit yields text, audio and `listen` in that
# order, each at most once, and a `listen` this close behind speech is taken for the same unit's.
_ORDER = {"text": 0, "audio": 1, "listen": 2}
SAME_UNIT_S = 0.1
SURE_AFTER_LISTENS = 3  # in a row; the count falls behind when a unit yields nothing


class OutputSuppressor:
    def __init__(self) -> None:
        self.sent = 0  # units, which are numbered from 1
        self._first_forced: int | None = None
        self._listens = 0  # `listen`s in a row since the first forced unit was sent
        self._answered = 0
        self._last_kind, self._last_at = "listen", -math.inf

    def begin(self) -> None:
        if self._first_forced is None:
            self._first_forced, self._listens = self.sent + 1, 0

    def send(self) -> bool:
        """Count a unit as sent, and say whether it is forced."""
        self.sent += 1
        return self._first_forced is not None

    def admits(self, delta: GatewayMessage, now: float) -> bool:
        if delta.kind not in _ORDER:
            return False
        self._count(delta.kind, now)
        self._answered = min(delta.unit or self._answered, self.sent)
        if self._first_forced is None:
            return True
        listening = delta.kind == "listen" and self.sent >= self._first_forced
        self._listens = self._listens + 1 if listening else 0
        if self._listens >= SURE_AFTER_LISTENS and delta.unit is None:
            self._answered = max(self._answered, self._first_forced)
        if listening and self._answered >= self._first_forced:
            self._first_forced = None
        return False

    def _count(self, kind: str, now: float) -> None:
        follows_on = _ORDER[kind] > _ORDER[self._last_kind]
        if not follows_on or (kind == "listen" and now - self._last_at > SAME_UNIT_S):
            self._answered += 1
        self._last_kind, self._last_at = kind, now
