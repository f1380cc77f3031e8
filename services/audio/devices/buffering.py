"""How much to buffer, and whether to open the stream afresh after a dropout. Free of I/O.

After a dropout a sound server keeps what it missed, and stays that late until it is opened afresh.
"""

# Added to the device's lowest latency, each way. More would put an echo beyond the ear's reach.
EXTRA_S = (0.0, 0.03, 0.07)
# Two devices' clocks drift apart by a buffer in minutes, and no larger one would cure that.
REPEATED, WINDOW_S = 3, 60.0
LONGEST_LAG_S = 0.2  # with the largest buffers, an echo is then still within reach


class Buffering:
    def __init__(self) -> None:
        self._step = 0
        self._dropouts: list[float] = []

    @property
    def extra_s(self) -> float:
        return EXTRA_S[self._step]

    def calls_for_reopening(self, lag_s: float) -> bool:
        """With the largest buffer, dropouts are ridden out until it hears too far in the past."""
        return self.extra_s < EXTRA_S[-1] or lag_s > LONGEST_LAG_S

    def note_dropout(self, now: float) -> None:
        """One for which the stream is now reopened."""
        self._dropouts = [at for at in self._dropouts if at > now - WINDOW_S] + [now]
        if len(self._dropouts) >= REPEATED and self.extra_s < EXTRA_S[-1]:
            self._step += 1
            self._dropouts.clear()
