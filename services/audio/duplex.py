"""The audio pipeline between a device and the bus. It runs one frame at a time, without I/O."""

from pathlib import Path

import numpy as np

from schemas.base import Event
from schemas.listening import ListeningChanged
from services.audio.chime import chime, wake_cue
from services.audio.devices.base import Format
from services.audio.frames import FRAME, ToSpeechRate
from services.audio.front_end import AudioFrontEnd
from services.audio.gate import MicrophoneGate
from services.audio.player import Player
from services.audio.segments import Moment
from services.audio.voice_activity import VoiceActivity, VoiceActivityDetector
from services.audio.wake_word.buffer import WakeWordResult, WakeWordSearch
from services.runtime.service import Publish
from services.speech.pcm import Samples

OPEN_MICROPHONE = ListeningChanged(mode="vad", muted=False, open=True, wake_phrase="")


class Duplex:
    def __init__(
        self,
        device: Format,
        vad: Path,
        first_segment: int,
        publish: Publish,
        listening: ListeningChanged = OPEN_MICROPHONE,
    ) -> None:
        self._player = Player(device.rate, device.output_latency_s, publish, self._play_chime)
        self._gate = MicrophoneGate(
            listening, first_segment, device.input_latency_s, publish, self._play_cue
        )
        self._front_end = AudioFrontEnd(vad)
        self._detector = VoiceActivityDetector()
        self._convert_microphone = ToSpeechRate(device.rate)
        self._convert_loudspeaker = ToSpeechRate(device.rate)
        self._played = np.zeros(FRAME, np.float32)
        self._cue, self._chime = wake_cue(device.rate), chime(device.rate)
        self._tone_frames: list[Samples] = []

    def set_latencies(self, device: Format) -> None:
        self._gate.set_latency(device.input_latency_s)
        self._player.latency_s = device.output_latency_s

    def handle(self, event: Event | WakeWordResult) -> None:
        self._gate.handle(event)
        if isinstance(event, Event):
            self._player.handle(event)

    def step(self, microphone: Samples) -> Samples:
        """Takes a microphone frame and returns a loudspeaker frame.

        The input is processed first, so that a barge-in already affects the frame that is returned.
        """
        clean = self._front_end.step(self._convert_microphone(microphone), self._played)
        voice = self._detector.step(clean)
        speaking, silent_for = voice is VoiceActivity.SPEAKING, self._detector.silent_for
        moment = Moment(clean.samples, self._played, speaking, silent_for, clean.maybe_echo)
        self._gate.step(moment, self._player.has_reply)
        loudspeaker = self._player.step(voice if self._gate.is_open else VoiceActivity.NONE)
        # The cue and the chime are left out of the echo reference, because a pure tone would make
        # the front end estimate a wrong echo delay.
        self._played = self._convert_loudspeaker(loudspeaker)
        return loudspeaker + self._tone_frames.pop(0) if self._tone_frames else loudspeaker

    def next_search(self) -> WakeWordSearch | None:
        return self._gate.next_search()

    def end(self) -> None:
        """Closes any open segment, because the device has been closed."""
        self._gate.end()

    def _play_cue(self) -> None:
        self._tone_frames = self._tone_frames or list(self._cue)

    def _play_chime(self) -> None:
        self._tone_frames = list(self._chime)
