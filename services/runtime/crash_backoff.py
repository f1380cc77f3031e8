"""Delays the restart of a service that keeps crashing, as supervisord never backs off."""

import asyncio
import logging
import os
import re
import time
from typing import BinaryIO

from schemas.system import HEARTBEAT_S, Heartbeat
from services.runtime.bus import Bus
from services.runtime.paths import Paths

log = logging.getLogger(__name__)

BRIEF_RUN_S = 15.0  # a crash this soon after the start counts as part of a crash loop
BETWEEN_STARTS_S = (3, 3, 6, 12, 24, 48)  # after one such crash in a row, after two, and so on
EXPLAINED_FROM = 3  # crashes in a row; after fewer, the service is shown as starting
_ERROR = re.compile(r"^[ |]*((?:[\w.]+Error|Fatal Python error)\b.*)", re.MULTILINE)


async def back_off(lock: BinaryIO, paths: Paths, bus: Bus) -> None:
    """Waits if the last runs crashed. The size of the lock file counts those crashes.

    The file gains a byte at each start, and is emptied at each orderly stop.
    """
    last = os.fstat(lock.fileno())
    ran_s = abs(time.time() - last.st_mtime)
    crashes = last.st_size if ran_s < BRIEF_RUN_S else 0
    if last.st_size:
        log.warning("the last run crashed, or was killed")
    if crashes:
        wait_s = BETWEEN_STARTS_S[min(crashes, len(BETWEEN_STARTS_S)) - 1] - ran_s
        if crashes < EXPLAINED_FROM:
            await asyncio.sleep(wait_s)
        else:
            await _report_crash_loop(crashes, wait_s, paths, bus)
    lock.truncate(crashes + 1)
    os.utime(lock.fileno())


async def _report_crash_loop(crashes: int, wait_s: float, paths: Paths, bus: Bus) -> None:
    name = bus.source
    detail = (
        f"It has crashed {crashes} times in a row, and is retried less and less often: "
        f"{last_error(paths, name):.300} See `deskmate logs {name}`."
    )
    for _ in range(round(wait_s / HEARTBEAT_S)):
        bus.publish(Heartbeat(service=name, pid=os.getpid(), state="unavailable", detail=detail))
        await asyncio.sleep(HEARTBEAT_S)


def last_error(paths: Paths, name: str) -> str:
    """The last line of a service's last traceback, which names the error."""
    file = paths.logs / f"{name}.log"
    errors = _ERROR.findall(file.read_text(errors="replace") if file.exists() else "")
    return errors[-1] if errors else "it logged no error, so it may have run out of memory."
