import pytest

from schemas.hearing import UserPaused, UserTyped
from schemas.replies import ReplyPaused, ReplyReleased
from schemas.translation import TranslationChunk, TranslationFailed
from services.tools.interpreting.tools import Translate
from tests.broker.timeline import Timeline


@pytest.fixture
def talk():
    talk = Timeline()
    talk.command(Translate(language="hi"))
    return talk


def phrase(talk, language, text, maybe_echo=False):
    talk.begin(maybe_echo)
    talk.wait(0.5)
    talk.send(UserPaused(segment=talk.segment, silence_s=0.05))
    talk.wait(0.5)
    talk.send(TranslationChunk(segment=talk.segment, language=language, text=text, lag_s=0.5))


def is_on(talk):
    return talk.session.saved_state.conversation.mode.on


def test_phrases_are_spoken_in_order_over_the_user(talk):
    for text in ("One.", "Two.", "Three."):
        phrase(talk, "hi", text)
    talk.begin()
    assert talk.announced() == ["One.", "Two.", "Three."]
    assert not talk.all(ReplyPaused)
    assert all(release.over_user for release in talk.all(ReplyReleased)[1:])


def test_a_turn_in_english_ends_the_mode_and_is_answered(talk):
    phrase(talk, "en", "Thanks.")
    phrase(talk, "en", "What is a mill?")
    assert is_on(talk)
    talk.wait(1)
    assert not is_on(talk)
    assert talk.released_questions[-1] == "Thanks. What is a mill?"


def test_the_last_translation_is_said_before_the_answer(talk):
    phrase(talk, "hi", "The mill is old.")
    phrase(talk, "en", "Now tell me what a mill is.")
    talk.wait(1)
    assert talk.announced() == ["The mill is old."]
    assert talk.released_questions[-1] == "Now tell me what a mill is."


def test_english_inside_a_foreign_turn_is_passed_on(talk):
    phrase(talk, "en", "Machine learning")
    phrase(talk, "hi", "is hard.")
    phrase(talk, "en", "Okay?")
    talk.wait(2)
    assert is_on(talk)
    assert talk.announced() == ["Machine learning is hard.", "Okay?"]


def test_its_own_english_is_neither_translated_nor_the_exit(talk):
    phrase(talk, "hi", "The mill stands by the river.")
    talk.wait(2)
    phrase(talk, "en", "mill stands by the river", maybe_echo=True)
    talk.wait(2)
    assert is_on(talk)
    assert talk.announced() == ["The mill stands by the river."]


def test_asking_it_to_stop_is_confirmed(talk):
    phrase(talk, "en", "You can stop translating now.")
    talk.wait(1)
    assert talk.announced() == ["Okay, I've stopped translating."]


@pytest.mark.parametrize(
    "event", [UserTyped(turn_id="t", text="Hello."), TranslationFailed(error="No model.")]
)
def test_there_is_a_way_out_without_speaking(talk, event):
    talk.send(event)
    assert not is_on(talk)
