"""The services as the page lists them: their state, their machine, and the data they send out."""

from collections.abc import Collection, Iterable

from schemas.machines import Machine
from schemas.privacy import Outflow
from schemas.system import Heartbeat
from services.runtime.health import ServiceHealth
from services.runtime.hosts import to_machine


class ServiceList:
    def __init__(self, services: Iterable[str], own: tuple[Outflow, ...], now: float) -> None:
        self._health = ServiceHealth()
        self._last_tick = now
        self._outflows = {"web": own}  # kept while a service is silent, as it may still be sending
        self._machines: tuple[Machine, ...] = ()
        for name in services:
            self.expect(name, now)

    def __contains__(self, name: str) -> bool:
        return name in self._health

    def health(self, on_call: Collection[str]) -> dict[str, object]:
        """A service in `on_call` uses a page as its device, so without one it is only waiting."""
        return {name: self._row(name, name in on_call) for name in self._health}

    def _row(self, name: str, is_on_call: bool) -> dict[str, object]:
        record = self._health[name]
        beat = record.beat
        state: str = beat.state if beat else "starting"
        detail = beat.detail if beat else ""
        if record.is_silent(self._last_tick):
            state, detail = "silent", f"If this lasts, see `deskmate logs {name}`."
        elif is_on_call and state == "unavailable":
            state = "waiting"
        return {"state": state, "detail": detail, "machine": beat.machine if beat else None}

    @property
    def outflows(self) -> list[Outflow]:
        reported = (outflow for outflows in self._outflows.values() for outflow in outflows)
        return [*reported, *(to_machine(it) for it in self._machines if it.services)]

    @property
    def due(self) -> float | None:
        """When the next service will count as silent."""
        live = (it for _, it in self._health.items() if not it.is_silent(self._last_tick))
        return min((record.deadline for record in live), default=None)

    def expect(self, name: str, now: float) -> None:
        """Lists a service that has just been started."""
        self._health.expect(name, now)

    def drop(self, name: str) -> None:
        """Removes a service that has been turned off."""
        self._health.retire(name)
        self._health.forget(name)
        self._outflows.pop(name, None)

    def record(self, beat: Heartbeat, now: float) -> None:
        if self._health.record(beat, now):
            self._outflows[beat.service] = beat.outflows

    def set_machines(self, machines: tuple[Machine, ...]) -> None:
        self._machines = machines
        remote = {name for machine in machines for name in machine.services}
        for name, record in self._health.items():
            if record.beat and record.beat.machine and name not in remote:
                self.drop(name)

    def tick(self, now: float) -> None:
        self._last_tick = now
