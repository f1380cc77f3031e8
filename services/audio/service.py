"""Joins a device to the bus. All sound is handled on the device's thread, so nothing is locked."""

import asyncio
from collections import deque

from models.store import Store
from schemas.base import Event
from schemas.listening import InputMode, ListeningChanged, ListeningRequested, WakePhraseRepeated
from schemas.replies import ReplyCancelled, ReplyOpened, ReplyPaused, ReplyReleased, SpeechAudio
from schemas.system import Notice, StateRequested
from services.audio.devices.selection import DEVICE_INPUTS, open_device
from services.audio.duplex import Duplex
from services.audio.wake_word.buffer import WakeWordResult
from services.audio.wake_word.worker import WakeWordWorker
from services.runtime.bus import QUEUE_LIMIT
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings
from services.speech.pcm import Samples
from services.storage.listening import keep, recall
from services.storage.segment_numbers import first_segment

DUPLEX_INPUTS = (
    *(ReplyOpened, SpeechAudio, ReplyReleased, ReplyPaused, ReplyCancelled),
    *(ListeningRequested, WakePhraseRepeated, StateRequested),
)


class Audio(Service):
    inputs = tuple(dict.fromkeys((*DUPLEX_INPUTS, *DEVICE_INPUTS)))

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        vad = Store(settings.models).get("silero-vad")
        self._inbox: deque[Event | WakeWordResult] = deque(
            maxlen=QUEUE_LIMIT
        )  # emptied every frame
        self._outbox: list[Event] = []
        self._searcher = WakeWordWorker(settings, self._inbox.append, publish)
        choice, self._complaint = recall(settings)
        # What the setting overruled is not left on disk, to come back with the old setting.
        self._kept: tuple[InputMode, bool] | None = None
        listening = ListeningChanged(
            mode=choice.mode, muted=choice.muted, open=False, wake_phrase=settings.wake_phrase
        )
        self._device = open_device(settings, publish)
        self._duplex = Duplex(
            self._device.format, vad, first_segment(settings.paths), self._outbox.append, listening
        )

    @property
    def unavailable_reason(self) -> str:
        return self._device.unavailable_reason

    def handle(self, event: Event, now: float) -> None:
        if isinstance(event, DEVICE_INPUTS):
            self._device.handle(event)
        unheard = self.unavailable_reason and isinstance(
            event, ReplyOpened
        )  # it is delivered as text
        if isinstance(event, DUPLEX_INPUTS) and not unheard:
            self._inbox.append(event)

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()
        if self._complaint:
            self.publish(Notice(text=self._complaint))
        # Not a task group, which would hide the device's `Unavailable` from the shell.
        both = [
            asyncio.create_task(it) for it in (self._device.run(self._step), self._searcher.run())
        ]
        try:
            await asyncio.gather(*both)
        finally:
            for task in both:
                task.cancel()
            await asyncio.wait(both)

    def close(self) -> None:
        self._device.close()
        self._duplex.end()  # or the turn would wait for a pause that never comes
        self._hand_over()

    def _step(self, microphone: Samples) -> Samples:
        self._duplex.set_latencies(self._device.format)
        while self._inbox:
            self._duplex.handle(self._inbox.popleft())
        loudspeaker = self._duplex.step(microphone)
        self._hand_over()
        if search := self._duplex.next_search():
            self._loop.call_soon_threadsafe(self._searcher.take, search)
        return loudspeaker

    def _hand_over(self) -> None:
        for event in self._outbox:
            self._loop.call_soon_threadsafe(self._send, event)
        self._outbox.clear()

    def _send(self, event: Event) -> None:
        if isinstance(event, ListeningChanged):
            self._keep(event)  # first, so that a mute that was shown is a mute that lasts
            self._searcher.want(event.mode == "wake-word")
        self.publish(event)

    def _keep(self, state: ListeningChanged) -> None:
        if (state.mode, state.muted) != self._kept:
            self._kept = state.mode, state.muted
            try:
                keep(self.settings, state.mode, state.muted)
            except OSError as error:
                text = f"Mute and the input mode will not outlast a restart: {error}. Mend that."
                self.publish(Notice(text=text))
