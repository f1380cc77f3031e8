"""The interface that a service implements. `shell.py` runs it."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from schemas.base import Event
from services.runtime.hosts import Route
from services.runtime.settings import Settings

Publish = Callable[[Event], None]


class Unavailable(Exception):
    """The service cannot work for now. The message gives the cause and the fix.

    Raised while loading or from `run`, it is shown to the user, and the service is tried again.
    """


class Service:
    """Loading happens in `__init__`, on a thread, so it may block and must not publish.

    Everything else runs on the event loop and must not block. Times are monotonic seconds.
    """

    inputs: ClassVar[tuple[type[Event], ...]] = ()
    # The privacy routes of the tools that this service runs.
    routes: ClassVar[tuple[Route, ...]] = ()
    catching_up = False  # while set, it handles events but is still reported as starting

    def __init__(self, settings: Settings, publish: Publish) -> None:
        self.settings = settings
        self.publish = publish

    def handle(self, event: Event, now: float) -> None:
        """Handles one of `inputs`. A service gets no events of its own but `state_requested`."""

    @property
    def unavailable_reason(self) -> str:
        """Why the service cannot work for now, and the fix. Empty if it can.

        While there is a reason, the service keeps running but is reported as unavailable.
        """
        return ""

    @property
    def due(self) -> float | None:
        """When `tick` is next wanted. Read again after each `handle` and `tick`."""
        return None

    def tick(self, now: float) -> None:
        """Called when the time given by `due` has come."""

    async def run(self) -> None:
        """Does slow work, such as inference on a thread. Cancelled at shutdown."""
        await asyncio.Event().wait()

    def close(self) -> None:
        """Releases the resources that `__init__` acquired."""
