"""Segment numbers must outgrow any earlier process's, or `asr` and the broker take them for old."""

import math
from contextlib import suppress
from pathlib import Path

from services.runtime.clocks import uptime
from services.runtime.files import write_private
from services.runtime.paths import Paths
from services.storage.uplink import main_time

PER_S = 10  # a segment lasts over a tenth of a second
JITTER_S = 0.01  # between the readings of two clocks, which is not worth a write


def first_segment(paths: Paths) -> int:
    return int(steady_time(paths) * PER_S)


def steady_time(paths: Paths) -> float:
    """By the calendar, as if it had never been set back: its greatest lead on uptime is kept."""
    lead_s, kept_s = main_time(paths).timestamp() - uptime(), -math.inf
    with suppress(FileNotFoundError, ValueError):
        kept_s = float(_file(paths).read_text())
    if lead_s > kept_s + JITTER_S:
        _keep(paths, lead_s)
    return uptime() + max(lead_s, kept_s)


def follow_steady_time(paths: Paths, main_s: float) -> None:
    """On a machine that has joined another, so that both number by the main one's."""
    _keep(paths, main_s - uptime())


def _keep(paths: Paths, lead_s: float) -> None:
    with suppress(OSError):  # a full disk is no reason not to hear
        write_private(_file(paths), str(lead_s))


def _file(paths: Paths) -> Path:
    return paths.run / "calendar-lead"
