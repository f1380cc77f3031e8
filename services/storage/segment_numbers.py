"""Numbers speech segments by the time, so that they keep rising after a restart.

`asr` and the broker would ignore a segment whose number is lower than an earlier process's.
"""

import math
from contextlib import suppress
from pathlib import Path

from services.runtime.clocks import uptime
from services.runtime.files import write_private
from services.runtime.paths import Paths
from services.storage.uplink import main_time

PER_S = 10  # a segment lasts over a tenth of a second
JITTER_S = 0.01  # a smaller difference is noise from reading two clocks, and is not saved


def first_segment(paths: Paths) -> int:
    return int(steady_time(paths) * PER_S)


def steady_time(paths: Paths) -> float:
    """Unix time that never goes back, because its greatest lead over the uptime is saved."""
    lead_s, saved_s = main_time(paths).timestamp() - uptime(), -math.inf
    with suppress(FileNotFoundError, ValueError):
        saved_s = float(_file(paths).read_text())
    if lead_s > saved_s + JITTER_S:
        _save(paths, lead_s)
    return uptime() + max(lead_s, saved_s)


def follow_steady_time(paths: Paths, main_s: float) -> None:
    """Adopts the main machine's steady time, so that both machines number segments alike."""
    _save(paths, main_s - uptime())


def _save(paths: Paths, lead_s: float) -> None:
    with suppress(OSError):  # listening must go on even if the disk is full
        write_private(_file(paths), str(lead_s))


def _file(paths: Paths) -> Path:
    return paths.run / "calendar-lead"
