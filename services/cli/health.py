"""How each service is: what supervisord knows of its process, and what its heartbeat says."""

import asyncio
import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from schemas.page import PageServed
from schemas.system import Heartbeat, StateRequested
from schemas.triggers import Trigger, TriggersChanged
from services.cli.logs import last_words
from services.cli.output import Failure
from services.runtime.bus import Address, Bus
from services.runtime.control import ProcessInfo, Supervisor
from services.runtime.page_key import read_key
from services.runtime.paths import Paths
from services.runtime.processes import PROCESSES
from services.runtime.shell import HEARTBEAT_S

SILENCE_S = 2 * HEARTBEAT_S  # a service that is alive has been heard by then, asked or not
START_LIMIT_S = 300  # the first start also builds caches, and the machine may be busy
MOST_FAILED_STARTS = 2


@dataclass(frozen=True)
class Health:
    state: str  # a heartbeat's, or "stopped", or "no heartbeat"
    pid: int | None
    detail: str = ""
    bad_messages: int = 0
    lost_messages: int = 0


@dataclass(frozen=True)
class Survey:
    services: dict[str, Health]
    triggers: tuple[Trigger, ...]
    page: str | None = None  # the link that lets the user in


def will_do(name: str, health: Health) -> bool:
    return health.state == "ready" or (health.state == "unavailable" and PROCESSES[name].optional)


def _health(process: ProcessInfo, beat: Heartbeat | None) -> Health:
    name, pid = process["name"], process["pid"]
    if beat:
        return Health(beat.state, pid, beat.detail, beat.bad_messages, beat.lost_messages)
    if not pid:
        return Health("stopped", None, f"Start it with `deskmate restart {name}`.")
    return Health("no heartbeat", pid, f"If this lasts, see `deskmate logs {name}`.")


def connect(paths: Paths, name: str) -> Bus:
    """Several commands may run at once, and each needs a sequence of its own."""
    return Bus(Address.ipc(paths.run), f"{name}-{os.getpid()}")


async def survey(paths: Paths) -> Survey:
    """Ask everyone once. Quick, unless someone does not answer."""
    processes = Supervisor(paths).processes()
    alive = {info["pid"] for info in processes.values()} - {0}
    beats: dict[int, Heartbeat] = {}
    triggers: tuple[Trigger, ...] | None = None
    page: str | None = None
    serving = False
    with connect(paths, "status") as bus, suppress(TimeoutError):
        async with asyncio.timeout(SILENCE_S):
            await bus.join([Heartbeat, TriggersChanged, PageServed])
            bus.publish(StateRequested())
            while triggers is None or not alive <= beats.keys() or (serving and not page):
                match (await bus.receive()).event:
                    case Heartbeat() as beat:
                        beats[beat.pid] = beat
                        serving |= (beat.service, beat.state) == ("web", "ready")
                    case PageServed(address=address):
                        page = read_key(paths).link(address)
                    case TriggersChanged() as table:
                        triggers = table.triggers
    services = {name: _health(info, beats.get(info["pid"])) for name, info in processes.items()}
    return Survey(services, triggers or (), page)


async def until_loaded(paths: Paths, *names: str) -> dict[str, Health]:
    """Wait until these services, or all that a typed turn needs, are ready or say why not."""
    supervisor = Supervisor(paths)
    beats: dict[int, Heartbeat] = {}
    starts: set[tuple[str, int]] = set()
    deadline = asyncio.get_running_loop().time() + START_LIMIT_S
    with connect(paths, "wait") as bus:
        listening = asyncio.create_task(_collect_loaded(bus, beats, news := asyncio.Event()))
        try:
            while True:
                processes = {
                    name: info
                    for name, info in supervisor.processes().items()
                    if (name in names if names else not PROCESSES[name].optional)
                }
                waiting = [
                    (name, info["pid"])
                    for name, info in processes.items()
                    if info["pid"] not in beats and not _was_stopped(info)
                ]
                if not waiting:
                    return {n: _health(it, beats.get(it["pid"])) for n, it in processes.items()}
                starts.update(start for start in waiting if start[1])
                _refuse_a_crash_loop(paths, starts)
                if asyncio.get_running_loop().time() > deadline:
                    name = waiting[0][0]
                    raise Failure(f"{name} is not starting. See `deskmate logs {name}`.")
                with suppress(TimeoutError):
                    await asyncio.wait_for(news.wait(), HEARTBEAT_S / 2)
                news.clear()
        finally:
            listening.cancel()


async def _collect_loaded(bus: Bus, beats: dict[int, Heartbeat], news: asyncio.Event) -> None:
    await bus.join([Heartbeat])
    bus.publish(StateRequested())
    async for envelope in bus:
        if isinstance(beat := envelope.event, Heartbeat) and beat.state != "starting":
            beats[beat.pid] = beat
            news.set()


def _was_stopped(process: ProcessInfo) -> bool:
    """supervisord also calls a process stopped before its first start."""
    return process["statename"] == "STOPPED" and process["start"] > 0


def _refuse_a_crash_loop(paths: Paths, starts: set[tuple[str, int]]) -> None:
    for name, count in Counter(name for name, _ in starts).items():
        if count > MOST_FAILED_STARTS:
            raise Failure(f"{name} keeps crashing as it starts: {last_words(paths, name)}")


async def until_all_ready(paths: Paths) -> dict[str, int]:
    """Gives each service's process id."""
    services = await until_loaded(paths, *PROCESSES)
    for name, health in services.items():
        if health.state != "ready":
            raise Failure(f"{name} is {health.state}. {health.detail}")
    return {name: health.pid or 0 for name, health in services.items()}
