"""Tracks the health of services from their heartbeats. Free of I/O: the time is an argument.

The broker, the page, the commands, `link` and the watchdog all use this one tracker.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from schemas.system import FIRST_BEAT_S, SILENT_S, Heartbeat


@dataclass(frozen=True)
class ServiceRecord:
    beat: Heartbeat | None  # the latest, or None while the first one is awaited
    pid: int  # 0 if it is unknown
    since: float  # when that heartbeat arrived, or the wait for the first one began
    timeout_s: float = SILENT_S

    @property
    def deadline(self) -> float:
        return self.since + self.timeout_s

    def is_silent(self, now: float) -> bool:
        return now >= self.deadline


class ServiceHealth:
    def __init__(self) -> None:
        self._records: dict[str, ServiceRecord] = {}
        self._retired_pids: dict[str, int] = {}

    def __contains__(self, service: str) -> bool:
        return service in self._records

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._records))

    def __getitem__(self, service: str) -> ServiceRecord:
        return self._records[service]

    def items(self) -> list[tuple[str, ServiceRecord]]:
        return list(self._records.items())

    def record(self, beat: Heartbeat, now: float) -> bool:
        """Returns False, and records nothing, if the heartbeat is from a retired process."""
        if self._retired_pids.get(beat.service) == beat.pid:
            return False
        if beat.pid:
            self._retired_pids.pop(beat.service, None)
        self._records[beat.service] = ServiceRecord(beat, beat.pid, now)
        return True

    def expect(
        self, service: str, now: float, within_s: float = FIRST_BEAT_S, pid: int = 0
    ) -> None:
        """Waits for the first heartbeat of a service that has just been started."""
        self._records[service] = ServiceRecord(None, pid, now, within_s)

    def retire(self, service: str) -> None:
        """Ignores the service's current process, which may send a last heartbeat as it stops."""
        if (record := self._records.get(service)) and record.pid:
            self._retired_pids[service] = record.pid

    def forget(self, service: str) -> None:
        self._records.pop(service, None)

    def extend_deadlines(self, services: Iterable[str], by_s: float) -> None:
        """Discounts a period in which the heartbeats of these services could not arrive."""
        for service in services:
            record = self._records[service]
            self._records[service] = replace(record, since=record.since + by_s)

    def discount_pause(self, now: float) -> None:
        """If all services are silent, the whole instance was paused, and none of them has failed.

        This happens under a debugger or in a paused container. Call it before `record`.
        """
        records = self._records.values()
        if records and all(record.is_silent(now) for record in records):
            self.extend_deadlines(self, now - max(record.since for record in records))

    def last_beat(self, service: str) -> Heartbeat | None:
        record = self._records.get(service)
        return record.beat if record else None

    def becomes_ready(self, beat: Heartbeat) -> bool:
        """Whether the service has just loaded, and so holds no state. Call it before `record`."""
        last = self.last_beat(beat.service)
        was_ready = last is not None and (last.pid, last.state) == (beat.pid, "ready")
        return beat.state == "ready" and not was_ready

    def is_ready(self, *services: str, now: float) -> bool:
        """Whether every one of these services is ready and is not silent."""
        records = (self._records.get(service) for service in services)
        return all(
            it and it.beat and it.beat.state == "ready" and not it.is_silent(now) for it in records
        )

    def ready_services(self, now: float) -> frozenset[str]:
        return frozenset(service for service in self._records if self.is_ready(service, now=now))

    def is_unreachable(self, service: str) -> bool:
        """Whether `link` sends this service's heartbeats, because its own do not arrive."""
        beat = self.last_beat(service)
        return beat is not None and beat.pid == 0
