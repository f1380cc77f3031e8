"""Tells a clock that was set from a machine that slept: to the calendar the two look alike."""

import os
import time
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache

from dateutil import tz

SMALLEST_JUMP_S = 1.0  # less is the drift that time servers mend all day long
# On macOS it is this clock that counts sleep, and `time.monotonic` reads another.
_COUNTS_SLEEP = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def uptime() -> float:
    """Seconds that count sleep, unlike monotonic ones, and that nobody can set."""
    return time.clock_gettime(_COUNTS_SLEEP)


def in_local_zone(moment: datetime) -> datetime:
    """Unlike `astimezone()`, whose offset is fixed, this knows when the clocks will change."""
    return moment.astimezone(_local_zone(os.environ.get("TZ"), time.timezone, time.tzname))


@cache
def _local_zone(*_identity: object) -> tzinfo:
    """`tzlocal` misreads Ireland's daylight saving, so it only serves where `gettz` cannot."""
    return tz.gettz() or tz.tzlocal()


@dataclass(frozen=True)
class Jump:
    """How far the calendar has moved beyond the monotonic clock, by cause."""

    set_by_s: float = 0
    slept_s: float = 0
    new_zone: bool = False  # daylight saving is part of a zone, and no change of it


class Clocks:
    def __init__(self) -> None:
        self._leads = _leads()
        self._zone = (time.timezone, time.tzname)

    def jump(self) -> Jump | None:
        """What has happened to the clocks since this was last asked, if anything."""
        before, self._leads = self._leads, _leads()
        set_by_s, slept_s = (new - old for new, old in zip(self._leads, before, strict=True))
        time.tzset()  # or a process keeps the zone that it started in
        zone, self._zone = self._zone, (time.timezone, time.tzname)
        if max(abs(set_by_s), slept_s) < SMALLEST_JUMP_S and zone == self._zone:
            return None
        return Jump(set_by_s, slept_s, zone != self._zone)


def _leads() -> tuple[float, float]:
    """Of the calendar over the uptime, and of that over the monotonic clock."""
    while True:
        began, up, date = time.monotonic(), uptime(), time.time()
        if time.monotonic() - began < SMALLEST_JUMP_S / 10:  # else it was held up in between
            return date - up, up - began
