import numpy as np
import pytest
import soundfile

from schemas.hearing import SPEECH_RATE, UserStartedSpeaking
from schemas.replies import PlaybackProgress, ReplyCancelled, ReplyPaused, ReplyReleased
from services.audio.frames import FRAME
from services.audio.front_end import AudioFrontEnd
from services.audio.voice_activity import VoiceActivity, VoiceActivityDetector
from tests.audio.room import Room, echo_path


def ducked_at(room, began, story):
    """The first frame at which the reply, begun at frame `began`, was 20 dB down."""
    played = np.array(room.loudspeaker[began:])[: len(story) // FRAME - 1].std(axis=1)
    meant = story[: len(played) * FRAME].reshape(-1, FRAME).std(axis=1)
    down = np.flatnonzero((played < meant / 10) & (meant > 0.001))
    return began + down[0] if len(down) else None


@pytest.mark.parametrize(("gain_db", "delay_s"), [(-10, 0.12), (0, 0.06), (0, 0.2), (-30, 0.35)])
def test_echo_alone_never_ducks_even_the_first_reply(vad, story, gain_db, delay_s):
    room = Room(vad, echo_path(gain_db, delay_s))
    room.wait(0.5)
    room.reply(story)
    room.wait(len(story) / SPEECH_RATE + 1)
    assert room.segments == []
    assert ducked_at(room, 50, story) is None
    assert room.all(PlaybackProgress)[-1].finished


@pytest.mark.parametrize(("echo", "within"), [(None, 10), (echo_path(-10), 20)])
def test_a_spoken_stop_gets_through(vad, story, clips, echo, within):
    room, lags = Room(vad, echo), []
    for index, clip in enumerate(clip for clip in clips if clip.words == "stop"):
        room.wait(1.3)
        began, before, reply = room.now, len(room.segments), story[index * 50 * FRAME :]
        room.reply(reply)
        room.wait(1)
        room.say(clip.samples)
        assert room.segments[before].maybe_echo <= (echo is not None)
        lags.append(ducked_at(room, began, reply) - began - 110)
        room.duplex.handle(ReplyCancelled(reply_id="r"))
    assert np.median(lags) <= within


def speak_into_the_first_reply(vad, story, clips, echo, after_s):
    """How long it took to open a segment, in frames."""
    room = Room(vad, echo)
    room.wait(0.5)
    room.reply(story)
    room.wait(after_s)
    onset = room.now + 10
    room.say(next(clip for clip in clips if clip.kind == "request").samples)
    return room.times(UserStartedSpeaking)[0] - onset


@pytest.mark.parametrize(
    ("echo", "after_s"), [(None, 0), (None, 0.2), (echo_path(-10, 0.2), 0), (echo_path(-10), 0.2)]
)
def test_the_start_of_the_first_reply_is_not_deaf(vad, story, clips, echo, after_s):
    assert 0 < speak_into_the_first_reply(vad, story, clips, echo, after_s) <= 40


def test_a_voice_that_was_learnt_along_with_the_first_echo_is_heard_later(vad, story, clips):
    assert 0 < speak_into_the_first_reply(vad, story, clips, echo_path(-10), 0) <= 150


def test_on_headphones_the_user_is_sent_untouched(vad, story, clips):
    stop = next(clip for clip in clips if clip.words == "stop").samples
    room = Room(vad)
    room.reply(story)
    room.wait(3)
    room.say(stop)
    room.wait(0.3)
    assert np.sum(room.sent**2) == pytest.approx(np.sum(stop**2), rel=0.05)
    assert not room.segments[0].maybe_echo


def test_an_answer_just_after_the_echo_has_died_is_not_called_echo(vad, story, clips):
    room = Room(vad, echo_path(-10))
    room.reply(story[:32_000])
    room.wait(2.3)
    room.say(next(clip for clip in clips if clip.words == "yes").samples)
    assert not room.segments[0].maybe_echo


@pytest.mark.parametrize(
    ("before", "after"),
    [(None, echo_path(-10)), (echo_path(-10), echo_path(-5)), (echo_path(-5), echo_path(-5, 0.13))],
    ids=["headphones pulled out", "volume turned up", "a glitch"],
)
def test_a_change_of_echo_between_replies_opens_nothing(vad, story, before, after):
    room = Room(vad)
    for room.echo in (before, after):
        room.reply(story[:48_000])
        room.wait(4)
    assert room.segments == []


def test_a_clatter_ducks_once_and_the_reply_recovers_by_itself(vad, story):
    room = Room(vad)
    room.reply(story)
    room.wait(1)
    clatter = np.random.default_rng(0).normal(0, 0.05, 800)
    for _ in range(5):
        room.say(clatter)
        room.wait(0.45)
    assert room.segments == []
    assert 100 < ducked_at(room, 0, story) <= 105
    assert np.allclose(
        np.concatenate(room.loudspeaker[145:]), story[145 * FRAME :][:32_800], atol=1e-3
    )


def test_carrying_on_goes_back_to_before_the_duck(vad, story, clips):
    room = Room(vad)
    room.reply(story)
    room.wait(1)
    room.say(next(clip for clip in clips if clip.kind == "backchannel").samples)
    room.duplex.handle(ReplyPaused(reply_id="r"))
    room.wait(2)
    room.duplex.handle(ReplyReleased(reply_id="r"))
    room.wait(0.01)
    assert 1 <= room.all(PlaybackProgress)[-1].played_s <= ducked_at(room, 0, story) / 100


def voices(vad, shared, pair):
    folder = shared / "recordings" / "echo"
    sides = [
        soundfile.read(folder / f"{pair}_{side}.wav", dtype="float32")[0] for side in ("mic", "ref")
    ]
    front_end, detector = AudioFrontEnd(vad), VoiceActivityDetector()
    return [
        detector.step(front_end.step(*(side[start : start + FRAME] for side in sides)))
        for start in range(0, min(map(len, sides)) - FRAME, FRAME)
    ]


@pytest.mark.parametrize("pair", ["farend_singletalk_9mkqhv", "speaker_to_mic_mimicscribe"])
def test_real_echo_is_not_a_voice(vad, shared, pair):
    assert set(voices(vad, shared, pair)) == {VoiceActivity.NONE}


def test_a_real_voice_over_real_echo_is_heard_from_when_it_starts(vad, shared):
    heard = voices(vad, shared, "doubletalk_dmtgmz")
    assert VoiceActivity.SPEAKING not in heard[:400]
    assert heard[400:].count(VoiceActivity.SPEAKING) > 450
