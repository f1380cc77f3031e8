"""Connects an audio device to the bus.

All audio is processed on the device's thread, so no locks are needed.
"""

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
from services.storage.listening import load_choice, save_choice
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
        # The device's thread empties the inbox on every frame.
        self._inbox: deque[Event | WakeWordResult] = deque(maxlen=QUEUE_LIMIT)
        self._outbox: list[Event] = []
        self._wake_worker = WakeWordWorker(settings, self._inbox.append, publish)
        choice, self._load_problem = load_choice(settings)
        # Starting at None forces the first state to be saved. A saved choice that the setting
        # overrode is thus replaced, and cannot return if the setting is changed back.
        self._saved: tuple[InputMode, bool] | None = None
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
        # While the device is unavailable, a reply is shown as text and not played.
        text_only = self.unavailable_reason and isinstance(event, ReplyOpened)
        if isinstance(event, DUPLEX_INPUTS) and not text_only:
            self._inbox.append(event)

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()
        if self._load_problem:
            self.publish(Notice(text=self._load_problem))
        # A task group would wrap the device's `Unavailable` and hide it from the shell.
        tasks = [
            asyncio.create_task(it)
            for it in (self._device.run(self._step), self._wake_worker.run())
        ]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def close(self) -> None:
        self._device.close()
        self._duplex.end()  # otherwise the turn would wait for a pause that never comes
        self._flush_outbox()

    def _step(self, microphone: Samples) -> Samples:
        self._duplex.set_latencies(self._device.format)
        while self._inbox:
            self._duplex.handle(self._inbox.popleft())
        loudspeaker = self._duplex.step(microphone)
        self._flush_outbox()
        if search := self._duplex.next_search():
            self._loop.call_soon_threadsafe(self._wake_worker.submit, search)
        return loudspeaker

    def _flush_outbox(self) -> None:
        for event in self._outbox:
            self._loop.call_soon_threadsafe(self._send, event)
        self._outbox.clear()

    def _send(self, event: Event) -> None:
        if isinstance(event, ListeningChanged):
            self._save(event)  # saved first, so that a mute shown to the user survives a crash
            self._wake_worker.set_enabled(event.mode == "wake-word")
        self.publish(event)

    def _save(self, state: ListeningChanged) -> None:
        if (state.mode, state.muted) != self._saved:
            self._saved = state.mode, state.muted
            try:
                save_choice(self.settings, state.mode, state.muted)
            except OSError as error:
                text = f"Mute and the input mode will not outlast a restart: {error}. Fix that."
                self.publish(Notice(text=text))
