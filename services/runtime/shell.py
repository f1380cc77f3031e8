"""Runs one service: loads it, joins the bus, feeds it events and time, and reports its health."""

import asyncio
import ctypes
import logging
import os
import time

from models.store import ModelError
from schemas.base import Work
from schemas.machines import UplinkChanged
from schemas.system import HEARTBEAT_S, Heartbeat, ServiceState, StateRequested
from services.runtime.bus import Bus
from services.runtime.hosts import outflows
from services.runtime.main_thread import on_worker_thread
from services.runtime.processes import HUB_HOST, MAIN_MACHINE, MachineRole
from services.runtime.service import Service, Unavailable
from services.runtime.settings import Settings
from services.runtime.watchdog import Watchdog

log = logging.getLogger(__name__)

RETRY_UNAVAILABLE_S = 3.0
MAX_MODEL_RETRY_S = 600.0


class Shell:
    """Hosts one service. When the hub disconnects, the service is closed and loaded again.

    Reloading leaves no stale state in the service. With `loads_ahead`, it loads while disconnected,
    so that it is ready as soon as the connection is back.
    """

    def __init__(
        self,
        kind: type[Service],
        settings: Settings,
        bus: Bus,
        loads_ahead: bool = False,
        role: MachineRole = MAIN_MACHINE,
    ) -> None:
        self._kind = kind
        self._settings = settings
        self._bus = bus
        self._loads_ahead = loads_ahead
        self._outflows = outflows(settings, bus.source, kind.routes)
        self._watchdog = Watchdog(bus.source, role)
        self._connection: str | None = None
        self._on_bus = asyncio.Event()
        self._state: ServiceState = "starting"
        self._detail = ""
        self._hub_pid: int | None = None
        self._service: Service | None = None
        self._tick_timer: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        """Serve until cancelled. Any other error ends the process, which is then restarted."""
        events = [kind for kind in self._kind.inputs if not issubclass(kind, Work)]
        async with asyncio.TaskGroup() as self._tasks:
            # Heartbeats start before joining, so that the watchdog can find a frozen hub.
            self._tasks.create_task(self._heartbeat_loop())
            own = (Heartbeat, StateRequested, UplinkChanged)
            await self._bus.join((*events, *own), meanwhile=self._watchdog.handle)
            self._on_bus.set()
            if len(events) < len(self._kind.inputs):
                self._bus.take_work()
            self._tasks.create_task(self._dispatch_events())
            wait_s = RETRY_UNAVAILABLE_S
            while True:
                try:
                    await self._load_and_run()
                    continue
                except Unavailable as reason:
                    self._set_state("unavailable", str(reason))
                    wait_s = RETRY_UNAVAILABLE_S
                except ModelError as reason:  # each try may download gigabytes
                    self._set_state("unavailable", str(reason))
                    wait_s = min(4 * wait_s, MAX_MODEL_RETRY_S)
                await asyncio.sleep(wait_s)

    async def _load_and_run(self) -> None:
        if not self._loads_ahead:
            await self._on_bus.wait()
        service = await on_worker_thread(self._kind, self._settings, self._bus.publish)
        _release_freed_memory()
        self._cancel_scope = asyncio.timeout(None)
        try:
            await self._on_bus.wait()
            async with self._cancel_scope:
                self._service = service
                self._set_state("ready")
                self._bus.publish(StateRequested())
                self._schedule_tick(service)
                await service.run()
        except TimeoutError:
            if not self._cancel_scope.expired():
                raise
        finally:
            self._service = None
            if self._tick_timer:
                self._tick_timer.cancel()
            service.close()

    async def _dispatch_events(self) -> None:
        async for envelope in self._bus:
            event = envelope.event
            self._watchdog.handle(event)
            if isinstance(event, StateRequested):
                self._publish_heartbeat()
            elif envelope.source == self._bus.source:
                continue
            elif isinstance(event, UplinkChanged):
                await self._handle_connection(event.connection)
            elif isinstance(event, Heartbeat) and event.service == HUB_HOST:
                await self._rejoin_if_hub_restarted(event.pid)
            if self._service and isinstance(event, self._kind.inputs):
                self._service.handle(event, time.monotonic())
                self._schedule_tick(self._service)

    async def _rejoin_if_hub_restarted(self, hub_pid: int) -> None:
        """Events were lost while the hub restarted, so all state is requested again."""
        known, self._hub_pid = self._hub_pid, hub_pid
        if known not in (None, hub_pid):
            await self._bus.join()
            self._bus.publish(StateRequested())

    async def _handle_connection(self, connection: str | None) -> None:
        known, self._connection = self._connection, connection
        if connection is None or known not in (None, connection):
            self._on_bus.clear()
            if self._service:
                self._service = None
                self._cancel_scope.reschedule(0)
                self._set_state("starting")
        if connection and not self._on_bus.is_set():
            await self._bus.join()
            self._on_bus.set()

    def _schedule_tick(self, service: Service) -> None:
        if self._tick_timer:
            self._tick_timer.cancel()
        if (due := service.due) is not None:
            self._tick_timer = asyncio.get_running_loop().call_later(
                due - time.monotonic(), lambda: self._tasks.create_task(self._tick())
            )

    async def _tick(self) -> None:
        """Runs as a task, because an error in a plain callback would be swallowed."""
        if self._service:
            self._service.tick(time.monotonic())
            self._schedule_tick(self._service)

    def _set_state(self, state: ServiceState, detail: str = "") -> None:
        if (state, detail) != (self._state, self._detail):
            log.log(logging.WARNING if detail else logging.INFO, "%s %s", state, detail)
        self._state, self._detail = state, detail
        self._publish_heartbeat()

    async def _heartbeat_loop(self) -> None:
        while True:
            self._publish_heartbeat()
            for notice in self._watchdog.check():
                self._bus.publish(notice)
            await asyncio.sleep(HEARTBEAT_S)

    def _publish_heartbeat(self) -> None:
        state, detail = self._state, self._detail
        if self._service and (reason := self._service.unavailable_reason):
            state, detail = "unavailable", reason
        elif self._service and self._service.catching_up:
            state = "starting"
        self._bus.publish(
            Heartbeat(
                service=self._bus.source,
                pid=os.getpid(),
                state=state,
                detail=detail,
                outflows=self._outflows,
                bad_messages=self._bus.bad_messages,
                lost_messages=self._bus.lost_messages,
            )
        )


def _release_freed_memory() -> None:
    """glibc holds on to the memory that loading a model has freed: 80 MB after Whisper base."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
