"""The services as the page lists them: how each is, where it runs, and what it sends out."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from schemas.machines import Machine
from schemas.privacy import Outflow
from schemas.system import FIRST_BEAT_S, SILENT_S, Heartbeat
from services.runtime.privacy import to_machine


@dataclass(frozen=True)
class _Row:
    state: str
    detail: str = ""
    machine: str | None = None
    pid: int = 0


class Roll:
    def __init__(self, services: Iterable[str], own: tuple[Outflow, ...], now: float) -> None:
        self._rows: dict[str, _Row] = {}
        self._silent_at: dict[str, float] = {}
        self._outflows = {"web": own}  # kept while a service is silent, as it may still be sending
        self._stopped: dict[str, int] = {}  # the process, which may beat once more as it goes
        self._machines: tuple[Machine, ...] = ()
        for name in services:
            self.expect(name, now)

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def health(self, on_call: Collection[str]) -> dict[str, object]:
        """Those `on_call` have a page as their device, and are not at fault for lacking one."""

        def shown(name: str, row: _Row) -> dict[str, object]:
            state = "waiting" if name in on_call and row.state == "unavailable" else row.state
            return {"state": state, "detail": row.detail, "machine": row.machine}

        return {name: shown(name, row) for name, row in self._rows.items()}

    @property
    def outflows(self) -> list[Outflow]:
        reported = (outflow for outflows in self._outflows.values() for outflow in outflows)
        return [*reported, *(to_machine(it) for it in self._machines if it.services)]

    @property
    def due(self) -> float | None:
        return min(self._silent_at.values(), default=None)

    def expect(self, name: str, now: float) -> None:
        """It has just been started."""
        self._rows[name] = _Row("starting")
        self._silent_at[name] = now + FIRST_BEAT_S

    def drop(self, name: str) -> None:
        """It has been turned off."""
        if (row := self._rows.get(name)) and row.pid:
            self._stopped[name] = row.pid
        for table in (self._rows, self._silent_at, self._outflows):
            table.pop(name, None)

    def note(self, beat: Heartbeat, now: float) -> None:
        if self._stopped.get(beat.service) == beat.pid:
            return
        self._rows[beat.service] = _Row(beat.state, beat.detail, beat.machine, beat.pid)
        self._silent_at[beat.service] = now + SILENT_S
        self._outflows[beat.service] = beat.outflows

    def place(self, machines: tuple[Machine, ...]) -> None:
        self._machines = machines
        elsewhere = {name for machine in machines for name in machine.services}
        for name in [name for name, row in self._rows.items() if row.machine]:
            if name not in elsewhere:
                self.drop(name)

    def tick(self, now: float) -> None:
        for name in [name for name, at in self._silent_at.items() if at <= now]:
            del self._silent_at[name]
            cure = f"If this lasts, see `deskmate logs {name}`."
            self._rows[name] = replace(self._rows[name], state="silent", detail=cure)
