"""Distinguishes a clock that was set from a machine that slept. Both make the date jump."""

import os
import time
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache

from dateutil import tz

SMALLEST_JUMP_S = 1.0  # anything less is the drift that time servers correct all day
# On macOS, CLOCK_MONOTONIC counts sleep, and `time.monotonic` reads a different clock.
_COUNTS_SLEEP = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def uptime() -> float:
    """Seconds on a clock that cannot be set and that, unlike the monotonic one, counts sleep."""
    return time.clock_gettime(_COUNTS_SLEEP)


def in_local_zone(moment: datetime) -> datetime:
    """Unlike `astimezone()`, whose offset is fixed, this knows when the clocks will change."""
    return moment.astimezone(_local_zone(os.environ.get("TZ"), time.timezone, time.tzname))


@cache
def _local_zone(*_identity: object) -> tzinfo:
    """`tzlocal` misreads Ireland's daylight saving, so it is only the fallback."""
    return tz.gettz() or tz.tzlocal()


@dataclass(frozen=True)
class Jump:
    """How far the calendar has moved beyond the monotonic clock, by cause."""

    set_by_s: float = 0
    slept_s: float = 0
    new_zone: bool = False  # a change to or from daylight saving is not a new zone


class Clocks:
    def __init__(self) -> None:
        self._leads = _leads()
        self._zone = (time.timezone, time.tzname)

    def jump(self) -> Jump | None:
        """How the clocks have jumped since the last call, or None if they have not."""
        before, self._leads = self._leads, _leads()
        set_by_s, slept_s = (new - old for new, old in zip(self._leads, before, strict=True))
        time.tzset()  # otherwise a process keeps the zone that it started in
        zone, self._zone = self._zone, (time.timezone, time.tzname)
        if max(abs(set_by_s), slept_s) < SMALLEST_JUMP_S and zone == self._zone:
            return None
        return Jump(set_by_s, slept_s, zone != self._zone)


def _leads() -> tuple[float, float]:
    """How far the calendar is ahead of the uptime, and the uptime of the monotonic clock."""
    while True:
        began, up, date = time.monotonic(), uptime(), time.time()
        # Read again if the process was suspended between the readings.
        if time.monotonic() - began < SMALLEST_JUMP_S / 10:
            return date - up, up - began
