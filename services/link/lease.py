"""Whether a connection is alive, and what comes over it fresh, judged by one's own clock alone.

Each end returns the stamp of the other's last pulse. Messages keep their order, so whatever follows
the return of a stamp was sent after that stamp was made. While the lease holds, nothing received is
therefore older than `LEASE_S`: not after a break, nor on a network too slow for the sound. The
clock is `uptime`, so that holds after sleep as well.
"""

from datetime import datetime

from services.link.wire import Pulse

PULSE_S = 0.5
LEASE_S = 3.0  # a stamp takes up to two pulses to be replaced, so this rides out a stall of 2 s


class Lease:
    def __init__(self, now: float) -> None:
        self._expires = now + LEASE_S
        self._their_stamp: float | None = None

    def holds(self, now: float) -> bool:
        return now < self._expires

    def pulse(self, now: float, date: datetime) -> Pulse:
        return Pulse(sent=now, echo=self._their_stamp, at=date)

    def take(self, pulse: Pulse, now: float) -> None:
        """A lease that has run out stays so, as stale messages may lie ahead of this pulse."""
        self._their_stamp = pulse.sent
        if pulse.echo is not None and self.holds(now):
            self._expires = max(self._expires, pulse.echo + LEASE_S)
