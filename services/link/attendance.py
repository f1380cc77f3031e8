"""Speaks for one machine's services when they cannot, so that each always has a heartbeat."""

from collections.abc import Iterable
from dataclasses import dataclass

from schemas.machines import Machine
from schemas.system import FIRST_BEAT_S, SILENT_S, Heartbeat, ServiceState
from services.link.lease import LEASE_S

FIRST_CALL_S = LEASE_S + 1  # the other end may take a lease to notice that this one restarted


@dataclass(frozen=True)
class _Expected:
    by: float
    pid: int | None = None  # None until it has been heard
    replaced_pid: int | None = None


class Attendance:
    def __init__(self, machine: str, services: Iterable[str], now: float) -> None:
        self._name = machine
        self._connected = False
        self._fault = ""
        self._expected = dict.fromkeys(services, _Expected(now + FIRST_CALL_S))

    @property
    def machine(self) -> Machine:
        return Machine(name=self._name, connected=self._connected, services=tuple(self._expected))

    def serving(self, services: Iterable[str], now: float) -> None:
        """The machine is connected, and runs these."""
        known = self._expected if self._connected else {}
        self._expected = {name: known.get(name, _Expected(now + FIRST_BEAT_S)) for name in services}
        self._connected, self._fault = True, ""

    def lose(self, now: float, fault: str = "") -> None:
        self._connected, self._fault = False, fault
        self._expected = dict.fromkeys(self._expected, _Expected(now))

    def restarting(self, service: str, now: float) -> None:
        pid = self._expected[service].pid if service in self._expected else None
        self._expected[service] = _Expected(now + FIRST_BEAT_S, replaced_pid=pid)

    def hear(self, beat: Heartbeat, now: float) -> Heartbeat | None:
        """The beat as the main machine should hear it, unless it is no longer of interest."""
        expected = self._expected.get(beat.service)
        if not self._connected or not expected or beat.pid == expected.replaced_pid:
            return None
        self._expected[beat.service] = _Expected(now + SILENT_S, beat.pid)
        return beat.model_copy(update={"machine": self._name})

    def stand_ins(self, now: float) -> list[Heartbeat]:
        return [
            self._beat(name, "unavailable", self._why_silent(name))
            if now >= expected.by
            else self._beat(name, "starting", "")
            for name, expected in self._expected.items()
            if now >= expected.by or expected.pid is None
        ]

    def _beat(self, service: str, state: ServiceState, detail: str) -> Heartbeat:
        return Heartbeat(service=service, pid=0, state=state, detail=detail, machine=self._name)

    def _why_silent(self, service: str) -> str:
        if self._connected:
            return f"It is silent on {self._name}. See `deskmate logs {service}` there."
        return self._fault or (
            f"{self._name} is out of reach. Check the network and that `deskmate` runs there, "
            f"or bring its services home with `deskmate unpair {self._name}`."
        )
