from datetime import timedelta

import numpy as np
import pytest

from schemas.hearing import SPEECH_RATE
from schemas.replies import PlaybackProgress, ReplyCancelled, ReplyOpened, ReplyReleased
from schemas.triggers import Timer, Trigger
from services.audio.chime import CHIME, chime
from services.audio.frames import FRAME, FRAMES_PER_S
from services.audio.player import LEAD_IN
from services.broker.saved_state import SavedConversation, SavedState
from tests.audio.room import Room, echo_path
from tests.audio.test_barge_in import ducked_at
from tests.broker.timeline import NOON, Timeline


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100, 48_000])
def test_it_is_whole_frames_at_any_rate_and_does_not_click(rate):
    sound = np.array(chime(rate))
    assert (sound.shape, sound.dtype) == ((CHIME, rate // FRAMES_PER_S), np.float32)
    assert sound[0, 0] == sound[-1, -1] == 0


def test_the_words_follow_it_and_only_they_count_as_played(vad, story):
    room = Room(vad)
    room.reply(story[:SPEECH_RATE], chime=True)
    room.wait(2.5)
    assert np.array_equal(room.loudspeaker[:CHIME], chime(SPEECH_RATE))
    words = np.concatenate(room.loudspeaker[LEAD_IN:])[:SPEECH_RATE]
    assert np.allclose(words[FRAME:-FRAME], story[FRAME : SPEECH_RATE - FRAME], atol=1e-3)
    assert room.times(PlaybackProgress)[0] == LEAD_IN
    assert room.all(PlaybackProgress)[-1].played_s == 1


def test_the_brokers_orders_for_a_due_timer_sound_it(vad):
    timer = Trigger(id="tea", rule=Timer(seconds=2), description="", due=NOON + timedelta(0, 2))
    timeline = Timeline(
        SavedState(triggers=(timer,), conversation=SavedConversation(id="talk", began=NOON))
    )
    timeline.wait(3)
    room = Room(vad)
    for order in timeline.all(ReplyOpened | ReplyReleased):
        room.duplex.handle(order)
    room.wait(1)
    assert np.array_equal(room.loudspeaker[:CHIME], chime(SPEECH_RATE))


def test_it_waits_for_the_floor_and_sounds_once(vad):
    room = Room(vad)
    room.duplex.handle(ReplyOpened(reply_id="r", chime=True))
    room.wait(1)
    assert not np.any(room.loudspeaker)
    for _ in range(2):
        room.duplex.handle(ReplyReleased(reply_id="r"))
        room.wait(1)
    assert np.count_nonzero(np.any(room.loudspeaker, axis=1)) == CHIME


@pytest.mark.parametrize(
    ("gain_db", "delay_s"), [(-10, 0.12), (0, 0.06), (0, 0.2), (0, 0.35), (-30, 0.35)]
)
def test_its_echo_interrupts_neither_the_first_announcement_nor_the_next(
    vad, story, gain_db, delay_s
):
    room, words = Room(vad, echo_path(gain_db, delay_s)), story[: 3 * SPEECH_RATE]
    room.wait(0.5)
    for pause_s in (0, 2, 0):
        began = room.now + LEAD_IN
        room.reply(words, chime=True)
        room.wait(LEAD_IN / FRAMES_PER_S + 3 + pause_s)
        assert ducked_at(room, began, words) is None
        assert room.all(PlaybackProgress)[-1].finished
    assert room.segments == []


@pytest.mark.parametrize("after_s", [0.1, 2], ids=["over the chime", "over the words"])
def test_the_user_is_still_heard(vad, story, clips, after_s):
    room = Room(vad, echo_path(-10))
    for count, clip in enumerate([clip for clip in clips if clip.words == "stop"][:4]):
        room.wait(1.5)
        room.reply(story, chime=True)
        room.wait(after_s)
        room.say(clip.samples)
        assert len(room.segments) > count
        room.duplex.handle(ReplyCancelled(reply_id="r"))
