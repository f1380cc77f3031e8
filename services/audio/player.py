"""Plays the current reply. It ducks or pauses for the user, and resumes without losing a word."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import soxr

from schemas.base import Event
from schemas.replies import (
    PlaybackProgress,
    ReplyCancelled,
    ReplyOpened,
    ReplyPaused,
    ReplyReleased,
    SpeechAudio,
)
from services.audio.chime import CHIME
from services.audio.echo_path import MAX_DELAY
from services.audio.frames import FRAMES_PER_S, frames
from services.audio.voice_activity import VoiceActivity
from services.runtime.service import Publish
from services.speech.pcm import Samples, from_pcm

log = logging.getLogger(__name__)

DUCKED_GAIN = 0.03  # -30 dB, which also lowers the echo enough to tell it from the user
RECOVERY_PER_FRAME = 0.2  # as a share of full gain; ducking takes only one frame
PROGRESS_EVERY = frames(0.1)
# The broker pauses the reply within milliseconds of a segment's start. If that event is lost,
# playback resumes this long after the user stops.
BROKER_TIMEOUT = frames(1)
# Speech starts only after the chime and its echo. The front end does not predict that echo, so the
# player would take it for the user and yield.
LEAD_IN = CHIME + MAX_DELAY
MAX_WAITING = frames(600)  # 115 MB at 48 kHz; audio beyond this is dropped
MIN_RATE, MAX_RATE = 8_000, 192_000


class _ReplyAudio:
    """The unplayed part of a reply, as frames at the device's rate."""

    def __init__(self, rate: int) -> None:
        self.waiting: deque[Samples] = deque()
        self.complete = False
        self._rate = rate
        self._partial_frame = np.zeros(0, np.float32)
        self._source_rate = 0
        self._resampler: soxr.ResampleStream | None = None

    def add(self, piece: SpeechAudio) -> None:
        if self.complete:
            return
        if piece.pcm:
            self._convert(piece)
        if piece.last:
            self._flush()
            self._append(
                np.zeros(-len(self._partial_frame) % (self._rate // FRAMES_PER_S), np.float32)
            )
            self.complete = True

    def _convert(self, piece: SpeechAudio) -> None:
        if len(piece.pcm) % 2 or not MIN_RATE <= piece.sample_rate <= MAX_RATE:
            log.warning("dropped audio that is not int16 at %d to %d Hz", MIN_RATE, MAX_RATE)
        elif len(self.waiting) >= MAX_WAITING:
            log.warning("dropped audio that is over %d s ahead", MAX_WAITING // FRAMES_PER_S)
        else:
            if self._resampler is None or piece.sample_rate != self._source_rate:
                self._flush()
                self._source_rate = piece.sample_rate
                self._resampler = soxr.ResampleStream(piece.sample_rate, self._rate, 1)
            self._append(self._resampler.resample_chunk(from_pcm(piece.pcm)))

    def _flush(self) -> None:
        if self._resampler:
            self._append(self._resampler.resample_chunk(np.zeros(0, np.float32), last=True))

    def _append(self, samples: Samples) -> None:
        size = self._rate // FRAMES_PER_S
        joined = np.concatenate((self._partial_frame, samples))
        whole = len(joined) // size * size
        self.waiting.extend(joined[:whole].reshape(-1, size))
        self._partial_frame = joined[whole:]


@dataclass
class _Reply:
    id: str
    sound: _ReplyAudio
    lead_in: int = 0  # frames still to leave for the chime, which do not count as played
    over_user: bool = False
    released: bool = False
    held_for: int = 0  # frames left to wait for the broker's decision on a segment
    running: bool = False
    played: int = 0  # frames
    # Too quiet to count as heard, so replayed after a pause.
    ducked: list[Samples] = field(default_factory=list)


class Player:
    def __init__(
        self,
        rate: int,
        latency_s: float,
        publish: Publish,
        play_chime: Callable[[], None] = lambda: None,
    ) -> None:
        self._rate = rate
        self.latency_s = latency_s
        self._publish = publish
        self._play_chime = play_chime
        self._ramp = np.linspace(0, 1, rate // FRAMES_PER_S + 1, dtype=np.float32)[1:]
        self._silence = np.zeros_like(self._ramp)
        self._fading = self._silence  # the last frame of a reply that was cut off
        self._reply: _Reply | None = None
        self._gain = 0.0

    @property
    def has_reply(self) -> bool:
        return self._reply is not None

    def handle(self, event: Event) -> None:
        reply = self._reply
        match event:
            case ReplyOpened():
                self._drop()
                lead_in = LEAD_IN if event.chime else 0
                self._reply = _Reply(event.reply_id, _ReplyAudio(self._rate), lead_in)
            case SpeechAudio() if reply and event.reply_id == reply.id:
                reply.sound.add(event)
            case ReplyReleased() if reply and event.reply_id == reply.id:
                reply.released, reply.over_user, reply.held_for = True, event.over_user, 0
            case ReplyPaused() if reply and event.reply_id == reply.id:
                reply.released = reply.over_user = False
                self._pause(reply)
            case ReplyCancelled() if reply and event.reply_id == reply.id:
                self._drop()

    def step(self, voice: VoiceActivity) -> Samples:
        """The next frame for the loudspeaker, given what the user is doing."""
        frame = self._advance(self._reply, voice) if self._reply else self._silence
        frame, self._fading = frame + self._fading, self._silence
        return frame

    def _advance(self, reply: _Reply, voice: VoiceActivity) -> Samples:
        voice = VoiceActivity.NONE if reply.over_user else voice
        reply.held_for = (
            BROKER_TIMEOUT if voice is VoiceActivity.SPEAKING else max(0, reply.held_for - 1)
        )
        if reply.held_for or not reply.released:
            self._pause(reply)
            return self._silence
        if reply.lead_in:
            if reply.lead_in == LEAD_IN:
                self._play_chime()
            reply.lead_in -= 1
            return self._silence
        frame = (
            self._play(reply, voice is VoiceActivity.SUSPECTED)
            if reply.sound.waiting
            else self._silence
        )
        if reply.sound.complete and not reply.sound.waiting:
            self._report(reply, finished=True)
            self._reply = None
        return frame

    def _play(self, reply: _Reply, duck: bool) -> Samples:
        frame = reply.sound.waiting.popleft()
        if not reply.running or reply.played % PROGRESS_EVERY == 0:
            self._report(reply)
        reply.running = True
        reply.played += 1
        if duck:
            reply.ducked.append(frame)
            gain = DUCKED_GAIN
        else:
            reply.ducked.clear()
            gain = min(1, self._gain + RECOVERY_PER_FRAME) if self._gain else 1
        # The last available frame fades to silence, to avoid a click.
        return self._faded(frame, gain if reply.sound.waiting else 0)

    def _faded(self, frame: Samples, gain: float) -> Samples:
        start, self._gain = self._gain, gain
        return frame * (np.float32(start) + np.float32(gain - start) * self._ramp)

    def _pause(self, reply: _Reply) -> None:
        if not reply.running:
            return
        if reply.sound.waiting:
            self._fading = self._fading + self._faded(reply.sound.waiting[0], 0)
        reply.sound.waiting.extendleft(reversed(reply.ducked))
        reply.played -= len(reply.ducked)
        reply.ducked.clear()
        reply.running = False
        self._report(reply)

    def _drop(self) -> None:
        if self._reply:
            self._pause(self._reply)
        self._reply = None

    def _report(self, reply: _Reply, finished: bool = False) -> None:
        self._publish(
            PlaybackProgress(
                reply_id=reply.id,
                played_s=reply.played / FRAMES_PER_S,
                output_latency_s=self.latency_s,
                finished=finished,
            )
        )
