"""Recognises the open turn while it is spoken, and again at each pause."""

import asyncio

import numpy as np

from models.store import Store
from schemas.base import Event
from schemas.hearing import (
    SPEECH_RATE,
    EndingJudged,
    SpeechDismissed,
    UserAudio,
    UserFinishedSpeaking,
    UserPaused,
)
from schemas.translation import TranslateModeChanged
from schemas.usage import Usage, UsageReported
from services.asr.interpreter import Interpreter
from services.asr.open_turn import OpenTurn, Purpose
from services.asr.smart_turn import SmartTurn
from services.runtime.hosts import is_loopback
from services.runtime.pcm import from_pcm
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings
from services.runtime.whisper import Whisper

# One thread recognises as quickly as two, and a second worker spares a final from waiting.
WORKERS = 2
# A partial from the last tenth of a second mostly has the last word right, and a local chat server
# is asked on it. That takes a core, which the embedded model needs for reading the prompt.
EAGER_PARTIALS_S, SPARING_PARTIALS_S = 0.1, 0.3
FORGOTTEN_S = 20.0  # a turn left open this long was lost with a broker that restarted


class Asr(Service):
    inputs = (UserAudio, UserPaused, UserFinishedSpeaking, SpeechDismissed, TranslateModeChanged)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        store = Store(settings.models)
        self._recogniser = Whisper(store.get(settings.asr_model), workers=WORKERS)
        self._smart_turn = SmartTurn(store.get("smart-turn"))
        silence = np.zeros(SPEECH_RATE, np.float32)
        self._recogniser.transcribe(silence)  # the first run of each is slow
        self._smart_turn.probability_over(silence)
        eager = settings.llm_url is not None and is_loopback(settings.llm_url)
        self._turn = OpenTurn(EAGER_PARTIALS_S if eager else SPARING_PARTIALS_S)
        self._changed = asyncio.Event()
        self._mode = TranslateModeChanged(on=False)
        self._mode_changed = asyncio.Event()
        self._interpreter: Interpreter | None = None
        self._unreported_s = 0.0
        self._running = 0
        self._heard_at = 0.0

    def handle(self, event: Event, now: float) -> None:
        match event:
            case TranslateModeChanged():
                if event != self._mode:
                    self._mode = event
                    self._interpreter = (
                        Interpreter(self.settings, event, self.publish) if event.on else None
                    )
                    self._mode_changed.set()
            case UserAudio() | UserPaused() if self._interpreter:
                self._interpreter.hear(event, now)
            case UserAudio():
                if now - self._heard_at > FORGOTTEN_S:
                    self._turn.close(event.segment - 1)
                self._heard_at = now
                samples = from_pcm(event.pcm)
                self._turn.add(event.segment, samples)
                self._unreported_s += len(samples) / SPEECH_RATE
            case UserPaused():
                self._turn.pause()
            case UserFinishedSpeaking() | SpeechDismissed():
                self._turn.close(event.segment)
                usage = Usage(name=self.settings.asr_model, audio_s=self._unreported_s)
                self.publish(UsageReported(usage=usage))
                self._unreported_s = 0
        self._changed.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(WORKERS):
                tasks.create_task(self._work())
            while True:
                self._mode_changed.clear()
                interpreting = self._interpreter and tasks.create_task(self._interpreter.run())
                await self._mode_changed.wait()
                if interpreting:
                    interpreting.cancel()

    async def _work(self) -> None:
        while True:
            while not (job := self._turn.next_job(others_running=self._running > 0)):
                self._changed.clear()
                await self._changed.wait()
            self._running += 1
            words = await asyncio.to_thread(self._recogniser.transcribe, job.speech)
            self._running -= 1
            if transcript := self._turn.finish(job, words):
                self.publish(transcript)
            self._changed.set()
            # After the words, which the model is waiting for; the verdict is needed later.
            if job.purpose is Purpose.FINAL and words and self._turn.ends_with(job):
                over = await asyncio.to_thread(self._smart_turn.probability_over, job.speech)
                self.publish(EndingJudged(segment=job.segment, probability=over))
