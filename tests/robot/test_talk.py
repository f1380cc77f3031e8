import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas import hearing, replies
from services.robot.choreographer import Mood
from services.robot.talk import Talk
from services.speech.pcm import to_pcm

STARTED = hearing.UserStartedSpeaking(segment=1)
PAUSED = hearing.UserPaused(segment=1, silence_s=0.1)
FINISHED = hearing.UserFinishedSpeaking(segment=1, text="Hello.")
OPENED = replies.ReplyOpened(reply_id="r")
RELEASED = replies.ReplyReleased(reply_id="r")
WRITTEN = replies.ReplyFinished(reply_id="r")
HELD = replies.ReplyPaused(reply_id="r")
CANCELLED = replies.ReplyCancelled(reply_id="r")


def sound(seconds, level, rate=22_050, reply_id="r"):
    pcm = to_pcm(level * np.sin(np.arange(round(seconds * rate)) / 5))
    return replies.SpeechAudio(reply_id=reply_id, pcm=pcm, sample_rate=rate)


def played(seconds, **more):
    return replies.PlaybackProgress(reply_id="r", played_s=seconds, **more)


def after(*events):
    talk = Talk()
    for event in events:
        talk.handle(event, 100)
    return talk


@pytest.mark.parametrize(
    ("events", "mood"),
    [
        ((), Mood.IDLE),
        ((STARTED,), Mood.LISTENING),
        ((STARTED, PAUSED, OPENED), Mood.LISTENING),
        ((STARTED, PAUSED, hearing.SpeechDismissed(segment=1, reason="noise")), Mood.IDLE),
        ((STARTED, PAUSED, OPENED, FINISHED, RELEASED), Mood.THINKING),
        ((OPENED, RELEASED, played(0)), Mood.SPEAKING),
        ((OPENED, RELEASED, played(0), STARTED, HELD, played(0.1)), Mood.LISTENING),
        ((OPENED, RELEASED, played(0), CANCELLED, played(0.1)), Mood.IDLE),
    ],
)
def test_the_mood_follows_the_turn(events, mood):
    assert after(*events).mood(100.1) is mood


def test_it_does_not_go_back_to_thinking_within_or_after_a_reply():
    assert after(OPENED, RELEASED, played(1)).mood(102) is Mood.SPEAKING
    assert after(OPENED, RELEASED, WRITTEN, played(1, finished=True)).mood(100.5) is Mood.IDLE


def test_a_reply_with_no_voice_ends_the_thinking_soon_after_it_is_written():
    assert after(OPENED, RELEASED).mood(105) is Mood.THINKING
    assert after(OPENED, RELEASED, WRITTEN).mood(105) is Mood.IDLE


REPLY = (OPENED, sound(1, 0), sound(1, 0.5, rate=24_000), sound(1, 0), RELEASED)


@pytest.mark.parametrize(
    ("events", "loudness"),
    [
        pytest.param((), 0, id="made but not yet played"),
        pytest.param((played(0.5),), 0, id="a silence"),
        pytest.param((played(1.5),), 1, id="a vowel"),
        pytest.param((played(1.2, output_latency_s=0.6),), 0, id="still in the device"),
        pytest.param((played(2.5), played(1.5)), 1, id="played again"),
        pytest.param((played(1.5), HELD), 0, id="held"),
        pytest.param((played(1.5), CANCELLED, played(1.5)), 0, id="cut off"),
        pytest.param((OPENED, RELEASED, sound(3, 1, reply_id="old"), played(1.5)), 0, id="stale"),
    ],
)
def test_loudness_is_that_of_what_is_being_played(events, loudness):
    assert after(*REPLY, *events).loudness(100.05) == loudness


def test_loudness_runs_on_between_reports_but_not_without_them():
    talk = after(*REPLY, played(0.85))
    assert [talk.loudness(now) for now in (100, 100.1, 100.5)] == [0, 1, 0]


def test_its_own_voice_rings_on_even_from_a_reply_that_began_before_it_started():
    talk = after(played(4, output_latency_s=0.5))
    assert [talk.own_voice_is_audible(now) for now in (100, 100.9, 102)] == [True, True, False]


odd_sound = st.builds(
    replies.SpeechAudio,
    reply_id=st.just("r"),
    pcm=st.binary(max_size=99),
    sample_rate=st.integers(-1, 10**6),
)
usual = st.sampled_from([STARTED, PAUSED, FINISHED, OPENED, RELEASED, WRITTEN, HELD, played(0)])


@given(st.lists(usual | odd_sound, max_size=20))
def test_whatever_is_lost_or_garbled_it_ends_up_idle(events):
    talk = after(*events)
    assert 0 <= talk.loudness(100) <= 1
    assert talk.mood(161) is Mood.IDLE
