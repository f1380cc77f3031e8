"""When a watch fires, and what it says."""

import pytest

from schemas import vision
from schemas.hearing import UserTyped
from schemas.replies import AnnouncementRequested
from services.tools.agenda.listing import List
from services.tools.reports.arguments import Report
from services.tools.watches.arguments import SetWatch
from services.tools.watches.tools import ResetPosture
from tests.broker.timeline import Timeline

FRIEND = SetWatch(when="person_enters", say="friend")
ENTERED = vision.PersonCountChanged(at_s=0, count=2, entered=1)


@pytest.fixture
def timeline():
    return Timeline()


def test_a_repeating_watch_fires_each_time_without_the_model(timeline):
    assert timeline.command(FRIEND) == 'Okay, I\'ll say "friend" whenever someone comes in.'
    for _ in range(2):
        timeline.wait(2)
        timeline.send(ENTERED)
        assert timeline.announced() == ["friend"]
    assert timeline.released_questions[1:] == [None, None]


def test_a_watch_set_once_fires_once(timeline):
    timeline.command(SetWatch(when="person_enters", once=True))
    timeline.send(ENTERED)
    assert timeline.announced() == ["Someone just came in."]
    assert timeline.session.saved_state.triggers == ()


def test_the_cooldown_holds_back_a_repeat(timeline):
    timeline.command(SetWatch(when="slouch"))
    slouching = vision.PoseStateChanged(at_s=0, state="slouching")
    timeline.send(slouching, slouching)
    assert len(timeline.announced()) == 1


def test_restated_sightings_fire_nothing(timeline):
    timeline.command(SetWatch(when="slouch"))
    timeline.send(vision.PoseStateChanged(at_s=0, state="slouching", restated=True))
    assert timeline.announced() == []


def test_repetitions_are_counted_aloud(timeline):
    timeline.command(SetWatch(when="repetition"))
    timeline.send(*[vision.RepetitionCompleted(at_s=0)] * 3)
    assert timeline.announced() == ["1", "2", "3"]


def test_a_watch_can_have_the_model_respond(timeline):
    timeline.command(SetWatch(when="hand_raised", respond="ask what I need"))
    timeline.send(vision.HandRaised(at_s=0))
    assert "ask what I need" in timeline.released_questions[-1]


def test_trigger_speech_waits_for_silence_and_expires(timeline):
    timeline.command(FRIEND)
    timeline.into_a_story()
    timeline.send(ENTERED)
    timeline.play()
    assert timeline.announced() == ["friend"]
    timeline.into_a_story()
    timeline.send(ENTERED)
    timeline.wait(7)
    timeline.play()
    assert timeline.announced() == []


def test_a_phrase_fires_from_partials_once_for_each_mention(timeline):
    timeline.command(SetWatch(when="phrase", phrase="basically", say="stop that"))
    timeline.begin()
    timeline.partial("So, basically")
    assert timeline.announced() == ["stop that"]
    timeline.wait(1.5)
    timeline.partial("So, basically, it works")
    assert timeline.announced() == []
    timeline.end("So, basically, it works, basically.")
    assert timeline.announced() == ["stop that"]
    timeline.wait(1)
    assert timeline.released_questions[-1] == "So, basically, it works, basically."


def test_a_trigger_survives_being_talked_over(timeline):
    timeline.ask("Say friend when someone comes in.")
    timeline.call(FRIEND)
    timeline.play("Okay")
    timeline.wait(1)
    timeline.ask("What is a mill?")
    assert len(timeline.session.saved_state.triggers) == 1
    assert (timeline.recorded[1].calls[0].call.tool, timeline.recorded[1].interrupted) == (
        "watch",
        True,
    )


def test_with_the_camera_off_it_keeps_the_trigger_and_says_it_cannot_see():
    timeline = Timeline(services=("audio", "tts"))
    assert timeline.command(SetWatch(when="slouch")).startswith("I can't see")
    assert timeline.command(Report(about="people")).startswith("I can't see")
    assert timeline.command(ResetPosture()).startswith("I can't see")
    assert timeline.command(List()) == "I'll tell you whenever you slouch."


def test_an_old_frame_fires_nothing(timeline):
    timeline.command(FRIEND)
    timeline.send(ENTERED.model_copy(update={"age_s": 3}))
    assert timeline.announced() == []


def test_a_phrase_fires_on_typed_words_too(timeline):
    timeline.command(SetWatch(when="phrase", phrase="basically", say="stop that"))
    timeline.send(UserTyped(turn_id="t", text="Basically, yes."))
    timeline.write("Good.")
    timeline.play()
    assert timeline.announced() == ["stop that"]


def test_a_phrase_does_not_fire_on_its_own_echo(timeline):
    timeline.command(SetWatch(when="phrase", phrase="banana"))
    timeline.send(AnnouncementRequested(text='You said "banana".'))
    timeline.play()
    timeline.speak("You said banana.", maybe_echo=True)
    assert timeline.announced() == []
