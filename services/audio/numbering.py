"""Segment numbers must outgrow any earlier process's, or `asr` and the broker take them for old."""

from contextlib import suppress

from services.runtime.clocks import uptime
from services.runtime.paths import Paths, write_private
from services.runtime.uplink import main_time

PER_S = 10  # a segment lasts over a tenth of a second


def first_segment(paths: Paths) -> int:
    """By the calendar, as if it had never been set back: its greatest lead on uptime is kept."""
    file = paths.run / "calendar-lead"
    lead_s = main_time(paths).timestamp() - uptime()
    with suppress(FileNotFoundError, ValueError):
        lead_s = max(lead_s, float(file.read_text()))
    with suppress(OSError):  # a full disk is no reason not to hear
        write_private(file, str(lead_s))
    return int((uptime() + lead_s) * PER_S)
