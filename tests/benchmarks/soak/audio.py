"""Hours in a simulated room through one `Duplex`: mostly noise, and now and then an exchange."""

import itertools
import time
from typing import NamedTuple

import numpy as np
import psutil
import soundfile
import soxr

from models.store import Store
from schemas.hearing import SPEECH_RATE, UserPaused, UserStartedSpeaking
from schemas.replies import ReplyCancelled
from services.audio.frames import FRAME, FRAMES_PER_S, frames
from services.cli.harness.scripted_session import USER_VOICE, synthesised
from services.runtime.settings import Settings
from tests.audio.conftest import STORY
from tests.audio.room import Room, echo_path
from tests.benchmarks.soak.tenths import by_tenths, drift, growth, show

EXCHANGES_PER_HOUR = 15
NOISES_DB = (-66, -58, -50)  # in turn, so the noise floor has to be found again and again
ECHO_DB = -10
FRAME_MS = 1000 / FRAMES_PER_S


class Round(NamedTuple):
    """A stretch of noise and the exchange after it. A delay is NaN if nothing was heard."""

    start_ms: float
    end_ms: float
    barge_in_ms: float
    false_segments: int
    frame_us: float
    resident_bytes: int


def spoken(text, voice=USER_VOICE):
    """At a normal level, and with no silence at either end."""
    wav = synthesised(text, Settings(), voice)
    samples = soxr.resample(*soundfile.read(wav, dtype="float32"), SPEECH_RATE)
    first, *_, last = np.flatnonzero(abs(samples) > 0.02 * abs(samples).max())
    return samples[first:last] * np.float32(0.1 / samples.std())


class Day:
    def __init__(self):
        settings = Settings()
        self._room = Room(Store(settings.models).get("silero-vad"), echo_path(ECHO_DB))
        self._question = spoken("What is the capital of France?")
        self._objection = spoken("Wait, that is not what I meant.")
        self._story = spoken(STORY, "en_US-ljspeech-medium")
        self._random = np.random.default_rng(0)

    def round(self, length, noise_db):
        """`length` is in frames."""
        room, began = self._room, time.process_time()
        room.hiss = 10 ** (noise_db / 20)
        start_ms, end_ms, barge_in_ms, false_segments = self._exchange_after_noise(length)
        frame_us = 1e6 * (time.process_time() - began) / length
        for kept in (room.events, room.microphone, room.loudspeaker):
            kept.clear()
        resident = psutil.Process().memory_info().rss
        return Round(start_ms, end_ms, barge_in_ms, false_segments, frame_us, resident)

    def _exchange_after_noise(self, length):
        room = self._room
        speech = frames((len(self._question) + len(self._objection)) / SPEECH_RATE)
        self._noise(length - speech - frames(6))
        false_segments = len(room.segments)
        start_ms, end_ms = self._say(self._question)
        before = len(room.segments)
        room.reply(self._story)
        room.wait(4)
        false_segments += len(room.segments) - before
        barge_in_ms, _ = self._say(self._objection)
        room.duplex.handle(ReplyCancelled(reply_id="r"))
        return start_ms, end_ms, barge_in_ms, false_segments

    def _noise(self, length):
        """Past the room, which would keep every frame."""
        for done in range(0, length, FRAMES_PER_S):
            shape = (min(FRAMES_PER_S, length - done), FRAME)
            for frame in self._random.standard_normal(shape, np.float32) * self._room.hiss:
                self._room.duplex.step(frame)

    def _say(self, speech):
        """How late its start and its end were noticed. A second of silence follows it."""
        room = self._room
        start = room.now
        room.say(speech)
        end = room.now
        room.wait(1)
        opened = [at for at in room.times(UserStartedSpeaking) if start < at < end]
        if not opened:
            return np.nan, np.nan
        return (opened[0] - start) * FRAME_MS, (room.times(UserPaused)[-1] - end) * FRAME_MS


def run(hours):
    count = 10 * max(1, round(hours * EXCHANGES_PER_HOUR / 10))
    day, noises = Day(), itertools.islice(itertools.cycle(NOISES_DB), count)
    rounds = [day.round(frames(3600 * hours / count), noise_db) for noise_db in noises]
    all_of = Round(*np.array(rounds).T)
    print(f"{hours:g} hours of audio with {count} exchanges, by tenths")
    faults = [
        *growth("audio", all_of.resident_bytes),
        *drift("CPU for a frame, µs", all_of.frame_us, np.mean),
        *drift("start noticed, ms", all_of.start_ms, np.nanmean),
        *drift("barge-in noticed, ms", all_of.barge_in_ms, np.nanmean),
    ]
    show("end noticed, ms", by_tenths(all_of.end_ms, np.nanmean))
    show("false segments", by_tenths(all_of.false_segments, np.sum))
    missed = np.isnan([all_of.start_ms, all_of.barge_in_ms]).sum()
    print(f"heard {2 * count - missed} of {2 * count} utterances")
    return [*faults, f"{missed} utterances were not heard."] if missed else faults
