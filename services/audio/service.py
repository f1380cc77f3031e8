"""Joins a device to the bus. All sound is handled on the device's thread, so nothing is locked."""

import asyncio
import time
from collections import deque

from models.store import Store
from schemas.base import Event
from schemas.replies import ReplyCancelled, ReplyOpened, ReplyPaused, ReplyReleased, SpeechAudio
from schemas.system import Heartbeat
from services.audio.device import Device
from services.audio.duplex import Duplex
from services.audio.file_device import FileDevice
from services.audio.sound_card import SoundCard
from services.runtime.bus import QUEUE_LIMIT
from services.runtime.pcm import Samples
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings


class Audio(Service):
    inputs = (ReplyOpened, SpeechAudio, ReplyReleased, ReplyPaused, ReplyCancelled, Heartbeat)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        vad = Store(settings.models).get("silero-vad")
        self._inbox: deque[Event] = deque(maxlen=QUEUE_LIMIT)  # emptied every frame
        self._outbox: list[Event] = []
        self._device: Device = (
            FileDevice(settings.microphone_script, settings.audio_capture)
            if settings.microphone_script
            else SoundCard(settings)
        )
        # A segment lasts over a tenth of a second, so these numbers outgrow any earlier process's.
        first_segment = int(time.time() * 10)
        self._duplex = Duplex(self._device.format, vad, first_segment, self._outbox.append)

    def handle(self, event: Event, now: float) -> None:
        if not isinstance(event, Heartbeat):
            self._inbox.append(event)
        elif isinstance(self._device, FileDevice):
            self._device.note(event)

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()
        await self._device.run(self._step)

    def close(self) -> None:
        self._device.close()
        self._duplex.end()  # or the turn would wait for a pause that never comes
        self._hand_over()

    def _step(self, microphone: Samples) -> Samples:
        while self._inbox:
            self._duplex.handle(self._inbox.popleft())
        loudspeaker = self._duplex.step(microphone)
        self._hand_over()
        return loudspeaker

    def _hand_over(self) -> None:
        for event in self._outbox:
            self._loop.call_soon_threadsafe(self.publish, event)
        self._outbox.clear()
