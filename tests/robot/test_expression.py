import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas import replies
from schemas.system import SILENT_S
from schemas.turn_state import TurnStateChanged
from services.robot.choreographer import Mood
from services.robot.expression import Expression
from services.speech.pcm import to_pcm

OPENED = replies.ReplyOpened(reply_id="r")
IDLE = TurnStateChanged()
THINKING = TurnStateChanged(agent="thinking", reply_id="r")
SPEAKING = TurnStateChanged(agent="speaking", reply_id="r")
PAUSED = TurnStateChanged(user="speaking", agent="paused", reply_id="r")


def sound(seconds, level, rate=22_050, reply_id="r"):
    pcm = to_pcm(level * np.sin(np.arange(round(seconds * rate)) / 5))
    return replies.SpeechAudio(reply_id=reply_id, pcm=pcm, sample_rate=rate)


def played(seconds, **more):
    return replies.PlaybackProgress(reply_id="r", played_s=seconds, **more)


def after(*events):
    expression = Expression()
    for event in events:
        expression.handle(event, 100)
    return expression


@pytest.mark.parametrize(
    ("user", "agent", "mood"),
    [
        ("silent", "idle", Mood.IDLE),
        ("speaking", "idle", Mood.LISTENING),
        ("paused", "speculating", Mood.LISTENING),
        ("silent", "thinking", Mood.THINKING),
        ("silent", "speaking", Mood.SPEAKING),
        ("speaking", "speaking", Mood.SPEAKING),
        ("speaking", "paused", Mood.LISTENING),
    ],
)
def test_the_mood_follows_the_turn_state(user, agent, mood):
    assert after(TurnStateChanged(user=user, agent=agent)).mood(100.1) is mood


def test_the_robot_speaks_until_the_end_of_the_reply_has_left_the_loudspeaker():
    expression = after(OPENED, SPEAKING, played(1, finished=True, output_latency_s=0.5), IDLE)
    assert [expression.mood(now) for now in (100.5, 101)] == [Mood.SPEAKING, Mood.IDLE]


REPLY = (OPENED, sound(1, 0), sound(1, 0.5, rate=24_000), sound(1, 0), SPEAKING)


@pytest.mark.parametrize(
    ("events", "loudness"),
    [
        pytest.param((), 0, id="made but not yet played"),
        pytest.param((played(0.5),), 0, id="a silence"),
        pytest.param((played(1.5),), 1, id="a vowel"),
        pytest.param((played(1.2, output_latency_s=0.6),), 0, id="still in the device"),
        pytest.param((played(2.5), played(1.5)), 1, id="played again"),
        pytest.param((played(1.5), PAUSED), 0, id="paused"),
        pytest.param((played(1.5), IDLE, played(1.5)), 0, id="cut off"),
        pytest.param((OPENED, sound(3, 1, reply_id="old"), played(1.5)), 0, id="stale"),
    ],
)
def test_loudness_is_that_of_what_is_being_played(events, loudness):
    assert after(*REPLY, *events).loudness(100.05) == loudness


def test_loudness_runs_on_between_reports_but_not_without_them():
    expression = after(*REPLY, played(0.85))
    assert [expression.loudness(now) for now in (100, 100.1, 100.5)] == [0, 1, 0]


def test_its_own_voice_rings_on_even_from_a_reply_that_began_before_it_started():
    expression = after(played(4, output_latency_s=0.5))
    assert [expression.own_voice_is_audible(now) for now in (100, 100.9, 102)] == [
        True,
        True,
        False,
    ]


odd_sound = st.builds(
    replies.SpeechAudio,
    reply_id=st.just("r"),
    pcm=st.binary(max_size=99),
    sample_rate=st.integers(-1, 10**6),
)
usual = st.sampled_from([OPENED, THINKING, SPEAKING, PAUSED, played(0), played(1, finished=True)])


@given(st.lists(usual | odd_sound, max_size=20))
def test_the_robot_goes_idle_once_the_broker_is_silent(events):
    expression = after(*events)
    assert 0 <= expression.loudness(100) <= 1
    assert expression.mood(100 + SILENT_S) is Mood.IDLE
