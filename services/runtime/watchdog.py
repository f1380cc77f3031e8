"""Finds the services that have frozen, because supervisord notices only those that exit.

Each service watches all the others on its machine, so no single watchdog can fail. Time is counted
in the watchdog's own checks, so nothing is killed after the whole machine has slept or stalled.
"""

import logging
import os
from contextlib import suppress

import psutil

from schemas.base import Event
from schemas.system import HEARTBEAT_S, SILENT_S, Heartbeat, Notice
from services.runtime.health import ServiceHealth
from services.runtime.processes import MAIN_MACHINE, MachineRole

log = logging.getLogger(__name__)

# A stopped process is killed as soon as it counts as silent. One that still runs may only be short
# of CPU time, or be loading a model, so it may miss this many heartbeats.
HUNG_BEATS, HUNG_BEATS_WHILE_LOADING = 20, 120


class Watchdog:
    def __init__(self, own_name: str, role: MachineRole = MAIN_MACHINE) -> None:
        self._own_name, self._role = own_name, role
        self._health = ServiceHealth()
        self._now = 0.0  # advances by one heartbeat period at each check
        self._seen_pids = {os.getpid()}
        self._bus_works = False

    def handle(self, event: Event) -> None:
        # A heartbeat with no process id is a substitute for that of a silent service.
        if not isinstance(event, Heartbeat) or event.machine != self._role.name or not event.pid:
            return
        if event.service == self._own_name:
            self._bus_works = True
        else:
            self._health.record(event, self._now)

    def check(self) -> list[Notice]:
        """Call once per heartbeat. Kills each frozen service, which supervisord then restarts."""
        # When started from a shell, this process's siblings may belong to another instance.
        if "SUPERVISOR_ENABLED" in os.environ:
            self._watch_new_processes()
        self._now += HEARTBEAT_S
        if not self._bus_works:  # every service seems silent, but only the hub's host is to blame
            others = (name for name in self._health if name != self._role.hub_host)
            self._health.extend_deadlines(others, HEARTBEAT_S)
        self._bus_works = False
        silent = [name for name, record in self._health.items() if record.is_silent(self._now)]
        frozen = [name for name in silent if self._kill_if_frozen(name)]
        return [Notice(text=f"{name} froze, and is being restarted.") for name in frozen]

    def _watch_new_processes(self) -> None:
        """A service can freeze before its first heartbeat, so each new process is inspected."""
        pids = set(psutil.pids())
        for pid in pids - self._seen_pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if name := _sibling_service(process):
                    if name not in self._health or self._health[name].pid != pid:
                        self._health.retire(name)
                        self._health.expect(name, self._now, SILENT_S, pid)
                elif process.ppid() == os.getppid():  # forked, but not yet running its program
                    pids.remove(pid)
        self._seen_pids = pids

    def _kill_if_frozen(self, name: str) -> bool:
        record = self._health[name]
        is_loading = record.beat is None or record.beat.state == "starting"
        limit_s = HEARTBEAT_S * (HUNG_BEATS_WHILE_LOADING if is_loading else HUNG_BEATS)
        is_hung, killed = self._now - record.since > limit_s, False
        with suppress(psutil.Error):
            process = psutil.Process(record.pid)
            if _sibling_service(process) == name:  # another program may have reused the id
                if not is_hung and process.status() != psutil.STATUS_STOPPED:
                    return False
                process.kill()
                log.error("%s froze, so it was killed", name)
                killed = True
        self._health.forget(name)
        return killed


def _sibling_service(process: psutil.Process) -> str | None:
    """The name of the service that the process runs, if it has the same parent as this one."""
    match process.ppid() == os.getppid() and process.cmdline():
        case [*_, "services", str(name)]:
            return name
    return None
