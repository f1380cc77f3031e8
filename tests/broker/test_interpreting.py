import pytest

from schemas.hearing import UserPaused, UserTyped
from schemas.replies import ReplyPaused, ReplyReleased
from schemas.translation import (
    NOT_DOWNLOADED,
    STILL_DOWNLOADING,
    TranslationChunk,
    TranslationFailed,
)
from services.tools.interpreting.tools import Translate
from tests.broker.timeline import Timeline


@pytest.fixture
def timeline():
    timeline = Timeline()
    timeline.command(Translate(language="hi"))
    return timeline


def phrase(timeline, language, text, maybe_echo=False):
    timeline.begin(maybe_echo)
    timeline.wait(0.5)
    timeline.send(UserPaused(segment=timeline.segment, silence_s=0.05))
    timeline.wait(0.5)
    timeline.send(
        TranslationChunk(segment=timeline.segment, language=language, text=text, lag_s=0.5)
    )


def is_on(timeline):
    return timeline.session.saved_state.conversation.mode.on


def test_phrases_are_spoken_in_order_over_the_user(timeline):
    for text in ("One.", "Two.", "Three."):
        phrase(timeline, "hi", text)
    timeline.begin()
    assert timeline.announced() == ["One.", "Two.", "Three."]
    assert not timeline.all(ReplyPaused)
    assert all(release.over_user for release in timeline.all(ReplyReleased)[1:])


def test_a_turn_in_english_ends_the_mode_and_is_answered(timeline):
    phrase(timeline, "en", "Thanks.")
    phrase(timeline, "en", "What is a mill?")
    assert is_on(timeline)
    timeline.wait(1)
    assert not is_on(timeline)
    assert timeline.released_questions[-1] == "Thanks. What is a mill?"


def test_the_last_translation_is_said_before_the_answer(timeline):
    phrase(timeline, "hi", "The mill is old.")
    phrase(timeline, "en", "Now tell me what a mill is.")
    timeline.wait(1)
    assert timeline.announced() == ["The mill is old."]
    assert timeline.released_questions[-1] == "Now tell me what a mill is."


def test_english_inside_a_foreign_turn_is_passed_on(timeline):
    phrase(timeline, "en", "Machine learning")
    phrase(timeline, "hi", "is hard.")
    phrase(timeline, "en", "Okay?")
    timeline.wait(2)
    assert is_on(timeline)
    assert timeline.announced() == ["Machine learning is hard.", "Okay?"]


def test_its_own_english_is_neither_translated_nor_the_exit(timeline):
    phrase(timeline, "hi", "The mill stands by the river.")
    timeline.wait(2)
    phrase(timeline, "en", "mill stands by the river", maybe_echo=True)
    timeline.wait(2)
    assert is_on(timeline)
    assert timeline.announced() == ["The mill stands by the river."]


def test_asking_it_to_stop_is_confirmed(timeline):
    phrase(timeline, "en", "You can stop translating now.")
    timeline.wait(1)
    assert timeline.announced() == ["Okay, I've stopped translating."]


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (STILL_DOWNLOADING, STILL_DOWNLOADING),
        (f"{NOT_DOWNLOADED} Run a command.", NOT_DOWNLOADED),
        ("The server refused.", "Sorry, I can't interpret right now."),
    ],
)
def test_only_a_model_that_has_not_arrived_is_explained_aloud(timeline, error, said):
    timeline.send(TranslationFailed(error=error))
    assert timeline.announced() == [said]


@pytest.mark.parametrize(
    "event", [UserTyped(turn_id="t", text="Hello."), TranslationFailed(error="No model.")]
)
def test_there_is_a_way_out_without_speaking(timeline, event):
    timeline.send(event)
    assert not is_on(timeline)
