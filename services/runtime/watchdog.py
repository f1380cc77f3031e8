"""Finds the services that have frozen: supervisord notices only those that exit.

Each service watches all the others on its machine, so there is no watcher to be watched. Silence is
counted in the watcher's own beats, so a machine that sleeps or stalls as a whole accuses nobody.
"""

import logging
import os
from contextlib import suppress

import psutil

from schemas.system import Heartbeat, Notice
from services.runtime.pairing import LINK
from services.runtime.processes import HUB_HOST

log = logging.getLogger(__name__)

# Beats missed. A process that still runs may only be starved, or be loading a model.
STOPPED, HUNG, HUNG_WHILE_LOADING = 3, 20, 120


class Watchdog:
    def __init__(self, own_name: str, machine: str | None) -> None:
        """`machine` is this one's name in the heartbeats that will be noted."""
        self._own_name, self._machine = own_name, machine
        self._hub_host = LINK if machine else HUB_HOST
        self._last: dict[str, Heartbeat] = {}
        self._missed: dict[str, int] = {}
        self._bus_works = False

    def note(self, beat: Heartbeat) -> None:
        if beat.machine != self._machine or not beat.pid:  # `link` speaks for one that is silent
            return
        if beat.service == self._own_name:
            self._bus_works = True
        else:
            self._last[beat.service], self._missed[beat.service] = beat, 0

    def beat(self) -> list[Notice]:
        """Kills whoever has been silent too long, for supervisord to restart, and says so."""
        # Without the bus everyone seems silent.
        for name in self._missed:
            self._missed[name] += self._bus_works or name == self._hub_host
        self._bus_works = False
        suspects = [name for name, missed in self._missed.items() if missed > STOPPED]
        frozen = filter(self._end_if_frozen, suspects)
        return [Notice(text=f"{name} froze, and is being restarted.") for name in frozen]

    def _end_if_frozen(self, name: str) -> bool:
        last, missed = self._last.pop(name), self._missed.pop(name)
        with suppress(psutil.Error):
            process = psutil.Process(last.pid)
            # The id may have passed to a stranger.
            if process.ppid() == os.getppid() and process.cmdline()[-2:] == ["services", name]:
                patience = HUNG_WHILE_LOADING if last.state == "starting" else HUNG
                if process.status() == psutil.STATUS_STOPPED or missed > patience:
                    process.kill()
                    log.error("%s froze, so it was killed", name)
                    return True
                self._last[name], self._missed[name] = last, missed
        return False
