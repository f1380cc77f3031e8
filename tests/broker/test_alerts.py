"""A timer that falls due is told until somebody has heard it."""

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
ALL_TELLINGS_S = (MAX_ANNOUNCEMENTS + 1) * GAP_S


@pytest.fixture
def talk():
    """Its timer has just fallen due."""
    talk = Timeline()
    talk.command(SetTimer(when="5 seconds", say=TEA))
    talk.wait(5.1)
    return talk


def chat(talk):
    talk.ask("What is a mill?")
    talk.write("A building.")
    talk.play()


def restarted(talk, after_s=0):
    stored = talk.session.saved_state.model_dump_json()
    return Timeline(SavedState.model_validate_json(stored), now=talk.now + after_s)


def test_it_chimes_and_is_told_four_times_half_a_minute_apart(talk):
    assert talk.listen(GAP_S - 1) == [TEA]
    assert talk.listen(2) == [TEA]
    late = talk.listen(3 * ALL_TELLINGS_S)
    assert (len(late), late[-1]) == (2, f"{TEA} That was due 1 minute ago.")
    assert [opened.chime for opened in talk.all(ReplyOpened)] == [False, True, True, True, True]
    assert all(turn.notice for turn in talk.recorded[2:])


def test_anything_that_the_user_says_acknowledges_it(talk):
    assert talk.announced() == [TEA]
    chat(talk)
    assert talk.listen(ALL_TELLINGS_S) == []
    talk.wait(KEPT_WHEN_ANSWERED.total_seconds())
    assert talk.session.saved_state.alerts == ()


@pytest.mark.parametrize("words", ["Okay.", "Stop."])
def test_a_word_spoken_over_it_acknowledges_it(talk, words):
    talk.play("Time")
    talk.ask(words)
    talk.announced()
    assert talk.listen(ALL_TELLINGS_S) == []


def test_noise_does_not_acknowledge_it(talk):
    talk.play()
    talk.ask("")
    assert talk.listen(GAP_S) == [TEA]


def test_a_long_reply_uses_up_no_tellings():
    talk = Timeline()
    talk.command(SetTimer(when="5 seconds", say=TEA))
    talk.into_a_story()
    for _ in range(round(ALL_TELLINGS_S / 5)):
        talk.wait(5)
        talk.play("It stood")
    talk.play()
    assert len(talk.listen(ALL_TELLINGS_S)) == MAX_ANNOUNCEMENTS


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    "come_back", [chat, lambda talk: talk.send(PersonCountChanged(at_s=0, count=1, entered=1))]
)
def test_one_that_nobody_heard_is_told_once_at_the_next_chance(talk, come_back, restarts):
    talk.listen(ALL_TELLINGS_S)
    talk = restarted(talk) if restarts else talk
    assert talk.listen(60) == []
    come_back(talk)
    assert talk.announced() == [f"You missed this. {TEA} That was due 3 minutes ago."]
    chat(talk)
    assert talk.listen(ALL_TELLINGS_S) == []


@pytest.mark.parametrize("told", range(MAX_ANNOUNCEMENTS))
def test_a_restart_neither_loses_nor_adds_a_telling(talk, told):
    if told:
        assert len(talk.listen((told - 1) * GAP_S + 5)) == told
    assert len(restarted(talk).listen(ALL_TELLINGS_S)) == MAX_ANNOUNCEMENTS - told


def test_words_after_a_sleep_do_not_acknowledge_what_rang_before_it(talk):
    talk.play()
    talk.begin()
    talk.slept_s = 3600
    talk.wait(0.3)
    talk.end("What is a mill?")
    talk.wait(0.7)
    talk.write("A building.")
    talk.play()
    assert talk.announced() == [f"{TEA} That was due 1 hour ago."]


def test_a_timer_that_fell_due_while_it_was_not_running_rings_at_the_start():
    talk = Timeline()
    talk.command(SetTimer(when="10 minutes", say=TEA))
    assert restarted(talk, after_s=1800).announced() == [f"{TEA} That was due 20 minutes ago."]


def test_dismissing_it_cancels_nothing(talk):
    talk.play()
    talk.command(SetTimer(when="every 10 minutes", say="Stretch."))
    assert talk.listen(601) == ["Stretch."]
    assert talk.command(Dismiss()) == "Okay, it's off."
    assert talk.listen(601) == ["Stretch."]


def test_a_snooze_rings_again_later(talk):
    talk.play()
    talk.command(Snooze(when="2 minutes"))
    assert talk.listen(118) == []
    assert talk.listen(3) == [TEA]


def test_it_can_be_dismissed_on_the_page(talk):
    talk.play()
    talk.send(CancelRequested(id=talk.session.saved_state.alerts[0].id))
    assert talk.listen(ALL_TELLINGS_S) == []


def test_a_quick_beat_has_no_chime_and_is_silent_once_paused():
    talk = Timeline()
    talk.command(SetTimer(when="every 20 seconds", say="Switch."))
    assert talk.listen(39) == ["Switch."]
    talk.command(ChangeTimer(which="the timer", action="pause"))  # the next is due meanwhile
    assert talk.listen(60) == []
    assert not any(opened.chime for opened in talk.all(ReplyOpened))
