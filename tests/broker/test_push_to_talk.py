import pytest

from schemas.conversation import TurnTraced
from schemas.listening import ListeningChanged
from schemas.replies import AnnouncementRequested, ReplyOpened
from services.audio.frames import FRAMES_PER_S
from services.audio.gate import KEY_SILENCE
from services.tools.interpreting.tools import Translate
from tests.broker.timeline import Timeline

UP = ListeningChanged(mode="push-to-talk", muted=False, open=False, wake_phrase="")
DOWN = UP.model_copy(update={"open": True})


@pytest.fixture
def timeline():
    return Timeline()


def test_no_pause_ends_the_turn_while_the_key_is_down(timeline):
    timeline.send(DOWN)
    timeline.speak("Tell me a story.")
    timeline.wait(KEY_SILENCE / FRAMES_PER_S)
    timeline.speak("Tell me a story. About a mill.")
    timeline.wait(3)
    assert timeline.released_questions == []
    timeline.write("Once there was a mill.")  # it is answered ahead

    timeline.send(UP)
    assert timeline.released_questions == ["Tell me a story. About a mill."]
    timeline.play()
    assert timeline.all(TurnTraced)[-1].latency_ms == 0


def test_release_ends_a_turn_that_sounds_unfinished_as_soon_as_its_words_are_in(timeline):
    timeline.send(DOWN)
    timeline.begin()
    timeline.send(UP)
    assert timeline.released_questions == []
    timeline.end("A coffee with", sounds_over=0)
    assert timeline.released_questions == ["A coffee with"]


@pytest.mark.parametrize("said", [None, "Stop."])
def test_a_press_cuts_the_reply_for_good(timeline, said):
    timeline.into_a_story()
    timeline.send(DOWN)
    assert timeline.reply_state == "cancelled"
    if said:
        timeline.speak(said)
    timeline.send(UP)
    timeline.wait(3)
    assert timeline.released_questions == ["Tell me a story."]
    assert timeline.recorded[1].heard == "Once there was a mill. It stood"


def test_an_announcement_waits_for_the_key(timeline):
    timeline.send(DOWN, AnnouncementRequested(text="Time is up."))
    timeline.wait(2)
    assert timeline.all(ReplyOpened) == []
    timeline.send(UP)
    assert timeline.announced() == ["Time is up."]


def test_a_key_whose_release_was_lost_holds_nothing_for_ever(timeline):
    timeline.send(DOWN, AnnouncementRequested(text="Time is up.", fresh_for_s=60))
    timeline.speak("What is a mill?")
    timeline.wait(20)
    assert timeline.released_questions == ["What is a mill?"]
    timeline.write("It grinds corn.")
    timeline.play()
    assert timeline.announced() == ["Time is up."]


def test_a_press_lets_a_translation_finish(timeline):
    timeline.command(Translate())
    timeline.send(AnnouncementRequested(text="Good morning."), DOWN)
    assert (timeline.reply_text, timeline.reply_state) == ("Good morning.", "released")
