"""How each service is: what supervisord knows of its process, and what its heartbeat says."""

from dataclasses import dataclass

from schemas.base import Event
from schemas.machines import Machine, MachinesChanged
from schemas.system import Heartbeat
from services.runtime.paths import Paths
from services.runtime.supervisor import ProcessInfo
from services.storage.pairing import LINK, read_pairing
from services.storage.uplink import read_uplink

UNHEARD = "no heartbeat"


@dataclass(frozen=True)
class Health:
    state: str  # a heartbeat's, or "stopped", "no heartbeat", or "waiting" for the main machine
    pid: int | None  # on its own machine
    detail: str = ""
    bad_messages: int = 0
    lost_messages: int = 0
    machine: str | None = None  # None for this one


class Roll:
    inputs = (Heartbeat, MachinesChanged)

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        pairing = read_pairing(paths)
        self.joined = pairing.joined
        self.machines = tuple(  # until `link` says which services are turned on there
            Machine(name=it.name, connected=False, services=it.services) for it in pairing.admitted
        )
        self.knows_machines = not self.machines
        self._beats: dict[tuple[str | None, str], Heartbeat] = {}

    def take(self, event: Event) -> None:
        if isinstance(event, Heartbeat):
            self._beats[event.machine, event.service] = event
        elif isinstance(event, MachinesChanged) and not self.joined:
            self.machines, self.knows_machines = event.machines, True

    def call(self, processes: dict[str, ProcessInfo]) -> dict[str, Health]:
        here = {name: self._here(name, info["pid"]) for name, info in processes.items()}
        is_linked = LINK in here and here[LINK].state != "stopped"
        return here | {
            name: self._away(name, machine.name, is_linked)
            for machine in self.machines
            for name in machine.services
        }

    def _here(self, name: str, pid: int) -> Health:
        if not pid:
            return Health("stopped", None, f"Start it with `deskmate restart {name}`.")
        if self.joined and (uplink := read_uplink(self._paths)):
            if uplink.fault:  # no heartbeat gets through
                return Health("waiting", pid, uplink.fault if name == LINK else "")
            if name == LINK:
                return Health("ready", pid, f"Connected to {self.joined.host}.")
        beat = self._beats.get((self.joined.name if self.joined else None, name))
        if beat and beat.pid == pid:
            return _as_told(beat, None)
        return Health(UNHEARD, pid, f"If this lasts, see `deskmate logs {name}`.")

    def _away(self, name: str, machine: str, is_linked: bool) -> Health:
        if not is_linked:
            return Health("stopped", None, f"Run `deskmate restart {LINK}`.", machine=machine)
        if beat := self._beats.get((machine, name)):
            return _as_told(beat, machine)
        return Health(UNHEARD, None, f"If this lasts, see `deskmate logs {LINK}`.", machine=machine)


def _as_told(beat: Heartbeat, machine: str | None) -> Health:
    counts = (beat.bad_messages, beat.lost_messages)
    return Health(beat.state, beat.pid or None, beat.detail, *counts, machine)
