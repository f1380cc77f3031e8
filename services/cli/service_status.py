"""Combines what supervisord knows of each service's process with the service's heartbeat."""

import time
from collections import defaultdict
from dataclasses import dataclass

from schemas.base import Event
from schemas.machines import Machine, MachinesChanged
from schemas.system import Heartbeat
from services.runtime.health import ServiceHealth
from services.runtime.paths import Paths
from services.runtime.supervisor import ProcessInfo
from services.storage.pairing import LINK, read_pairing
from services.storage.uplink import read_uplink

NO_HEARTBEAT = "no heartbeat"


@dataclass(frozen=True)
class ServiceStatus:
    state: str  # a heartbeat's, or "stopped", "no heartbeat", or "waiting" for the main machine
    pid: int | None  # on its own machine
    detail: str = ""
    bad_messages: int = 0
    lost_messages: int = 0
    machine: str | None = None  # None for this one


class StatusCollector:
    inputs = (Heartbeat, MachinesChanged)

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        pairing = read_pairing(paths)
        self.joined = pairing.joined
        self.machines = tuple(  # until `link` reports which services are turned on there
            Machine(name=it.name, connected=False, services=it.services) for it in pairing.admitted
        )
        self.knows_machines = not self.machines
        # One tracker for each machine, because every machine has a service named `link`.
        self._health: defaultdict[str | None, ServiceHealth] = defaultdict(ServiceHealth)

    def handle(self, event: Event) -> None:
        if isinstance(event, Heartbeat):
            self._health[event.machine].record(event, time.monotonic())
        elif isinstance(event, MachinesChanged) and not self.joined:
            self.machines, self.knows_machines = event.machines, True

    def statuses(self, processes: dict[str, ProcessInfo]) -> dict[str, ServiceStatus]:
        local = {name: self._local(name, info["pid"]) for name, info in processes.items()}
        is_linked = LINK in local and local[LINK].state != "stopped"
        return local | {
            name: self._remote(name, machine.name, is_linked)
            for machine in self.machines
            for name in machine.services
        }

    def _local(self, name: str, pid: int) -> ServiceStatus:
        if not pid:
            return ServiceStatus("stopped", None, f"Start it with `deskmate restart {name}`.")
        if self.joined and (uplink := read_uplink(self._paths)):
            if uplink.fault:  # while disconnected, no heartbeat gets through
                return ServiceStatus("waiting", pid, uplink.fault if name == LINK else "")
            if name == LINK:
                return ServiceStatus("ready", pid, f"Connected to {self.joined.host}.")
        beat = self._health[self.joined.name if self.joined else None].last_beat(name)
        if beat and beat.pid == pid:
            return _from_heartbeat(beat, None)
        return ServiceStatus(NO_HEARTBEAT, pid, f"If this lasts, see `deskmate logs {name}`.")

    def _remote(self, name: str, machine: str, is_linked: bool) -> ServiceStatus:
        if not is_linked:
            fix = f"Run `deskmate restart {LINK}`."
            return ServiceStatus("stopped", None, fix, machine=machine)
        if beat := self._health[machine].last_beat(name):
            return _from_heartbeat(beat, machine)
        fix = f"If this lasts, see `deskmate logs {LINK}`."
        return ServiceStatus(NO_HEARTBEAT, None, fix, machine=machine)


def _from_heartbeat(beat: Heartbeat, machine: str | None) -> ServiceStatus:
    counts = (beat.bad_messages, beat.lost_messages)
    return ServiceStatus(beat.state, beat.pid or None, beat.detail, *counts, machine)
