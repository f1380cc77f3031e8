"""A timer that falls due is announced until somebody has heard it."""

import pytest

from schemas.jobs import CancelRequested
from schemas.replies import ReplyOpened
from schemas.vision import PersonCountChanged
from services.broker.saved_state import SavedState
from services.broker.tables.alerts import KEPT_WHEN_ANSWERED, MAX_ANNOUNCEMENTS, REPEAT_INTERVAL
from services.tools.timers.alerts import Dismiss, Snooze
from services.tools.timers.changing import ChangeTimer
from services.tools.timers.setting import SetTimer
from tests.broker.timeline import Timeline

TEA = "Time to take the tea out of the pot."
GAP_S = REPEAT_INTERVAL.total_seconds()
ALL_ANNOUNCEMENTS_S = (MAX_ANNOUNCEMENTS + 1) * GAP_S


@pytest.fixture
def timeline():
    """Its timer has just fallen due."""
    timeline = Timeline()
    timeline.command(SetTimer(when="5 seconds", say=TEA))
    timeline.wait(5.1)
    return timeline


def chat(timeline):
    timeline.ask("What is a mill?")
    timeline.write("A building.")
    timeline.play()


def restarted(timeline, after_s=0):
    stored = timeline.session.saved_state.model_dump_json()
    return Timeline(SavedState.model_validate_json(stored), now=timeline.now + after_s)


def test_it_chimes_and_is_announced_four_times_half_a_minute_apart(timeline):
    assert timeline.listen(GAP_S - 1) == [TEA]
    assert timeline.listen(2) == [TEA]
    late = timeline.listen(3 * ALL_ANNOUNCEMENTS_S)
    assert (len(late), late[-1]) == (2, f"{TEA} That was due 1 minute ago.")
    assert [opened.chime for opened in timeline.all(ReplyOpened)] == [False, True, True, True, True]
    assert all(turn.notice for turn in timeline.recorded[2:])


def test_anything_that_the_user_says_acknowledges_it(timeline):
    assert timeline.announced() == [TEA]
    chat(timeline)
    assert timeline.listen(ALL_ANNOUNCEMENTS_S) == []
    timeline.wait(KEPT_WHEN_ANSWERED.total_seconds())
    assert timeline.session.saved_state.alerts == ()


@pytest.mark.parametrize("words", ["Okay.", "Stop."])
def test_a_word_spoken_over_it_acknowledges_it(timeline, words):
    timeline.play("Time")
    timeline.ask(words)
    timeline.announced()
    assert timeline.listen(ALL_ANNOUNCEMENTS_S) == []


def test_noise_does_not_acknowledge_it(timeline):
    timeline.play()
    timeline.ask("")
    assert timeline.listen(GAP_S) == [TEA]


def test_a_long_reply_uses_up_no_announcements():
    timeline = Timeline()
    timeline.command(SetTimer(when="5 seconds", say=TEA))
    timeline.into_a_story()
    for _ in range(round(ALL_ANNOUNCEMENTS_S / 5)):
        timeline.wait(5)
        timeline.play("It stood")
    timeline.play()
    assert len(timeline.listen(ALL_ANNOUNCEMENTS_S)) == MAX_ANNOUNCEMENTS


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    "come_back",
    [chat, lambda timeline: timeline.send(PersonCountChanged(at_s=0, count=1, entered=1))],
)
def test_one_that_nobody_heard_is_announced_once_at_the_next_chance(timeline, come_back, restarts):
    timeline.listen(ALL_ANNOUNCEMENTS_S)
    timeline = restarted(timeline) if restarts else timeline
    assert timeline.listen(60) == []
    come_back(timeline)
    assert timeline.announced() == [f"You missed this. {TEA} That was due 3 minutes ago."]
    chat(timeline)
    assert timeline.listen(ALL_ANNOUNCEMENTS_S) == []


@pytest.mark.parametrize("announced", range(MAX_ANNOUNCEMENTS))
def test_a_restart_neither_loses_nor_adds_an_announcement(timeline, announced):
    if announced:
        assert len(timeline.listen((announced - 1) * GAP_S + 5)) == announced
    assert len(restarted(timeline).listen(ALL_ANNOUNCEMENTS_S)) == MAX_ANNOUNCEMENTS - announced


def test_words_after_a_sleep_do_not_acknowledge_what_rang_before_it(timeline):
    timeline.play()
    timeline.begin()
    timeline.slept_s = 3600
    timeline.wait(0.3)
    timeline.end("What is a mill?")
    timeline.wait(0.7)
    timeline.write("A building.")
    timeline.play()
    assert timeline.announced() == [f"{TEA} That was due 1 hour ago."]


def test_a_timer_that_fell_due_while_it_was_not_running_rings_at_the_start():
    timeline = Timeline()
    timeline.command(SetTimer(when="10 minutes", say=TEA))
    assert restarted(timeline, after_s=1800).announced() == [f"{TEA} That was due 20 minutes ago."]


def test_dismissing_it_cancels_nothing(timeline):
    timeline.play()
    timeline.command(SetTimer(when="every 10 minutes", say="Stretch."))
    assert timeline.listen(601) == ["Stretch."]
    assert timeline.command(Dismiss()) == "Okay, it's off."
    assert timeline.listen(601) == ["Stretch."]


def test_a_snooze_rings_again_later(timeline):
    timeline.play()
    timeline.command(Snooze(when="2 minutes"))
    assert timeline.listen(118) == []
    assert timeline.listen(3) == [TEA]


def test_it_can_be_dismissed_on_the_page(timeline):
    timeline.play()
    timeline.send(CancelRequested(id=timeline.session.saved_state.alerts[0].id))
    assert timeline.listen(ALL_ANNOUNCEMENTS_S) == []


def test_a_short_interval_has_no_chime_and_is_silent_once_paused():
    timeline = Timeline()
    timeline.command(SetTimer(when="every 20 seconds", say="Switch."))
    assert timeline.listen(39) == ["Switch."]
    timeline.command(ChangeTimer(which="the timer", action="pause"))  # the next is due meanwhile
    assert timeline.listen(60) == []
    assert not any(opened.chime for opened in timeline.all(ReplyOpened))
