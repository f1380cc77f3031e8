"""Recognises the open turn while it is spoken, and again at each pause."""

import asyncio
import time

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
from schemas.listening import ListeningChanged
from schemas.replies import AnnouncementRequested
from schemas.system import Notice
from schemas.translation import TranslateModeChanged
from schemas.usage import Usage, UsageReported
from services.asr.engines import WORKERS, load_recogniser
from services.asr.interpreter import Interpreter
from services.asr.open_turn import OpenTurn, PartialRate, Purpose, RecognitionJob
from services.asr.recogniser import RecognitionError
from services.asr.smart_turn import SmartTurn
from services.asr.wake_phrase_stripper import WakePhraseStripper
from services.runtime.hosts import chat_place
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings
from services.speech.engines import recogniser_name
from services.speech.pcm import from_pcm

# With a chat server on this machine, partials follow one another closely. The last one then usually
# has the last word right, so a speculative reply can start from it. The embedded model needs that
# time for reading the words so far, and a paid server is not asked so early.
EAGER, SPARING = PartialRate(every_s=0.1, share=1), PartialRate(every_s=0.3, share=0.5)
METERED = PartialRate(every_s=3, share=1)  # these have no words, and only show that speech goes on
STALE_TURN_S = 20.0  # a turn left open this long was lost with a broker that restarted
# Waited after a pause begins, so that a gap between two words is not paid for.
METERED_WAIT_S = 0.15
APOLOGY_EVERY_S = 30.0  # otherwise the echo of one apology would fail too, and cause the next


class Asr(Service):
    inputs = (
        UserAudio,
        UserPaused,
        UserFinishedSpeaking,
        SpeechDismissed,
        TranslateModeChanged,
        ListeningChanged,
    )

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        self._recogniser = load_recogniser(settings, publish)
        threads = settings.speech_thread_count
        self._smart_turn = SmartTurn(Store(settings.models).get("smart-turn"), threads)
        self._smart_turn.probability_over(np.zeros(SPEECH_RATE, np.float32))  # the first is slow
        rate = EAGER if chat_place(settings) == "local" else SPARING
        self._turn = OpenTurn(METERED if self._recogniser.is_metered else rate)
        self._stripper = WakePhraseStripper(publish)
        self._changed = asyncio.Event()
        self._mode = TranslateModeChanged(on=False)
        self._mode_changed = asyncio.Event()
        self._interpreter: Interpreter | None = None
        self._unreported_s = 0.0
        self._running = 0
        self._heard_at = 0.0
        self._next_apology_at = 0.0

    def handle(self, event: Event, now: float) -> None:
        match event:
            case ListeningChanged():
                self._stripper.handle(event)
            case TranslateModeChanged():
                if event != self._mode:
                    self._mode = event
                    self._interpreter = (
                        Interpreter(self.settings, event, self.publish) if event.on else None
                    )
                    self._mode_changed.set()
            case UserAudio() | UserPaused() if self._interpreter:
                self._interpreter.handle(event, now)
            case UserAudio():
                if now - self._heard_at > STALE_TURN_S:
                    self._turn.close(event.segment - 1)
                self._heard_at = now
                samples = from_pcm(event.pcm)
                self._turn.add(event.segment, samples)
                self._unreported_s += len(samples) / SPEECH_RATE
            case UserPaused():
                self._turn.pause()
            case UserFinishedSpeaking() | SpeechDismissed():
                self._turn.close(event.segment)
                if not self._recogniser.is_metered:
                    usage = Usage(name=recogniser_name(self.settings), audio_s=self._unreported_s)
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
            await self._do(job)
            self._running -= 1
            self._changed.set()

    async def _do(self, job: RecognitionJob) -> None:
        started = time.monotonic()
        if (words := await self._recognise(job)) is None:
            return
        if transcript := self._turn.finish(job, words, time.monotonic() - started):
            self._stripper.publish(transcript)
        # Smart Turn comes second, because the reply can be prepared without it.
        if job.purpose is Purpose.FINAL and words and self._turn.ends_with(job):
            over = await asyncio.to_thread(self._smart_turn.probability_over, job.speech)
            self.publish(EndingJudged(segment=job.segment, probability=over))

    async def _recognise(self, job: RecognitionJob) -> str | None:
        """The words, or "" after a failure. None if a later job will cover this speech."""
        if job.purpose is Purpose.FINAL and self._recogniser.is_metered:
            await asyncio.sleep(METERED_WAIT_S)
            if not self._turn.ends_with(job):
                return None
        try:
            return await self._recogniser.recognise(job.speech, job.purpose)
        except RecognitionError as error:
            if job.purpose is Purpose.FINAL and not self._turn.ends_with(job):
                return None
            self._report_failure(error)
            return ""

    def _report_failure(self, error: RecognitionError) -> None:
        self.publish(Notice(text=str(error)))
        if (now := time.monotonic()) >= self._next_apology_at:
            self._next_apology_at = now + APOLOGY_EVERY_S
            self.publish(AnnouncementRequested(text="Sorry, my speech recognition is failing."))
