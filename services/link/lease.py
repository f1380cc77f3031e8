"""Decides whether a connection is alive and its messages fresh, using only the local clock.

Each end echoes the timestamp of the other's last pulse. Messages keep their order, so whatever
follows an echo was sent after that timestamp was taken. While the lease holds, no received message
is therefore older than `LEASE_S`, even after an outage or on a network that is too slow for the
audio. The clock is `uptime`, so this holds after sleep as well.
"""

from datetime import datetime

from services.link.wire import Pulse

PULSE_S = 0.5
LEASE_S = 3.0  # an echo takes up to two pulses to be renewed, so this survives a 2 s stall


class Lease:
    def __init__(self, now: float) -> None:
        self._expires = now + LEASE_S
        self._their_stamp: float | None = None

    def holds(self, now: float) -> bool:
        return now < self._expires

    def pulse(self, now: float, date: datetime) -> Pulse:
        return Pulse(sent=now, echo=self._their_stamp, at=date)

    def renew(self, pulse: Pulse, now: float) -> None:
        """An expired lease is never renewed, as stale messages may have come before this pulse."""
        self._their_stamp = pulse.sent
        if pulse.echo is not None and self.holds(now):
            self._expires = max(self._expires, pulse.echo + LEASE_S)
