"""What a service is. The shell in `shell.py` does the rest."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from schemas.base import Event
from services.runtime.privacy import Route
from services.runtime.settings import Settings

Publish = Callable[[Event], None]


class Unavailable(Exception):
    """The service cannot work for now. The message gives the cause and the cure.

    Raised while loading or from `run`, it is shown to the user, and the service is tried again.
    """


class Service:
    """Loading happens in `__init__`, on a thread, so it may block and must not publish.

    Everything else runs on the event loop and must not block. Times are monotonic seconds.
    """

    inputs: ClassVar[tuple[type[Event], ...]] = ()
    routes: ClassVar[tuple[Route, ...]] = ()  # those of the tools whose work it does
    catching_up = False  # while set, it takes events but is still reported as starting

    def __init__(self, settings: Settings, publish: Publish) -> None:
        self.settings = settings
        self.publish = publish

    def handle(self, event: Event, now: float) -> None:
        """Take one of `inputs`. A service is not handed its own events, bar `state_requested`."""

    @property
    def unavailable_reason(self) -> str:
        """What it waits for, with the cure. Meanwhile it runs on, but counts as unavailable."""
        return ""

    @property
    def due(self) -> float | None:
        """When `tick` is next wanted. Read again after each `handle` and `tick`."""
        return None

    def tick(self, now: float) -> None:
        """The time named by `due` has come."""

    async def run(self) -> None:
        """Work beside the intake, such as inference on a thread. Cancelled at shutdown."""
        await asyncio.Event().wait()

    def close(self) -> None:
        """Give back what `__init__` took."""
