"""Everything between a device and the bus, stepped a frame at a time and free of I/O."""

from pathlib import Path

import numpy as np

from schemas.base import Event
from services.audio.device import Format
from services.audio.ear import Ear
from services.audio.frames import FRAME, ToSpeechRate
from services.audio.player import Player
from services.audio.segments import Segments
from services.runtime.pcm import Samples
from services.runtime.service import Publish


class Duplex:
    def __init__(self, device: Format, vad: Path, first_segment: int, publish: Publish) -> None:
        self._player = Player(device.rate, device.output_latency_s, publish)
        self._segments = Segments(first_segment, device.input_latency_s, publish)
        self._ear = Ear(vad)
        self._convert_microphone = ToSpeechRate(device.rate)
        self._convert_loudspeaker = ToSpeechRate(device.rate)
        self._played = np.zeros(FRAME, np.float32)

    def handle(self, event: Event) -> None:
        self._player.handle(event)

    def step(self, microphone: Samples) -> Samples:
        """Listen first, so that the very frame that goes out can give way."""
        heard = self._ear.step(self._convert_microphone(microphone), self._played)
        loudspeaker = self._player.step(self._segments.step(heard))
        self._played = self._convert_loudspeaker(loudspeaker)
        return loudspeaker

    def end(self) -> None:
        """The device is gone."""
        self._segments.end()
