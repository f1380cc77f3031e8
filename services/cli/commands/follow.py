"""Subscribes to the events of a running instance until the instance stops."""

import asyncio
from collections.abc import Callable, Iterable

from schemas.base import Event
from schemas.codec import Envelope
from schemas.system import HEARTBEAT_S, StateRequested
from services.cli.health import connect
from services.cli.tasks import first_to_end
from services.runtime.paths import Paths
from services.runtime.supervisor import Supervisor


async def follow(
    paths: Paths, kinds: Iterable[type[Event]], handle: Callable[[Envelope], None]
) -> None:
    """Pass events to `handle`, after asking every service to publish its current state again."""
    supervisor = Supervisor(paths)
    supervisor.processes()  # raises NotRunning if there is no instance

    async def listen() -> None:
        with connect(paths, "follow") as bus:
            await bus.join(kinds)
            bus.publish(StateRequested())
            async for envelope in bus:
                handle(envelope)

    async def until_stopped() -> None:
        while supervisor.answers():  # noqa: ASYNC110 - supervisord can only be polled
            await asyncio.sleep(HEARTBEAT_S)

    await first_to_end(listen(), until_stopped())
