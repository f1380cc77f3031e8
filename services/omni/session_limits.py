"""When to replace a session with a new one, and how long to wait before reconnecting."""

from services.omni.protocol import GatewayMessage

TIME_CAPS_S = {"audio": 600.0, "video": 300.0}
# From EARLY before a cap, rotate at a quiet moment. From LATE before it, rotate regardless.
EARLY_S, LATE_S = 60.0, 5.0
CONTEXT_TOKENS, EARLY_TOKENS, LATE_TOKENS = 8192, 1500, 300  # video fills 1,500 in 20 s

# For a gateway that reports no metrics. Only a frame's cost is documented; the rest are guesses.
FRAME_TOKENS, UNIT_TOKENS, BYTES_PER_TOKEN = 64, 14, 3

RECONNECT_S, MAX_WAIT_S = 2.5, 60.0  # a worker needs a moment to be free again
HEALTHY_S = 20.0


class SessionLimits:
    def __init__(self, mode: str, admitted_at: float, prompt: str, voice_s: float) -> None:
        self._capped_at = admitted_at + TIME_CAPS_S[mode]
        self._tokens = _tokens_in(prompt) + UNIT_TOKENS * voice_s

    def count_unit(self, has_frame: bool) -> None:
        self._tokens += UNIT_TOKENS + FRAME_TOKENS * has_frame

    def count_delta(self, delta: GatewayMessage) -> None:
        reported = delta.metrics and delta.metrics.kv_cache_length
        self._tokens = reported or self._tokens + _tokens_in(delta.text or "")

    def reason_to_rotate(self, now: float, quiet: bool) -> str | None:
        if now >= self._capped_at - (EARLY_S if quiet else LATE_S):
            return "time"
        if self._tokens >= CONTEXT_TOKENS - (EARLY_TOKENS if quiet else LATE_TOKENS):
            return "context"
        return None


class BackOff:
    def __init__(self) -> None:
        self._wait_s = 0.0

    def after(self, lasted_s: float) -> float:
        """The wait after a session that was live for this long."""
        doubled_s = 0 if lasted_s >= HEALTHY_S else 2 * self._wait_s
        self._wait_s = min(max(doubled_s, RECONNECT_S), MAX_WAIT_S)
        return self._wait_s


def _tokens_in(text: str) -> float:
    return len(text.encode()) / BYTES_PER_TOKEN
