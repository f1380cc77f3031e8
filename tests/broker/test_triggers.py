"""Timers, and keeping, listing and cancelling triggers of either kind."""

import pytest

from schemas import vision
from schemas.jobs import CancelRequested
from schemas.replies import AnnouncementRequested
from services.tools.agenda.cancelling import Cancel
from services.tools.agenda.listing import List
from services.tools.limits import MAX_TRIGGERS
from services.tools.reports.arguments import Report
from services.tools.timers.changing import ChangeTimer
from services.tools.timers.setting import SetTimer
from services.tools.watches.arguments import SetWatch
from tests.broker.timeline import Timeline

FRIEND = SetWatch(when="person_enters", say="friend")
ENTERED = vision.PersonCountChanged(at_s=0, count=2, entered=1)


@pytest.fixture
def timeline():
    return Timeline()


def test_a_timer_that_the_user_goes_on_to_lengthen_is_one_timer(timeline):
    for text, when in (
        ("Time three hours.", "3 hours"),
        ("And ten minutes.", "3 hours 10 minutes"),
    ):
        timeline.speak(text)
        timeline.wait(0.7)
        timeline.call(SetTimer(when=when))
    assert [row.rule.seconds for row in timeline.session.saved_state.triggers] == [11_400]


def test_a_call_with_no_words_is_confirmed_from_the_table(timeline):
    timeline.command(SetWatch(when="slouch"), "Tell me if I slouch.")
    (row,) = timeline.session.saved_state.triggers
    assert timeline.history[-1] == ("assistant", f"Okay, I'll {row.description}.")


def test_an_interval_does_not_drift(timeline):
    timeline.command(SetTimer(when="every 4 seconds", say="Breathe."))
    set_at = timeline.now
    for beat in range(1, 16):
        timeline.wait(set_at + 4 * beat - 0.01 - timeline.now)
        assert timeline.announced() == []
        timeline.wait(0.02)
        timeline.wait(0.7)
        assert timeline.announced() == ["Breathe."]


def test_a_time_of_day_already_past_means_tomorrow(timeline):
    assert (
        timeline.command(SetTimer(when="at 7:05 am")) == "Okay, I'll tell you tomorrow at 7:05 AM."
    )
    (row,) = timeline.session.saved_state.triggers
    assert (row.due.day, row.due.hour) == (2, 7)


def test_a_timer_counts_the_laptops_sleep_and_says_it_is_late(timeline):
    timeline.command(SetTimer(when="10 minutes"))
    timeline.slept_s = 3600
    timeline.wait(1)
    assert timeline.announced() == ["Your timer for 10 minutes is up. That was due 50 minutes ago."]


def test_a_timer_that_is_talked_over_before_a_word_is_heard_is_said_again(timeline):
    timeline.command(SetTimer(when="2 seconds", say="Tea."))
    timeline.wait(2.1)
    timeline.ask("What is a mill?")
    timeline.write("A building.")
    timeline.play()
    assert timeline.announced() == ["Tea."]


def test_triggers_and_pending_timers_survive_a_restart(timeline):
    timeline.command(FRIEND)
    timeline.command(SetTimer(when="1 seconds", say="Tea."))
    timeline.wait(1.1)
    again = Timeline(timeline.session.saved_state, now=timeline.now)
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
def test_cancelling_takes_only_what_was_named_and_says_so(timeline, which, left):
    timeline.command(FRIEND)
    timeline.command(SetTimer(when="5 minutes", say="Tea."))
    timeline.command(SetTimer(when="15 minutes", say="Stretch."))
    said = timeline.command(Cancel(which=which))
    if len(left) < 2:
        assert len(timeline.session.saved_state.triggers) == 3
        said = timeline.choose()
    assert [row.rule.say for row in timeline.session.saved_state.triggers] == left
    assert said.startswith("Okay") == (len(left) < 3)


def test_an_alarm_is_cancelled_by_its_time(timeline):
    for when in ("at 7 pm", "at 8 am"):
        timeline.command(SetTimer(type="alarm", when=when))
    timeline.command(Cancel(which="the 7 o'clock alarm"))
    assert [row.due.hour for row in timeline.session.saved_state.triggers] == [8]


def test_cancelling_takes_the_reminder_that_fits_best(timeline):
    for say in ("Time to call your mom.", "Time to call the bank."):
        timeline.command(SetTimer(when="15 minutes", say=say))
    timeline.command(Cancel(which="the timer to call mom"))
    assert [row.rule.say for row in timeline.session.saved_state.triggers] == [
        "Time to call the bank."
    ]


def test_a_timer_is_listed_with_the_time_left(timeline):
    timeline.command(SetTimer(when="20 minutes"))
    timeline.slept_s = 300
    assert timeline.command(List()) == "Your timer for 20 minutes has 15 minutes to go."


def test_changing_a_timer_leaves_one(timeline):
    timeline.command(SetTimer(when="5 minutes"))
    timeline.command(ChangeTimer(which="it", action="move", when="10 minutes"))
    assert [row.rule.seconds for row in timeline.session.saved_state.triggers] == [600]


def test_an_afterthought_does_not_do_it_twice(timeline):
    for when in ("5 minutes", "10 minutes"):
        timeline.command(SetTimer(when=when))
    for text in ("Cancel the last one.", "Please."):
        timeline.ask(text)
        timeline.call(Cancel(which="the last one"))
    assert len(timeline.session.saved_state.triggers) == 1


def test_never_mind_over_a_confirmation_is_passed_on(timeline):
    timeline.ask("Time five minutes.")
    timeline.call(SetTimer(when="5 minutes"))
    timeline.play("Okay")
    timeline.ask("Never mind.")
    assert timeline.released_questions[-1] == "Never mind."


def test_waiting_speech_is_withdrawn_with_its_cause(timeline):
    timeline.command(SetWatch(when="slouch"))
    timeline.command(SetTimer(when="every 20 seconds"))
    timeline.wait(18)
    timeline.into_a_story()
    timeline.send(
        *(vision.PoseStateChanged(at_s=0, state=state) for state in ("slouching", "upright"))
    )
    timeline.command(Cancel(which="the timer"))
    assert timeline.announced() == []


def test_a_timer_waits_for_a_voice_that_is_restarting(timeline):
    timeline.command(SetTimer(when="6 seconds", say="Tea."))
    del timeline.pids["tts"]
    timeline.wait(8)
    timeline.pids["tts"] = 2
    timeline.beat()
    assert timeline.announced() == ["Tea."]


def test_a_row_can_be_cancelled_by_its_id(timeline):
    timeline.command(FRIEND)
    timeline.send(CancelRequested(id=timeline.session.saved_state.triggers[0].id))
    assert timeline.session.saved_state.triggers == ()


def test_limits_are_refused_aloud(timeline):
    assert "from a second" in timeline.command(SetTimer(when="every 0.1 seconds"))
    said = [timeline.command(SetTimer(when=f"{9000 + n} seconds")) for n in range(MAX_TRIGGERS + 1)]
    assert "Cancel some first" in said[-1]
    assert len(timeline.session.saved_state.triggers) == MAX_TRIGGERS


def test_it_knows_the_time_and_who_is_there(timeline):
    timeline.send(ENTERED)
    timeline.slept_s = 3600
    assert timeline.command(Report(about="people")) == "I see 2 people."
    assert timeline.command(Report(about="time")) == "It's 1:00 PM."
    assert timeline.command(Report(about="date")) == "It's Monday, March 1, 2027."
    assert timeline.command(Report(about="elapsed")) == "We've been talking for 1 hour."


def test_the_first_expiring_announcement_goes_first(timeline):
    timeline.into_a_story()
    timeline.send(
        AnnouncementRequested(text="A result.", fresh_for_s=600),
        AnnouncementRequested(text="Friend.", fresh_for_s=5),
    )
    timeline.play()
    assert timeline.announced() == ["Friend.", "A result."]
