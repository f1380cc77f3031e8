"""Ensures that a process runs only once in a home, and never outlives its parent."""

import fcntl
import os
import signal
import threading
from pathlib import Path
from typing import BinaryIO

from services.runtime.paths import Paths

STOP_WAIT_S = 4  # from being asked to stop to being killed


class AlreadyRunning(OSError):
    def __init__(self, home: Path) -> None:
        super().__init__(
            f"Deskmate is already running in {home}. "
            "Stop it with `deskmate down`, or set DESKMATE_HOME for a second instance."
        )


def claim(paths: Paths, name: str) -> BinaryIO:
    """Locks `name` in this home until the returned file is closed or the process dies."""
    lock = (paths.run / f"{name}.lock").open("ab", buffering=0)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise AlreadyRunning(paths.home) from None
    return lock


def end_with_parent() -> None:
    """Stop when standard input, a pipe from the parent, closes: even SIGKILL closes it."""

    def watch() -> None:
        while os.read(0, 4096):
            pass
        signal.alarm(STOP_WAIT_S)  # kills the process if it ignores the SIGTERM below
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
