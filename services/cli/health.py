"""How each service is: what supervisord knows of its process, and what its heartbeat says."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass

from schemas.system import Heartbeat, StateRequested
from schemas.triggers import Trigger, TriggersChanged
from services.cli.control import ProcessInfo, Supervisor
from services.cli.output import Failure
from services.runtime.bus import Address, Bus
from services.runtime.paths import Paths
from services.runtime.processes import PROCESSES
from services.runtime.shell import HEARTBEAT_S, HUB_HOST

SILENCE_S = 2 * HEARTBEAT_S  # a service that is alive has been heard by then, asked or not
START_LIMIT_S = 180  # the first start also builds caches, and the machine may be busy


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

    @property
    def failing(self) -> dict[str, Health]:
        return {name: it for name, it in self.services.items() if not _will_do(name, it.state)}


def _will_do(name: str, state: str) -> bool:
    return state == "ready" or (state == "unavailable" and PROCESSES[name].optional)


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
    with connect(paths, "status") as bus, suppress(TimeoutError):
        async with asyncio.timeout(SILENCE_S):
            await bus.join([Heartbeat, TriggersChanged])
            bus.publish(StateRequested())
            while triggers is None or not alive <= beats.keys():
                match (await bus.receive()).event:
                    case Heartbeat() as beat:
                        beats[beat.pid] = beat
                    case TriggersChanged() as table:
                        triggers = table.triggers
    services = {name: _health(info, beats.get(info["pid"])) for name, info in processes.items()}
    return Survey(services, triggers or ())


async def until_loaded(paths: Paths, *names: str) -> Survey:
    """Wait until these services (by default, all that the talk needs) are ready or say why not."""
    supervisor = Supervisor(paths)
    loaded: set[int] = set()
    waiting = [HUB_HOST]
    try:
        async with asyncio.timeout(START_LIMIT_S):
            with connect(paths, "wait") as bus:
                await bus.join([Heartbeat])
                bus.publish(StateRequested())
                while waiting := [
                    name
                    for name, info in supervisor.processes().items()
                    if (name in names if names else not PROCESSES[name].optional)
                    and info["statename"] != "STOPPED"
                    and info["pid"] not in loaded
                ]:
                    loaded |= await _next_loaded(bus, loaded)
    except TimeoutError:
        raise Failure(
            f"{waiting[0]} did not start in {START_LIMIT_S} s. See `deskmate logs {waiting[0]}`."
        ) from None
    return await survey(paths)


async def _next_loaded(bus: Bus, known: set[int]) -> set[int]:
    with suppress(TimeoutError):
        async with asyncio.timeout(HEARTBEAT_S):
            async for envelope in bus:
                beat = envelope.event
                if (
                    isinstance(beat, Heartbeat)
                    and beat.state != "starting"
                    and beat.pid not in known
                ):
                    return {beat.pid}
    return set()
