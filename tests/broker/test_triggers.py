import pytest

from schemas import vision
from schemas.hearing import UserTyped
from schemas.jobs import CancelRequested
from schemas.replies import AnnouncementRequested
from services.tools.agenda.cancelling import Cancel
from services.tools.agenda.listing import List
from services.tools.limits import MOST_TRIGGERS
from services.tools.reports.arguments import Report
from services.tools.timers.changing import ChangeTimer
from services.tools.timers.setting import SetTimer
from services.tools.watches.arguments import SetWatch
from services.tools.watches.tools import ResetPosture
from tests.broker.timeline import Timeline

FRIEND = SetWatch(when="person_enters", say="friend")
ENTERED = vision.PersonCountChanged(at_s=0, count=2, entered=1)


@pytest.fixture
def talk():
    return Timeline()


def test_a_repeating_watch_fires_each_time_without_the_model(talk):
    assert talk.command(FRIEND) == 'Okay, I\'ll say "friend" whenever someone comes in.'
    for _ in range(2):
        talk.wait(2)
        talk.send(ENTERED)
        assert talk.announced() == ["friend"]
    assert talk.released_questions[1:] == [None, None]


def test_a_watch_set_once_fires_once(talk):
    talk.command(SetWatch(when="person_enters", once=True))
    talk.send(ENTERED)
    assert talk.announced() == ["Someone just came in."]
    assert talk.session.saved_state.triggers == ()


def test_the_cooldown_holds_back_a_repeat(talk):
    talk.command(SetWatch(when="slouch"))
    slouching = vision.PoseStateChanged(at_s=0, state="slouching")
    talk.send(slouching, slouching)
    assert len(talk.announced()) == 1


def test_restated_sightings_fire_nothing(talk):
    talk.command(SetWatch(when="slouch"))
    talk.send(vision.PoseStateChanged(at_s=0, state="slouching", restated=True))
    assert talk.announced() == []


def test_repetitions_are_counted_aloud(talk):
    talk.command(SetWatch(when="repetition"))
    talk.send(*[vision.RepetitionCompleted(at_s=0)] * 3)
    assert talk.announced() == ["1", "2", "3"]


def test_a_watch_can_have_the_model_respond(talk):
    talk.command(SetWatch(when="hand_raised", respond="ask what I need"))
    talk.send(vision.HandRaised(at_s=0))
    assert "ask what I need" in talk.released_questions[-1]


def test_trigger_speech_waits_for_the_floor_and_expires(talk):
    talk.command(FRIEND)
    talk.into_a_story()
    talk.send(ENTERED)
    talk.play()
    assert talk.announced() == ["friend"]
    talk.into_a_story()
    talk.send(ENTERED)
    talk.wait(7)
    talk.play()
    assert talk.announced() == []


def test_a_phrase_fires_from_partials_once_for_each_mention(talk):
    talk.command(SetWatch(when="phrase", phrase="basically", say="stop that"))
    talk.begin()
    talk.partial("So, basically")
    assert talk.announced() == ["stop that"]
    talk.wait(1.5)
    talk.partial("So, basically, it works")
    assert talk.announced() == []
    talk.end("So, basically, it works, basically.")
    assert talk.announced() == ["stop that"]
    talk.wait(1)
    assert talk.released_questions[-1] == "So, basically, it works, basically."


def test_a_trigger_survives_being_talked_over(talk):
    talk.ask("Say friend when someone comes in.")
    talk.call(FRIEND)
    talk.play("Okay")
    talk.wait(1)
    talk.ask("What is a mill?")
    assert len(talk.session.saved_state.triggers) == 1
    assert (talk.recorded[1].calls[0].call.tool, talk.recorded[1].interrupted) == ("watch", True)


def test_a_timer_that_the_user_goes_on_to_lengthen_is_one_timer(talk):
    for text, when in (
        ("Time three hours.", "3 hours"),
        ("And ten minutes.", "3 hours 10 minutes"),
    ):
        talk.speak(text)
        talk.wait(0.7)
        talk.call(SetTimer(when=when))
    assert [row.rule.seconds for row in talk.session.saved_state.triggers] == [11_400]


def test_with_the_camera_off_it_keeps_the_trigger_and_says_it_cannot_see():
    talk = Timeline(services=("audio", "tts"))
    assert talk.command(SetWatch(when="slouch")).startswith("I can't see")
    assert talk.command(Report(about="people")).startswith("I can't see")
    assert talk.command(ResetPosture()).startswith("I can't see")
    assert talk.command(List()) == "I'll tell you whenever you slouch."


def test_a_call_with_no_words_is_confirmed_from_the_table(talk):
    talk.command(SetWatch(when="slouch"), "Tell me if I slouch.")
    (row,) = talk.session.saved_state.triggers
    assert talk.history[-1] == ("assistant", f"Okay, I'll {row.description}.")


def test_an_old_frame_fires_nothing(talk):
    talk.command(FRIEND)
    talk.send(ENTERED.model_copy(update={"age_s": 3}))
    assert talk.announced() == []


def test_an_interval_does_not_drift(talk):
    talk.command(SetTimer(when="every 4 seconds", say="Breathe."))
    set_at = talk.now
    for beat in range(1, 16):
        talk.wait(set_at + 4 * beat - 0.01 - talk.now)
        assert talk.announced() == []
        talk.wait(0.02)
        talk.wait(0.7)
        assert talk.announced() == ["Breathe."]


def test_a_time_of_day_already_past_means_tomorrow(talk):
    assert talk.command(SetTimer(when="at 7:05 am")) == "Okay, I'll tell you tomorrow at 7:05 AM."
    (row,) = talk.session.saved_state.triggers
    assert (row.due.day, row.due.hour) == (2, 7)


def test_a_timer_counts_the_laptops_sleep_and_says_it_is_late(talk):
    talk.command(SetTimer(when="10 minutes"))
    talk.slept_s = 3600
    talk.wait(1)
    assert talk.announced() == ["Your timer for 10 minutes is up. That was due 50 minutes ago."]


def test_a_timer_that_is_talked_over_before_a_word_is_heard_is_said_again(talk):
    talk.command(SetTimer(when="2 seconds", say="Tea."))
    talk.wait(2.1)
    talk.ask("What is a mill?")
    talk.write("A building.")
    talk.play()
    assert talk.announced() == ["Tea."]


def test_triggers_and_untold_timers_survive_a_restart(talk):
    talk.command(FRIEND)
    talk.command(SetTimer(when="1 seconds", say="Tea."))
    talk.wait(1.1)
    again = Timeline(talk.session.saved_state, now=talk.now)
    assert again.announced() == ["Tea."]
    again.send(ENTERED)
    assert again.announced() == ["friend"]


@pytest.mark.parametrize(
    ("which", "left"),
    [
        ("everything", []),
        ("all timers", ["friend"]),
        ("the 5 minute timer", ["friend", "Stretch."]),
        ("the stretching timer", ["friend", "Tea."]),
        ("the pasta timer", ["friend", "Tea.", "Stretch."]),
        ("saying friend", ["Tea.", "Stretch."]),
        ("the last one", ["friend", "Tea."]),
    ],
)
def test_cancelling_takes_only_what_was_named_and_says_so(talk, which, left):
    talk.command(FRIEND)
    talk.command(SetTimer(when="5 minutes", say="Tea."))
    talk.command(SetTimer(when="15 minutes", say="Stretch."))
    said = talk.command(Cancel(which=which))
    if len(left) < 2:
        assert len(talk.session.saved_state.triggers) == 3
        said = talk.choose()
    assert [row.rule.say for row in talk.session.saved_state.triggers] == left
    assert said.startswith("Okay") == (len(left) < 3)


def test_an_alarm_is_cancelled_by_its_time(talk):
    for when in ("at 7 pm", "at 8 am"):
        talk.command(SetTimer(type="alarm", when=when))
    talk.command(Cancel(which="the 7 o'clock alarm"))
    assert [row.due.hour for row in talk.session.saved_state.triggers] == [8]


def test_cancelling_takes_the_reminder_that_fits_best(talk):
    for say in ("Time to call your mom.", "Time to call the bank."):
        talk.command(SetTimer(when="15 minutes", say=say))
    talk.command(Cancel(which="the timer to call mom"))
    assert [row.rule.say for row in talk.session.saved_state.triggers] == ["Time to call the bank."]


def test_a_phrase_fires_on_typed_words_too(talk):
    talk.command(SetWatch(when="phrase", phrase="basically", say="stop that"))
    talk.send(UserTyped(turn_id="t", text="Basically, yes."))
    talk.write("Good.")
    talk.play()
    assert talk.announced() == ["stop that"]


def test_a_timer_is_listed_with_the_time_left(talk):
    talk.command(SetTimer(when="20 minutes"))
    talk.slept_s = 300
    assert talk.command(List()) == "Your timer for 20 minutes has 15 minutes to go."


def test_changing_a_timer_leaves_one(talk):
    talk.command(SetTimer(when="5 minutes"))
    talk.command(ChangeTimer(which="it", action="move", when="10 minutes"))
    assert [row.rule.seconds for row in talk.session.saved_state.triggers] == [600]


def test_an_afterthought_does_not_do_it_twice(talk):
    for when in ("5 minutes", "10 minutes"):
        talk.command(SetTimer(when=when))
    for text in ("Cancel the last one.", "Please."):
        talk.ask(text)
        talk.call(Cancel(which="the last one"))
    assert len(talk.session.saved_state.triggers) == 1


def test_never_mind_over_a_confirmation_is_passed_on(talk):
    talk.ask("Time five minutes.")
    talk.call(SetTimer(when="5 minutes"))
    talk.play("Okay")
    talk.ask("Never mind.")
    assert talk.released_questions[-1] == "Never mind."


def test_waiting_speech_is_withdrawn_with_its_cause(talk):
    talk.command(SetWatch(when="slouch"))
    talk.command(SetTimer(when="every 20 seconds"))
    talk.wait(18)
    talk.into_a_story()
    talk.send(*(vision.PoseStateChanged(at_s=0, state=state) for state in ("slouching", "upright")))
    talk.command(Cancel(which="the timer"))
    assert talk.announced() == []


def test_a_phrase_does_not_fire_on_its_own_echo(talk):
    talk.command(SetWatch(when="phrase", phrase="banana"))
    talk.send(AnnouncementRequested(text='You said "banana".'))
    talk.play()
    talk.speak("You said banana.", maybe_echo=True)
    assert talk.announced() == []


def test_a_timer_waits_for_a_voice_that_is_restarting(talk):
    talk.command(SetTimer(when="6 seconds", say="Tea."))
    del talk.pids["tts"]
    talk.wait(8)
    talk.pids["tts"] = 2
    talk.beat()
    assert talk.announced() == ["Tea."]


def test_a_row_can_be_cancelled_by_its_id(talk):
    talk.command(FRIEND)
    talk.send(CancelRequested(id=talk.session.saved_state.triggers[0].id))
    assert talk.session.saved_state.triggers == ()


def test_limits_are_refused_aloud(talk):
    assert "from a second" in talk.command(SetTimer(when="every 0.1 seconds"))
    said = [talk.command(SetTimer(when=f"{9000 + n} seconds")) for n in range(MOST_TRIGGERS + 1)]
    assert "Cancel some first" in said[-1]
    assert len(talk.session.saved_state.triggers) == MOST_TRIGGERS


def test_it_knows_the_time_and_who_is_there(talk):
    talk.send(ENTERED)
    talk.slept_s = 3600
    assert talk.command(Report(about="people")) == "I see 2 people."
    assert talk.command(Report(about="time")) == "It's 1:00 PM."
    assert talk.command(Report(about="date")) == "It's Monday, March 1, 2027."
    assert talk.command(Report(about="elapsed")) == "We've been talking for 1 hour."


def test_the_most_perishable_announcement_goes_first(talk):
    talk.into_a_story()
    talk.send(
        AnnouncementRequested(text="A result.", fresh_for_s=600),
        AnnouncementRequested(text="Friend.", fresh_for_s=5),
    )
    talk.play()
    assert talk.announced() == ["Friend.", "A result."]
