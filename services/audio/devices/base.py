"""The interface of an audio device: a microphone together with a loudspeaker."""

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
    format: Format  # the latencies may change while the device runs, but the rate may not

    @property
    def unavailable_reason(self) -> str:
        """Why the device cannot be used at present, with the fix. Empty if it can be used."""
        return ""

    def handle(self, event: Event) -> None:  # noqa: B027 (most devices need none)
        """Handles one of `DEVICE_INPUTS`. It is called on the event loop."""

    @abstractmethod
    async def run(self, step: Step) -> None:
        """Call `step` every 10 ms, from any one thread, until cancelled or `Unavailable`."""

    @abstractmethod
    def close(self) -> None: ...


def raise_thread_priority() -> None:
    """Keeps audio running while recognition uses every core, just when a reply is due.

    Most users are not permitted to raise a priority, so a refusal is ignored.
    """
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, NICENESS)
