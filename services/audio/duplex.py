"""Everything between a device and the bus, stepped a frame at a time and free of I/O."""

from pathlib import Path

from livekit import rtc

from schemas.base import Event
from services.audio.device import Format
from services.audio.frames import FRAME, ToSpeechRate
from services.audio.player import Player
from services.audio.segments import Segments
from services.audio.silero import Silero
from services.runtime.pcm import Samples, from_pcm, to_pcm
from services.runtime.service import Publish


class Duplex:
    def __init__(self, format: Format, vad: Path, first_segment: int, publish: Publish) -> None:
        self._player = Player(format.rate, format.output_latency_s, publish)
        self._segments = Segments(first_segment, format.input_latency_s, publish)
        self._silero = Silero(vad)
        self._heard, self._played = ToSpeechRate(format.rate), ToSpeechRate(format.rate)
        self._aec = rtc.AudioProcessingModule(echo_cancellation=True)

    def handle(self, event: Event) -> None:
        self._player.handle(event)

    def step(self, microphone: Samples) -> Samples:
        frame = rtc.AudioFrame(bytearray(to_pcm(self._heard(microphone))), 16000, 1, FRAME)
        self._aec.process_stream(frame)
        clean = from_pcm(bytes(frame.data))
        self._segments.step(clean, self._silero.step(clean, False))
        out = self._player.step(self._segments.voice)
        self._aec.process_reverse_stream(rtc.AudioFrame(to_pcm(self._played(out)), 16000, 1, FRAME))
        return out

    def end(self) -> None:
        self._segments.end()
