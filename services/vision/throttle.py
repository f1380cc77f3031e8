"""Skips frames while an answer is being prepared, so that the answer gets the processor.

The broker says when an answer is awaited. The two limits here are vision's share of the processor:
however slow the answer is, movements must still be seen.
"""

import math

from schemas.turn_state import TurnStateChanged

MAX_YIELD_S = 1.0  # after each pause of the user; most answers have begun by then
MAX_FRAME_GAP_S = 1.25  # between two analysed frames, however often the user pauses


class InferenceThrottle:
    def __init__(self) -> None:
        self._user_is_paused = False
        self._yield_until = -math.inf
        self._last_frame_at = -math.inf

    def handle(self, state: TurnStateChanged, now: float) -> None:
        is_paused = state.user == "paused"
        awaits_answer = is_paused or (state.user, state.agent) == ("silent", "thinking")
        if not awaits_answer:
            self._yield_until = -math.inf
        elif is_paused and not self._user_is_paused:
            self._yield_until = now + MAX_YIELD_S
        self._user_is_paused = is_paused

    def try_acquire(self, now: float) -> bool:
        """Returns whether a frame may be analysed now, and if so counts it as analysed."""
        if now < min(self._yield_until, self._last_frame_at + MAX_FRAME_GAP_S):
            return False
        self._last_frame_at = now
        return True
