"""The gate alone. Each frame's samples hold its number, so what was sent tells when it was said."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.hearing import UserAudio, UserPaused, UserStartedSpeaking
from schemas.listening import ListeningChanged, ListeningRequested, WakePhraseRepeated
from services.audio import gate
from services.audio.frames import FRAME
from services.audio.segments import Moment
from services.audio.wake_word import buffer
from services.audio.wake_word.buffer import WakeWordResult
from tests.audio.room import listening

PRESS, RELEASE = ListeningRequested(talking=True), ListeningRequested(talking=False)
MUTE, UNMUTE = ListeningRequested(muted=True), ListeningRequested(muted=False)
MODES = ("vad", "push-to-talk", "wake-word")


def numbers(samples):
    return [round(sample * 32768) for sample in samples[::FRAME]]


class Bench:
    def __init__(self, mode, muted=False, latency_s=0):
        self.now, self.events, self.chimes, self.searches = 0, [], [], []
        self._silent_for = 0
        self.gate = gate.MicrophoneGate(
            listening(mode, muted), 1, latency_s, self.events.append, lambda: self.chimes.append(1)
        )

    def run(self, count, speaking=False, replying=False, sounding=False):
        for _ in range(count):
            self._silent_for = 0 if speaking else self._silent_for + 1
            heard, played = (np.full(FRAME, n / 32768, np.float32) for n in (self.now, sounding))
            self.gate.step(Moment(heard, played, speaking, self._silent_for, False), replying)
            self.now += 1
            if search := self.gate.next_search():
                self.searches.append(search)

    def answer(self, phrase_end=None):
        """Answer the oldest search; `phrase_end` is a frame's number."""
        search = self.searches.pop(0)
        first = numbers(search.heard)[0]
        self.gate.handle(WakeWordResult(search, None if phrase_end is None else phrase_end - first))
        return numbers(search.heard)

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def sent(self):
        return np.frombuffer(b"".join(it.pcm for it in self.all(UserAudio)), "<i2")[
            ::FRAME
        ].tolist()


def woken():
    bench = Bench("wake-word")
    bench.run(80, speaking=True)
    bench.run(buffer.PAUSE)
    bench.answer(phrase_end=bench.now)
    return bench


@pytest.mark.parametrize("latency", [0, 7])
@pytest.mark.parametrize(
    ("mode", "muted", "opening", "shutting"),
    [("vad", True, UNMUTE, MUTE), ("push-to-talk", False, PRESS, RELEASE)],
)
def test_just_what_was_said_while_open_is_sent(mode, muted, opening, shutting, latency):
    bench = Bench(mode, muted, latency / 100)
    for request in (opening, shutting, shutting):
        bench.run(50, speaking=True)
        bench.gate.handle(request)
    assert bench.sent == list(range(50 + latency, 100 + latency))
    assert [event.type for event in bench.events[-2:]] == ["user_paused", "listening_changed"]


@pytest.mark.parametrize(
    ("speaking", "deadline"), [(False, gate.KEY_SILENCE), (True, gate.KEY_LONGEST)]
)
def test_a_key_left_down_is_lifted(speaking, deadline):
    bench = Bench("push-to-talk")
    bench.gate.handle(PRESS)
    bench.run(deadline - 1, speaking)
    assert bench.all(ListeningChanged)[-1].key_is_down
    bench.run(1, speaking)
    assert not bench.all(ListeningChanged)[-1].open


def test_losing_the_device_lifts_the_key():
    bench = Bench("push-to-talk")
    bench.gate.handle(PRESS)
    bench.run(20, speaking=True)
    bench.gate.end()
    assert bench.all(UserPaused) and not bench.events[-1].open


def test_the_phrase_alone_chimes_and_so_does_its_repetition():
    bench = woken()
    assert (bench.gate.is_open, len(bench.chimes), bench.sent) == (True, 1, [])
    bench.gate.handle(WakePhraseRepeated())
    assert len(bench.chimes) == 2


def test_a_late_finding_sends_what_followed_the_phrase_and_says_how_long_ago_it_ended():
    bench = Bench("wake-word")
    bench.run(200, speaking=True)
    bench.run(50)
    bench.answer(phrase_end=70)
    assert bench.sent == list(range(70, 201))
    assert (bench.all(UserPaused)[0].silence_s, bench.chimes) == (0.5, [])


def test_a_phrase_found_after_a_mute_wakes_nothing():
    bench = Bench("wake-word")
    bench.run(150, speaking=True)
    for request in (MUTE, UNMUTE):
        bench.gate.handle(request)
        bench.run(1)
    bench.answer(phrase_end=70)
    assert not bench.gate.is_open


def test_it_stays_awake_through_a_reply_and_its_follow_up_then_sleeps():
    bench = woken()
    bench.run(gate.FOLLOW_UP - 1)
    bench.run(100, speaking=True)
    bench.run(2 * gate.FOLLOW_UP, replying=True)
    bench.run(2 * gate.REPLY_WAIT, replying=True, sounding=True)
    bench.run(gate.FOLLOW_UP - 1)
    assert bench.gate.is_open
    bench.run(1)
    assert not bench.all(ListeningChanged)[-1].open


def test_neither_a_stalled_reply_nor_a_repeating_timer_keeps_it_awake():
    stalled, timed = woken(), woken()
    stalled.run(gate.REPLY_WAIT + gate.FOLLOW_UP, replying=True)
    for _ in range(3):
        timed.run(gate.FOLLOW_UP // 2)
        timed.run(100, replying=True, sounding=True)
    assert not stalled.gate.is_open and not timed.gate.is_open


def test_the_key_stands_for_the_phrase():
    bench = Bench("wake-word")
    for request in (PRESS, RELEASE):
        bench.gate.handle(request)
        bench.run(10)
    assert bench.gate.is_open and bench.chimes


def test_silence_is_never_searched():
    bench = Bench("wake-word")
    bench.run(2000)
    assert bench.searches == []


@given(
    st.lists(st.tuples(st.integers(1, 300), st.integers(1, 200)), max_size=6), st.integers(1, 250)
)
def test_any_stretch_as_long_as_a_phrase_is_searched_whole_however_slowly(talk, search_takes):
    bench, spoken, searched = Bench("wake-word"), [], []

    def run(count, speaking):
        for _ in range(count):
            bench.run(1, speaking)
            assert len(bench.searches) <= 1
            if bench.searches and bench.now % search_takes == 0:
                searched.append(bench.answer())

    for speech, pause in talk:
        spoken.append(range(bench.now, bench.now + speech))
        run(speech, True)
        run(pause, False)
    run(5 * search_takes + buffer.PAUSE, False)
    for stretch in spoken:
        for start in stretch[::20]:
            end = min(start + 250, stretch[-1]) + buffer.PAUSE
            assert any(span[0] <= start and end <= span[-1] for span in searched)


REQUESTS = st.builds(
    ListeningRequested,
    mode=st.none() | st.sampled_from(MODES),
    muted=st.sampled_from([None, None, False, True]),
    talking=st.none() | st.booleans(),
)
SOUNDS = st.tuples(st.integers(1, 130), st.booleans())
FINDINGS = st.none() | st.floats(0, 1)  # how far into the search the phrase ends


@given(st.sampled_from(MODES), st.lists(REQUESTS | SOUNDS | SOUNDS | FINDINGS, max_size=25))
def test_no_frame_is_sent_without_consent_and_segments_are_well_formed(mode, steps):
    bench, muted, let_in, since, allowed = Bench(mode), False, False, 0, set()
    for step in steps:
        if isinstance(step, ListeningRequested):
            asked = (step.mode or mode, muted if step.muted is None else step.muted)
            if asked != (mode, muted):
                (mode, muted), let_in, since = asked, False, bench.now
            if step.talking or (step.talking is False and mode == "push-to-talk"):
                let_in = step.talking
            bench.gate.handle(step)
            step = (1, False)
        if isinstance(step, tuple):
            if not muted and (mode == "vad" or let_in):
                allowed.update(range(bench.now, bench.now + step[0]))
            bench.run(*step)
        elif bench.searches:
            span = numbers(bench.searches[0].heard)
            end = None if step is None else span[0] + round(step * len(span))
            bench.answer(end)
            if end is not None and span[0] >= since:
                allowed.update(range(end, bench.now))
                let_in = True
    bench.gate.end()

    assert set(bench.sent) <= allowed
    assert bench.sent == sorted(set(bench.sent))
    edges = [(it.type, it.segment) for it in bench.all(UserStartedSpeaking | UserPaused)]
    assert edges == [
        (edge, segment)
        for segment in range(1, len(bench.all(UserStartedSpeaking)) + 1)
        for edge in ("user_started_speaking", "user_paused")
    ]
