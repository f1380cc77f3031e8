import gc
import sys
from datetime import datetime, timedelta

import numpy as np
import pytest
import soundfile

from schemas.hearing import SPEECH_RATE, UserPaused, UserStartedSpeaking
from services.audio.devices.base import Format
from services.audio.duplex import Duplex
from services.audio.frames import FRAME, ToSpeechRate
from services.speech.pcm import to_pcm
from services.storage import segment_numbers
from services.storage.segment_numbers import first_segment
from tests.audio.room import HISS, Room, silence
from tests.clips import VOICES, recorded_noises
from tests.tiers import BOTH_TIERS


def hears(room, samples):
    before = len(room.segments)
    room.say(samples)
    room.wait(0.3)
    return len(room.segments) > before


def test_silence_sends_nothing(vad):
    room = Room(vad)
    room.wait(5)
    assert room.events == []


@pytest.mark.parametrize("gain", [1, 0.1])
def test_every_single_word_is_heard(vad, clips, gain):
    room = Room(vad)
    missed = []
    for index, clip in enumerate(clip for clip in clips if clip.kind == "word"):
        room.wait((1.3, 3)[index % 2])
        if not hears(room, clip.samples * gain):
            missed.append(clip.name)
    assert missed == []


@pytest.fixture(params=BOTH_TIERS)
def hello(request, speak):
    if request.param == "generated":
        return speak("Hello.", VOICES[1])
    shared = request.getfixturevalue("shared")
    return soundfile.read(shared / "recordings/speech/phone_turn00.wav")[0]


def test_a_short_hello_is_heard_at_any_offset(vad, hello):
    room = Room(vad)
    assert all(hears(room, np.r_[silence(1 + index * 0.0371), hello]) for index in range(50))


@pytest.mark.parametrize("silence_s", [0.1, 1, 30])
def test_a_word_of_180_ms_is_heard_after_any_silence(vad, speak, silence_s):
    no = speak("No.")
    start = np.argmax(np.abs(no) > 0.1 * np.abs(no).max())
    room = Room(vad)
    room.wait(silence_s)
    assert hears(room, 0.35 * no[start : start + round(0.18 * SPEECH_RATE)] / np.abs(no).max())


def test_a_clock_set_back_does_not_lower_the_segment_numbers(settings, monkeypatch):
    before = first_segment(settings.paths)
    monkeypatch.setattr(segment_numbers, "main_time", lambda _: datetime.now() - timedelta(days=1))
    assert 0 <= first_segment(settings.paths) - before < 3600


def test_segments_join_into_the_whole_speech_with_no_sample_twice(vad, story):
    room = Room(vad)
    soft_start = story[:24_000] * 0.2
    room.say(np.r_[silence(1), soft_start, silence(0.3), story[24_000:48_000], silence(0.5)])
    convert = ToSpeechRate(SPEECH_RATE)
    heard = np.concatenate([convert(frame) for frame in room.microphone])
    start = to_pcm(heard).index(to_pcm(room.sent)) // 2
    assert len(room.segments) >= 2
    assert start <= 0.7 * SPEECH_RATE and start + len(room.sent) >= 4.3 * SPEECH_RATE


def test_the_pause_comes_at_the_end_of_speech_and_says_when_that_was(vad, clips):
    room, lags, errors = Room(vad), [], []
    for clip in [clip for clip in clips if clip.kind == "request"][::3]:
        room.wait(1.3)
        room.say(clip.samples)
        end = room.now - 10
        room.wait(0.3)
        lags.append(room.times(UserPaused)[-1] - end)
        errors.append(lags[-1] - 100 * room.all(UserPaused)[-1].silence_s)
    assert min(lags) >= -3 and np.median(lags) <= 7
    assert abs(np.median(errors)) <= 2


def test_a_minute_of_typing_opens_nothing_and_speech_then_does(vad, noises, story):
    room = Room(vad)
    for name in ("room_background", "typing") * 6:
        room.say(noises[name])
    assert room.events == []
    assert hears(room, story[:12_000])


def test_other_noises_seldom_open_a_segment(vad, shared):
    noises = recorded_noises(shared)
    opened = [name for name, noise in noises.items() if hears(Room(vad), np.r_[silence(1), noise])]
    assert len(opened) < len(noises) / 5


def test_a_long_silence_leaves_hearing_and_memory_as_they_were(vad, story):
    events = []
    duplex = Duplex(Format(SPEECH_RATE), vad, 2**31 - 1, events.append)
    hiss = np.random.default_rng(0).normal(0, HISS, (1000, FRAME)).astype(np.float32)
    phrase = story[: 100 * FRAME].reshape(-1, FRAME)
    blocks = []
    for tens_of_seconds in (1, 6, 24):
        for _ in range(tens_of_seconds):
            for frame in hiss:
                duplex.step(frame)
        gc.collect()
        blocks.append(sys.getallocatedblocks())
        events.clear()
        for frame in (*phrase, *hiss[:50]):
            duplex.step(frame)
        assert isinstance(events[0], UserStartedSpeaking) and isinstance(events[-1], UserPaused)
    assert blocks[2] - blocks[1] < 1000


def test_a_long_sentence_is_mostly_speech_and_ends_by_silence(vad, story):
    room = Room(vad)
    room.say(np.r_[silence(0.5), story, silence(0.5)])
    opened, closed = room.times(UserStartedSpeaking), room.times(UserPaused)
    assert len(opened) == len(closed)
    assert sum(closed) - sum(opened) > 0.8 * len(story) / FRAME
    assert [event.segment for event in room.segments] == list(range(1, len(opened) + 1))


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100, 48_000])
def test_conversion_keeps_speech_and_drops_what_would_alias(rate):
    def level(hertz):
        tone = np.sin(2 * np.pi * hertz * np.arange(rate // 10) / rate).astype(np.float32)
        convert = ToSpeechRate(rate)
        return np.std([convert(frame) for frame in tone.reshape(10, -1)][1:]) * 2**0.5

    assert level(3000) == pytest.approx(1, abs=0.02)
    assert rate < 20_000 or level(9000) < 0.01
