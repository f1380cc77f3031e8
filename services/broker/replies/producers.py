"""Who writes a reply and who voices it, and whether they are available now.

By default one service writes the text and another synthesises it. A *reply source*, such as a
speech-to-speech model, provides both. The process table says which service has which role.
"""

import math
from dataclasses import dataclass

from services.runtime.processes import Role


@dataclass(frozen=True)
class Producer:
    writer: Role
    voice: Role

    @property
    def is_source(self) -> bool:
        """Whether text and sound come together, so that neither can be made again alone."""
        return self.writer == self.voice


PIPELINE = Producer(writer="writer", voice="synthesiser")
SOURCE = Producer(writer="reply_source", voice="reply_source")


@dataclass
class Availability:
    voice_wait_s: float  # how long announcements wait for a voice that is loading

    has_voice: bool = False
    has_source: bool = False
    _voice_expected_by: float = math.inf

    def set_voice(self, ready: bool, now: float) -> None:
        if ready or self._voice_expected_by == math.inf:
            self._voice_expected_by = now + self.voice_wait_s
        self.has_voice = ready

    def is_waiting_for_voice(self, now: float) -> bool:
        return not self.has_voice and now < self._voice_expected_by

    def preferred_producer(self, spoken: bool) -> Producer:
        """A source listens to the user's audio, so it cannot answer a typed turn."""
        return SOURCE if spoken and self.has_source and self.has_voice else PIPELINE
