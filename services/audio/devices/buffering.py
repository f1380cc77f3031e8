"""Decides the buffer size, and whether to reopen the stream after a dropout. It does no I/O.

After a dropout, a sound server keeps the audio that was missed, and lags by that much until the
stream is reopened.
"""

# Added to the device's lowest latency in each direction. With more, an echo would arrive later than
# the longest delay that `EchoPath` searches.
EXTRA_S = (0.0, 0.03, 0.07)
# The buffer grows only after this many dropouts within the window. Rarer ones come from clock drift
# between two devices, which a larger buffer would not fix.
REPEATED, WINDOW_S = 3, 60.0
MAX_LAG_S = 0.2  # with the largest buffers, an echo this late can still be found


class Buffering:
    def __init__(self) -> None:
        self._step = 0
        self._dropouts: list[float] = []

    @property
    def extra_s(self) -> float:
        return EXTRA_S[self._step]

    def should_reopen(self, lag_s: float) -> bool:
        """Once the buffer is at its largest, the stream is reopened only if it lags too far."""
        return self.extra_s < EXTRA_S[-1] or lag_s > MAX_LAG_S

    def record_dropout(self, now: float) -> None:
        """Counts a dropout for which the stream is being reopened."""
        self._dropouts = [at for at in self._dropouts if at > now - WINDOW_S] + [now]
        if len(self._dropouts) >= REPEATED and self.extra_s < EXTRA_S[-1]:
            self._step += 1
            self._dropouts.clear()
