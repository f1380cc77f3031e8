"""Runs a real service in its real shell on in-proc sockets, with a probe on the same bus."""

import asyncio
from contextlib import asynccontextmanager, suppress

from schemas.events import EVENTS
from schemas.system import Heartbeat
from services.runtime.bus import Address, Bus, hub
from services.runtime.shell import Shell

PATIENCE_S = 120


class Probe:
    def __init__(self, bus, task=None):
        self.bus = bus
        self.seen = []
        self._task = task

    def send(self, *events):
        for event in events:
            self.bus.publish(event)

    def beat(self, service, pid=1):
        """Stand in for another service that is ready."""
        self.send(Heartbeat(service=service, pid=pid, state="ready"))

    async def expect(self, kind, where=lambda _: True):
        """Wait for the next matching event from another source. `seen` collects every event."""
        async with asyncio.timeout(PATIENCE_S):
            while True:
                if self._task and self._task.done():
                    self._task.result()
                with suppress(TimeoutError):
                    async with asyncio.timeout(0.2):
                        envelope = await self.bus.receive()
                    if envelope.source != self.bus.source:
                        self.seen.append(envelope.event)
                        if isinstance(envelope.event, kind) and where(envelope.event):
                            return envelope.event

    def all(self, kind):
        return [event for event in self.seen if isinstance(event, kind)]


@asynccontextmanager
async def alone(kind, settings, address=None):
    """Yields a probe once the service is ready or has said that it is unavailable."""
    address = address or Address.inproc()
    with hub(address), Bus(address, "probe") as bus, Bus(address, "under-test") as service_bus:
        await bus.join(EVENTS.values())
        task = asyncio.create_task(Shell(kind, settings, service_bus).run())
        try:
            probe = Probe(bus, task)
            await probe.expect(Heartbeat, lambda beat: beat.state != "starting")
            yield probe
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
