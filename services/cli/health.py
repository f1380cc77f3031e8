"""Asks an instance how its services are, or waits until they have loaded."""

import asyncio
import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from schemas.machines import Machine
from schemas.page import PageServed
from schemas.system import HEARTBEAT_S, StateRequested
from schemas.triggers import Alert, AlertsChanged, Trigger, TriggersChanged
from services.cli.output import Failure
from services.cli.service_status import NO_HEARTBEAT, ServiceStatus, StatusCollector
from services.runtime.bus import Address, Bus
from services.runtime.crash_backoff import last_error
from services.runtime.paths import Paths
from services.runtime.processes import PROCESSES
from services.runtime.supervisor import ProcessInfo, Supervisor
from services.storage.page_key import read_key

ANSWER_TIMEOUT_S = 2 * HEARTBEAT_S  # a live service has sent a heartbeat by then
START_LIMIT_S = 300  # models take long to load on a slow or busy machine
MAX_FAILED_STARTS = 2


@dataclass(frozen=True)
class Survey:
    services: dict[str, ServiceStatus]
    triggers: tuple[Trigger, ...] = ()
    alerts: tuple[Alert, ...] = ()
    page: str | None = None  # the link that lets the user in
    machines: tuple[Machine, ...] = ()


def is_acceptable(name: str, status: ServiceStatus) -> bool:
    """An optional service may be unavailable, as long as its process runs."""
    is_excused = status.state == "unavailable" and PROCESSES[name].optional
    return status.state == "ready" or (is_excused and status.pid is not None)


def connect(paths: Paths, name: str) -> Bus:
    """Several commands may run at once, and each needs a sequence of its own."""
    return Bus(Address.ipc(paths.run), f"{name}-{os.getpid()}")


async def survey(paths: Paths) -> Survey:
    """Asks every service once. It returns quickly unless a service does not answer."""
    processes, collector = Supervisor(paths).processes(), StatusCollector(paths)
    triggers: tuple[Trigger, ...] | None = None
    alerts: tuple[Alert, ...] | None = None
    page: str | None = None

    def is_complete() -> bool:
        services = collector.statuses(processes)
        if not collector.knows_machines or any(
            it.state == NO_HEARTBEAT for it in services.values()
        ):
            return False
        serving = "web" in services and services["web"].state == "ready"
        has_tables = triggers is not None and alerts is not None
        return bool(collector.joined) or (has_tables and (bool(page) or not serving))

    with connect(paths, "status") as bus, suppress(TimeoutError):
        async with asyncio.timeout(ANSWER_TIMEOUT_S):
            if not is_complete():
                main_only = () if collector.joined else (TriggersChanged, AlertsChanged, PageServed)
                await bus.join([*StatusCollector.inputs, *main_only])
                bus.publish(StateRequested())
            while not is_complete():
                match (await bus.receive()).event:
                    case PageServed(address=address):
                        page = read_key(paths).link(address)
                    case TriggersChanged() as table:
                        triggers = table.triggers
                    case AlertsChanged() as changed:
                        alerts = changed.alerts
                    case event:
                        collector.handle(event)
    return Survey(
        collector.statuses(processes), triggers or (), alerts or (), page, collector.machines
    )


async def until_loaded(paths: Paths, *names: str) -> dict[str, ServiceStatus]:
    """Waits until these services, or all that a typed turn needs, are ready or unavailable."""
    supervisor, collector = Supervisor(paths), StatusCollector(paths)
    if collector.joined and not names:
        raise Failure(f"This machine only runs services for {collector.joined.host}. Talk there.")
    starts: set[tuple[str, int]] = set()
    deadline = asyncio.get_running_loop().time() + START_LIMIT_S
    with connect(paths, "wait") as bus:
        listening = asyncio.create_task(_collect(bus, collector, updated := asyncio.Event()))
        try:
            while True:
                processes = supervisor.processes()
                services = {
                    name: status
                    for name, status in collector.statuses(processes).items()
                    if (name in names if names else not PROCESSES[name].optional)
                }
                waiting = [n for n, it in services.items() if _is_starting(it, processes.get(n))]
                if not waiting:
                    return services
                starts.update((name, processes[name]["pid"]) for name in processes.keys() & waiting)
                _fail_on_crash_loop(paths, starts)
                if asyncio.get_running_loop().time() > deadline:
                    name = waiting[0]
                    raise Failure(f"{name} is not starting. See `deskmate logs {name}`.")
                with suppress(TimeoutError):
                    await asyncio.wait_for(updated.wait(), HEARTBEAT_S / 2)
                updated.clear()
        finally:
            listening.cancel()


async def _collect(bus: Bus, collector: StatusCollector, updated: asyncio.Event) -> None:
    await bus.join(StatusCollector.inputs)
    bus.publish(StateRequested())
    async for envelope in bus:
        collector.handle(envelope.event)
        if getattr(envelope.event, "state", None) != "starting":
            updated.set()


def _is_starting(status: ServiceStatus, process: ProcessInfo | None) -> bool:
    """A process that has exited is started again, unless it was stopped on request."""
    if status.state == "stopped":
        return process is not None and process["statename"] != "STOPPED"
    return status.state in ("starting", NO_HEARTBEAT)


def _fail_on_crash_loop(paths: Paths, starts: set[tuple[str, int]]) -> None:
    for name, count in Counter(name for name, pid in starts if pid).items():
        if count > MAX_FAILED_STARTS:
            raise Failure(f"{name} keeps crashing as it starts: {last_error(paths, name)}")


async def until_all_ready(paths: Paths) -> dict[str, int]:
    """Waits for every service, and returns the process id of each one on this machine."""
    services = await until_loaded(paths, *PROCESSES)
    for name, status in services.items():
        if status.state != "ready":
            raise Failure(f"{name} is {status.state}. {status.detail}")
    return {name: status.pid or 0 for name, status in services.items() if not status.machine}
