"""Runs one service: loads it, joins the bus, feeds it events and time, and reports its health."""

import asyncio
import ctypes
import logging
import os
import time

from models.store import ModelError
from schemas.base import Work
from schemas.system import Heartbeat, ServiceState, StateRequested
from services.runtime.bus import Bus
from services.runtime.service import Service, Unavailable
from services.runtime.settings import Settings

log = logging.getLogger(__name__)

HEARTBEAT_S = 1.0
RETRY_UNAVAILABLE_S = 3.0
LONGEST_MODEL_RETRY_S = 600.0
HUB_HOST = "broker"


class Shell:
    def __init__(self, kind: type[Service], settings: Settings, bus: Bus) -> None:
        self._kind = kind
        self._settings = settings
        self._bus = bus
        self._state: ServiceState = "starting"
        self._detail = ""
        self._hub_pid: int | None = None
        self._service: Service | None = None
        self._alarm: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        """Serve until cancelled. Any other error ends the process, which is then restarted."""
        events = [kind for kind in self._kind.inputs if not issubclass(kind, Work)]
        await self._bus.join((*events, Heartbeat, StateRequested))
        if len(events) < len(self._kind.inputs):
            self._bus.take_work()
        async with asyncio.TaskGroup() as self._tasks:
            self._tasks.create_task(self._keep_beating())
            self._tasks.create_task(self._take_events())
            wait_s = RETRY_UNAVAILABLE_S
            while True:
                try:
                    await self._load_and_run()
                except Unavailable as reason:
                    self._become("unavailable", str(reason))
                    wait_s = RETRY_UNAVAILABLE_S
                except ModelError as reason:  # each try may download gigabytes
                    self._become("unavailable", str(reason))
                    wait_s = min(4 * wait_s, LONGEST_MODEL_RETRY_S)
                await asyncio.sleep(wait_s)

    async def _load_and_run(self) -> None:
        service = await asyncio.to_thread(self._kind, self._settings, self._bus.publish)
        _give_back_freed_memory()
        try:
            self._service = service
            self._become("ready")
            self._bus.publish(StateRequested())
            self._set_alarm(service)
            await service.run()
        finally:
            self._service = None
            if self._alarm:
                self._alarm.cancel()
            service.close()

    async def _take_events(self) -> None:
        async for envelope in self._bus:
            event = envelope.event
            if isinstance(event, StateRequested):
                self._beat()
            elif envelope.source == self._bus.source:
                continue
            elif isinstance(event, Heartbeat) and event.service == HUB_HOST:
                await self._rejoin_if_new(event.pid)
            if self._service and isinstance(event, self._kind.inputs):
                self._service.handle(event, time.monotonic())
                self._set_alarm(self._service)

    async def _rejoin_if_new(self, hub_pid: int) -> None:
        """Events were lost while the hub was away, so state is exchanged afresh."""
        known, self._hub_pid = self._hub_pid, hub_pid
        if known not in (None, hub_pid):
            await self._bus.join()
            self._bus.publish(StateRequested())

    def _set_alarm(self, service: Service) -> None:
        if self._alarm:
            self._alarm.cancel()
        if (due := service.due) is not None:
            self._alarm = asyncio.get_running_loop().call_later(
                due - time.monotonic(), lambda: self._tasks.create_task(self._tick())
            )

    async def _tick(self) -> None:
        """A task rather than a callback, so that an error in it is not swallowed."""
        if self._service:
            self._service.tick(time.monotonic())
            self._set_alarm(self._service)

    def _become(self, state: ServiceState, detail: str = "") -> None:
        if (state, detail) != (self._state, self._detail):
            log.log(logging.WARNING if detail else logging.INFO, "%s %s", state, detail)
        self._state, self._detail = state, detail
        self._beat()

    async def _keep_beating(self) -> None:
        while True:
            self._beat()
            await asyncio.sleep(HEARTBEAT_S)

    def _beat(self) -> None:
        self._bus.publish(
            Heartbeat(
                service=self._bus.source,
                pid=os.getpid(),
                state=self._state,
                detail=self._detail,
                bad_messages=self._bus.bad_messages,
                lost_messages=self._bus.lost_messages,
            )
        )


def _give_back_freed_memory() -> None:
    """glibc keeps what loading a model has freed: 80 MB after Whisper base."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
