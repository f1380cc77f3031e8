"""The services of one paired machine, as the main machine sees them.

When a service's own heartbeats do not arrive, substitutes are made here, so that the rest of the
instance always has a heartbeat that says what is wrong.
"""

from collections.abc import Iterable

from schemas.machines import Machine
from schemas.system import Heartbeat, ServiceState
from services.link.lease import LEASE_S
from services.runtime.health import ServiceHealth

# The other machine may take a whole lease to notice that this one has restarted.
FIRST_CONNECTION_S = LEASE_S + 1


class RemoteServices:
    _services: tuple[str, ...]
    _health: ServiceHealth

    def __init__(self, machine: str, services: Iterable[str], now: float) -> None:
        self._name = machine
        self._connected = False
        self._error = ""
        self._reset(services, now, FIRST_CONNECTION_S)

    @property
    def machine(self) -> Machine:
        return Machine(name=self._name, connected=self._connected, services=self._services)

    def set_running(self, services: Iterable[str], now: float) -> None:
        """The machine is connected, and has reported that it runs these services."""
        known = self._services if self._connected else ()
        self._services = tuple(services)
        for name in self._services:
            if name not in known:
                self._health.expect(name, now)
        self._connected, self._error = True, ""

    def set_disconnected(self, now: float, error: str = "") -> None:
        self._connected, self._error = False, error
        self._reset(self._services, now, within_s=0)

    def restarting(self, service: str, now: float) -> None:
        if service in self._services:
            self._health.retire(service)
        else:
            self._services += (service,)
        self._health.expect(service, now)

    def record(self, beat: Heartbeat, now: float) -> Heartbeat | None:
        """Returns the heartbeat to publish on the main machine, or None if it is to be dropped."""
        if self._connected and beat.service in self._services and self._health.record(beat, now):
            return beat.model_copy(update={"machine": self._name})
        return None

    def substitute_beats(self, now: float) -> list[Heartbeat]:
        beats = []
        for name in self._services:
            if self._health[name].is_silent(now):
                beats.append(self._beat(name, "unavailable", self._why_silent(name)))
            elif self._health[name].beat is None:
                beats.append(self._beat(name, "starting", ""))
        return beats

    def _reset(self, services: Iterable[str], now: float, within_s: float) -> None:
        self._services = tuple(services)
        self._health = ServiceHealth()
        for name in self._services:
            self._health.expect(name, now, within_s)

    def _beat(self, service: str, state: ServiceState, detail: str) -> Heartbeat:
        return Heartbeat(service=service, pid=0, state=state, detail=detail, machine=self._name)

    def _why_silent(self, service: str) -> str:
        if self._connected:
            return f"It is silent on {self._name}. See `deskmate logs {service}` there."
        return self._error or (
            f"{self._name} is out of reach. Check the network and that `deskmate` runs there, "
            f"or move its services back here with `deskmate unpair {self._name}`."
        )
