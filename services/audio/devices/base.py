"""The seam between Deskmate and whatever hears and sounds for it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from schemas.base import Event
from services.speech.pcm import Samples

# Takes a mono frame from the microphone and returns one for the loudspeaker.
Step = Callable[[Samples], Samples]
NICENESS = -11  # what PulseAudio gives itself


@dataclass(frozen=True)
class Format:
    rate: int  # Hz, of both directions; a multiple of 100, so that a frame is whole
    input_latency_s: float = 0
    output_latency_s: float = 0


class Device(ABC):
    format: Format  # its latencies may change while it runs, but not its rate

    @property
    def unavailable_reason(self) -> str:
        """Why nobody can hear it or be heard for now, with the cure."""
        return ""

    def handle(self, event: Event) -> None:  # noqa: B027 (most devices need none)
        """Take one of `DEVICE_INPUTS`, on the event loop."""

    @abstractmethod
    async def run(self, step: Step) -> None:
        """Call `step` every 10 ms, from any one thread, until cancelled or `Unavailable`."""

    @abstractmethod
    def close(self) -> None: ...


def favour_this_thread() -> None:
    """Recognition fills every core just when a reply is due. Few users may raise a priority."""
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, NICENESS)
