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
def talk():
    return Timeline()


def test_no_pause_ends_the_turn_while_the_key_is_down(talk):
    talk.send(DOWN)
    talk.speak("Tell me a story.")
    talk.wait(KEY_SILENCE / FRAMES_PER_S)
    talk.speak("Tell me a story. About a mill.")
    talk.wait(3)
    assert talk.released_questions == []
    talk.write("Once there was a mill.")  # it is answered ahead

    talk.send(UP)
    assert talk.released_questions == ["Tell me a story. About a mill."]
    talk.play()
    assert talk.all(TurnTraced)[-1].latency_ms == 0


def test_release_ends_a_turn_that_sounds_unfinished_as_soon_as_its_words_are_in(talk):
    talk.send(DOWN)
    talk.begin()
    talk.send(UP)
    assert talk.released_questions == []
    talk.end("A coffee with", sounds_over=0)
    assert talk.released_questions == ["A coffee with"]


@pytest.mark.parametrize("said", [None, "Stop."])
def test_a_press_cuts_the_reply_for_good(talk, said):
    talk.into_a_story()
    talk.send(DOWN)
    assert talk.reply_state == "cancelled"
    if said:
        talk.speak(said)
    talk.send(UP)
    talk.wait(3)
    assert talk.released_questions == ["Tell me a story."]
    assert talk.recorded[1].heard == "Once there was a mill. It stood"


def test_an_announcement_waits_for_the_key(talk):
    talk.send(DOWN, AnnouncementRequested(text="Time is up."))
    talk.wait(2)
    assert talk.all(ReplyOpened) == []
    talk.send(UP)
    assert talk.announced() == ["Time is up."]


def test_a_key_whose_release_was_lost_holds_nothing_for_ever(talk):
    talk.send(DOWN, AnnouncementRequested(text="Time is up.", fresh_for_s=60))
    talk.speak("What is a mill?")
    talk.wait(20)
    assert talk.released_questions == ["What is a mill?"]
    talk.write("It grinds corn.")
    talk.play()
    assert talk.announced() == ["Time is up."]


def test_a_press_lets_a_translation_finish(talk):
    talk.command(Translate())
    talk.send(AnnouncementRequested(text="Good morning."), DOWN)
    assert (talk.reply_text, talk.reply_state) == ("Good morning.", "released")
