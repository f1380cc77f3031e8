"""Which services are there, by their heartbeats."""

from schemas.system import SILENT_S, Heartbeat


class Roster:
    def __init__(self) -> None:
        self._last: dict[str, tuple[Heartbeat, float]] = {}

    def note(self, beat: Heartbeat, now: float) -> bool:
        """Whether this service has just become ready, and so remembers nothing."""
        if all(now - heard_at >= SILENT_S for _, heard_at in self._last.values()):
            # Everything stood still, as under a debugger or in a paused container: nobody left.
            pause_s = now - max((heard_at for _, heard_at in self._last.values()), default=now)
            self._last = {name: (last, at + pause_s) for name, (last, at) in self._last.items()}
        before, _ = self._last.get(beat.service, (None, now))
        self._last[beat.service] = (beat, now)
        was_ready = before is not None and (before.pid, before.state) == (beat.pid, "ready")
        return beat.state == "ready" and not was_ready

    def ready(self, *services: str, now: float) -> bool:
        lasts = [self._last.get(service) for service in services]
        return all(last and last[0].state == "ready" and now - last[1] < SILENT_S for last in lasts)

    def all_ready(self, now: float) -> frozenset[str]:
        return frozenset(service for service in self._last if self.ready(service, now=now))

    def is_out_of_reach(self, service: str) -> bool:
        """Its machine is away, and `link` speaks for it."""
        return service in self._last and self._last[service][0].pid == 0
