"""Synthesises the current reply as its text arrives, a little ahead of the loudspeaker."""

import asyncio
import pkgutil
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from models.store import REFETCH_HINT, Store
from schemas.base import Event
from schemas.replies import (
    PlaybackProgress,
    ReplyCancelled,
    ReplyFinished,
    ReplyHandedOver,
    ReplyOpened,
    ReplyText,
    SpeechAudio,
)
from services.runtime.service import Publish, Service, Unavailable
from services.runtime.settings import Settings
from services.speech.engines import VOICE_ENGINES, voice_engine, voice_name
from services.speech.pcm import to_pcm
from services.tts.pauses import Pauses
from services.tts.reply import SpokenReply
from services.tts.voice import Phrase, Sound, Voice, Word

# The report of where a reply was cut can arrive after the next one has opened.
_REMEMBERED_REPLIES = 4
# Most confirmations begin with this phrase, so it is synthesised once, at the start.
CONFIRMATION = Phrase((Word("Okay", len("Okay,"), ","),), after="I'll tell")


def load_voice(settings: Settings) -> Voice:
    name = voice_name(settings)
    try:
        load = pkgutil.resolve_name(voice_engine(name).loader)
        voice: Voice = load(name, settings, Store(settings.models))
    except (OSError, ValueError, KeyError, ImportError) as error:
        choices = ", or to ".join(engine.usage for engine in VOICE_ENGINES)
        raise Unavailable(
            f"The voice {name} cannot be used: {error}. Set DESKMATE_VOICE to {choices}. "
            f"{REFETCH_HINT}"
        ) from error
    return voice


class Tts(Service):
    inputs = (
        ReplyOpened,
        ReplyText,
        ReplyFinished,
        ReplyCancelled,
        ReplyHandedOver,
        PlaybackProgress,
    )

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        self._voice = load_voice(settings)
        self._confirmation = list(self._voice.say(CONFIRMATION))
        self._worker = ThreadPoolExecutor(1, "voice")
        self._replies: deque[SpokenReply] = deque(maxlen=_REMEMBERED_REPLIES)
        self._changed = asyncio.Event()

    def handle(self, event: Event, now: float) -> None:
        assert isinstance(event, self.inputs)
        reply = next((r for r in reversed(self._replies) if r.id == event.reply_id), None)
        match event:
            case ReplyOpened():
                if self._replies:
                    self._replies[-1].closed = True
                voice = self._voice
                self._replies.append(
                    SpokenReply(event.reply_id, voice.sample_rate, voice.english, voice.pace)
                )
            case ReplyText() if reply:
                reply.add_text(event.text, now)
            case ReplyFinished() if reply:
                reply.finish_text()
            case ReplyCancelled() if reply:
                reply.closed = True
            case ReplyHandedOver() if reply:  # another service supplies this reply's audio
                reply.closed = True
                self._replies.remove(reply)
            case PlaybackProgress() if reply and (heard := reply.progress(event)):
                self.publish(heard)
        self._changed.set()

    async def run(self) -> None:
        while True:
            if self._replies and not self._replies[-1].closed:
                await self._speak(self._replies[-1])
            else:
                await self._next_change()

    def close(self) -> None:
        self._worker.shutdown()

    async def _speak(self, reply: SpokenReply) -> None:
        pauses = Pauses(self._voice.sample_rate)
        while not (reply.closed or reply.all_said):
            if reply.wants_sound and (phrase := reply.next_phrase()):
                await self._say(reply, phrase, pauses)
                if phrase.words[-1].ends_sentence and not reply.all_said:
                    self._send(reply, pauses.between_sentences())
            else:
                await self._next_change()
        if not reply.closed:
            reply.closed = True
            rate = self._voice.sample_rate
            self.publish(SpeechAudio(reply_id=reply.id, pcm=b"", sample_rate=rate, last=True))

    async def _say(self, reply: SpokenReply, phrase: Phrase, pauses: Pauses) -> None:
        is_ready = phrase.words == CONFIRMATION.words
        sounds = iter(self._confirmation) if is_ready else self._voice.say(phrase)
        loop = asyncio.get_running_loop()
        while not reply.closed:
            if not reply.wants_sound:
                await self._next_change()
            elif sound := await loop.run_in_executor(self._worker, next, sounds, None):
                self._send(reply, pauses.trim(sound))
            else:
                return

    def _send(self, reply: SpokenReply, sound: Sound) -> None:
        reply.add_sound(sound)
        if len(sound.samples) and not reply.closed:
            pcm, rate = to_pcm(sound.samples), self._voice.sample_rate
            self.publish(SpeechAudio(reply_id=reply.id, pcm=pcm, sample_rate=rate))

    async def _next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
