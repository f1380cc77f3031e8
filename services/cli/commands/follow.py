"""Listens to a running instance for as long as it runs."""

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
    paths: Paths, kinds: Iterable[type[Event]], take: Callable[[Envelope], None]
) -> None:
    """Starts with the present state, which everyone is asked to publish again."""
    supervisor = Supervisor(paths)
    supervisor.processes()  # fails if there is nothing to follow

    async def listen() -> None:
        with connect(paths, "follow") as bus:
            await bus.join(kinds)
            bus.publish(StateRequested())
            async for envelope in bus:
                take(envelope)

    async def until_stopped() -> None:
        while supervisor.answers():  # noqa: ASYNC110 - supervisord can only be polled
            await asyncio.sleep(HEARTBEAT_S)

    await first_to_end(listen(), until_stopped())
