import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.replies import ReplyCancelled, ReplyOpened, ReplyPaused, ReplyReleased, SpeechAudio
from services.audio import player
from services.audio.player import Player
from services.audio.voice_activity import VoiceActivity
from services.speech.pcm import to_pcm

RATE = 48_000


def tone(seconds, reply_id="a", last=False, hertz=100):
    samples = 0.5 * np.cos(2 * np.pi * hertz * np.arange(round(seconds * 22_050)) / 22_050)
    return SpeechAudio(reply_id=reply_id, pcm=to_pcm(samples), sample_rate=22_050, last=last)


class Stage:
    def __init__(self, *events):
        self.progress = []
        self.player = Player(RATE, 0.02, self.progress.append)
        self.send(*events)

    def send(self, *events):
        for event in events:
            self.player.handle(event)

    def play(self, frames, voice=VoiceActivity.NONE):
        return np.concatenate([self.player.step(voice) for _ in range(frames)])


OPENED, RELEASED = ReplyOpened(reply_id="a", turn_id="t"), ReplyReleased(reply_id="a")
PAUSED, CANCELLED = ReplyPaused(reply_id="a"), ReplyCancelled(reply_id="a")


def test_a_reply_waits_for_its_release_and_reports_as_it_plays():
    stage = Stage(OPENED, tone(0.25, last=True))
    assert not stage.play(10).any() and stage.progress == []
    stage.send(RELEASED)
    assert stage.play(1).any()
    stage.play(50)
    assert [report.played_s for report in stage.progress] == pytest.approx(
        [0, 0.1, 0.2, 0.25], abs=0.011
    )
    assert [report.finished for report in stage.progress] == [False, False, False, True]
    assert stage.progress[0].output_latency_s == 0.02


def test_the_top_of_the_voice_is_kept():
    stage = Stage(OPENED, tone(0.5, hertz=9_500), RELEASED)
    assert stage.play(30).std() == pytest.approx(0.5 / 2**0.5, rel=0.05)


def test_an_empty_reply_finishes():
    stage = Stage(OPENED, tone(0, last=True), RELEASED)
    stage.play(2)
    assert [report.finished for report in stage.progress] == [True]


@pytest.mark.parametrize("ending", [CANCELLED, ReplyOpened(reply_id="b", turn_id="u")])
def test_late_audio_of_a_dead_reply_is_dropped(ending):
    stage = Stage(OPENED, tone(1), RELEASED)
    stage.play(10)
    stage.send(ending, tone(1, last=True), RELEASED, ReplyReleased(reply_id="b"))
    stage.play(1)
    assert not stage.play(50).any()
    assert not any(report.finished for report in stage.progress)


def test_a_reply_that_is_wholly_synthesised_still_yields():
    stage = Stage(OPENED, tone(10, last=True), RELEASED)
    stage.play(400)
    assert np.abs(stage.play(5, VoiceActivity.SUSPECTED)[480:]).max() < 0.05
    assert not stage.play(5, VoiceActivity.SPEAKING)[480:].any()
    assert stage.progress[-1].played_s == 4


def test_a_release_that_crosses_a_new_segment_plays_nothing_until_the_next():
    stage = Stage(OPENED, tone(1))
    stage.play(1, VoiceActivity.SPEAKING)
    stage.send(RELEASED)
    assert not stage.play(20, VoiceActivity.SPEAKING).any() and not stage.play(20).any()
    stage.send(PAUSED)
    assert not stage.play(500).any()
    stage.send(RELEASED)
    assert stage.play(1).any()


def test_a_reply_carries_on_if_the_broker_never_hears_of_the_segment():
    stage = Stage(OPENED, tone(1), RELEASED)
    assert not stage.play(20, VoiceActivity.SPEAKING).any()
    assert stage.play(player.BROKER_TIMEOUT + 1).any()


@pytest.mark.parametrize("between_phrases", [VoiceActivity.SPEAKING, VoiceActivity.NONE])
def test_an_interjection_is_said_over_the_user_until_it_is_paused(between_phrases):
    stage = Stage(ReplyOpened(reply_id="a"), tone(1))
    stage.play(5, VoiceActivity.SPEAKING)
    stage.play(5, between_phrases)
    stage.send(ReplyReleased(reply_id="a", over_user=True))
    assert stage.play(20, VoiceActivity.SPEAKING)[-480:].max() > 0.4
    stage.send(PAUSED)
    assert not stage.play(5, VoiceActivity.SPEAKING)[480:].any()


def test_an_announcement_made_in_silence_yields():
    stage = Stage(ReplyOpened(reply_id="a"), tone(1), RELEASED)
    stage.play(5)
    assert not stage.play(5, VoiceActivity.SPEAKING)[480:].any()


@pytest.mark.parametrize(("pcm", "rate"), [(b"odd", 22_050), (b"ev", 0), (b"ev", 10**9)])
def test_bad_audio_is_logged_and_the_reply_goes_on(pcm, rate, caplog):
    bad = SpeechAudio(reply_id="a", pcm=pcm, sample_rate=rate)
    stage = Stage(OPENED, bad, tone(0.1, last=True), RELEASED)
    assert stage.play(20).any() and stage.progress[-1].finished
    assert "dropped audio" in caplog.text


def test_the_buffer_is_bounded(monkeypatch):
    monkeypatch.setattr(player, "MAX_WAITING", 100)
    stage = Stage(OPENED, *[tone(0.5)] * 20, tone(0, last=True), RELEASED)
    stage.play(200)
    assert stage.progress[-1].finished


MOVES = st.one_of(
    st.sampled_from([OPENED, RELEASED, RELEASED, PAUSED, CANCELLED, tone(0.1), tone(0, last=True)]),
    st.tuples(st.integers(1, 12), st.sampled_from(VoiceActivity)),
)


@given(st.lists(MOVES, max_size=30))
def test_no_order_of_events_clicks(moves):
    stage, played = Stage(OPENED, tone(0.1), RELEASED), [np.zeros(1)]
    for move in moves:
        played.append(stage.play(*move)) if isinstance(move, tuple) else stage.send(move)
    played.append(stage.play(2))
    # The tone itself moves 0.007 a sample, and being cut off would be up to 0.5.
    assert np.abs(np.diff(np.concatenate(played))).max() < 0.1


@given(st.lists(st.tuples(st.integers(1, 10), st.integers(0, 5), st.booleans()), max_size=6))
def test_whatever_was_ducked_before_a_pause_is_played_again(interruptions):
    stage, clear = Stage(OPENED, tone(1, last=True), RELEASED), 0
    for heard, ducked, opens_segment in interruptions:
        stage.play(heard)
        for voice in [VoiceActivity.SUSPECTED] * ducked + [VoiceActivity.SPEAKING] * opens_segment:
            stage.play(1, voice)
        stage.send(PAUSED)
        clear += heard
        assert stage.progress[-1].played_s == clear / 100
        stage.send(RELEASED)
    stage.play(102 - clear)
    assert stage.progress[-1].finished
