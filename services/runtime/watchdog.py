"""Finds the services that have frozen: supervisord notices only those that exit.

Each service watches all the others on its machine, so there is no watcher to be watched. Silence is
counted in the watcher's own beats, so a machine that sleeps or stalls as a whole accuses nobody.
"""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass

import psutil

from schemas.base import Event
from schemas.system import Heartbeat, Notice
from services.runtime.processes import HUB_HOST
from services.storage.pairing import LINK

log = logging.getLogger(__name__)

# Beats missed. A process that still runs may only be starved, or be loading a model.
STOPPED, HUNG, HUNG_WHILE_LOADING = 3, 20, 120


@dataclass
class _Watched:
    name: str
    patience: int
    missed: int = 0


class Watchdog:
    def __init__(self, own_name: str, machine: str | None) -> None:
        """`machine` is this one's name in the heartbeats that will be noted."""
        self._own_name, self._machine = own_name, machine
        self._hub_host = LINK if machine else HUB_HOST
        self._watched: dict[int, _Watched] = {}  # by process id
        self._looked_at = {os.getpid()}
        self._bus_works = False

    def note(self, event: Event) -> None:
        # `link` speaks for a service that is silent, with no process id.
        if not isinstance(event, Heartbeat) or event.machine != self._machine or not event.pid:
            return
        if event.service == self._own_name:
            self._bus_works = True
        else:
            patience = HUNG_WHILE_LOADING if event.state == "starting" else HUNG
            self._watched[event.pid] = _Watched(event.service, patience)

    def beat(self) -> list[Notice]:
        """Kills whoever has been silent too long, for supervisord to restart, and says so."""
        if "SUPERVISOR_ENABLED" in os.environ:  # a shell's other children may be another home's
            self._watch_new_processes()
        # Without the bus everyone seems silent.
        for it in self._watched.values():
            it.missed += self._bus_works or it.name == self._hub_host
        self._bus_works = False
        suspects = {pid: it for pid, it in self._watched.items() if it.missed > STOPPED}
        frozen = [it.name for pid, it in suspects.items() if self._end_if_frozen(pid)]
        return [Notice(text=f"{name} froze, and is being restarted.") for name in frozen]

    def _watch_new_processes(self) -> None:
        """A service can freeze before its first heartbeat. Only new processes are looked at."""
        pids = set(psutil.pids())
        for pid in pids - self._looked_at:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if name := _service_in(process):
                    self._watched.setdefault(pid, _Watched(name, HUNG_WHILE_LOADING))
                elif process.ppid() == os.getppid():  # forked, but not yet running its program
                    pids.remove(pid)
        self._looked_at = pids

    def _end_if_frozen(self, pid: int) -> bool:
        watched = self._watched.pop(pid)
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if _service_in(process) == watched.name:  # the id may have passed to a stranger
                if process.status() == psutil.STATUS_STOPPED or watched.missed > watched.patience:
                    process.kill()
                    log.error("%s froze, so it was killed", watched.name)
                    return True
                self._watched[pid] = watched
        return False


def _service_in(process: psutil.Process) -> str | None:
    """Its name, if it is a service with the same parent as this one."""
    match process.ppid() == os.getppid() and process.cmdline():
        case [*_, "services", str(name)]:
            return name
    return None
