"""What the broker makes of a clock that jumps, a machine that sleeps and a sense that is lost."""

import time
from datetime import datetime, timedelta

import pytest

from schemas.call import CallChanged
from schemas.jobs import JobCancelled
from schemas.system import Heartbeat
from schemas.vision import PersonCountChanged
from services.broker import outages
from services.broker.replies.announcements import AnnouncementQueue
from services.broker.tables.alerts import Alerts
from services.broker.tables.jobs import DEADLINE_S
from services.broker.tables.triggers import Triggers
from services.runtime.clocks import Clocks, Jump, in_local_zone
from services.tools.reports.arguments import Report
from services.tools.search.queries import Search
from services.tools.state import State
from services.tools.timers.alerts import Dismiss
from services.tools.timers.setting import SetTimer, run
from services.tools.watches.arguments import SetWatch
from tests.broker.timeline import Timeline

HOUR = 3600
PICTURE = PersonCountChanged(at_s=0, count=1, restated=True)


@pytest.fixture
def talk():
    talk = Timeline()
    talk.send(PICTURE)
    talk.wait(5)
    return talk


def jump(talk, **causes):
    talk.slept_s += sum(causes.values())
    talk.session.handle_clock_jump(Jump(**causes), talk.now)
    talk.wait(0.1)


def away(talk, service, seconds):
    """Gives what is said until the service has been back for a while."""
    pid = talk.pids.pop(service)
    talk.send(Heartbeat(service=service, pid=pid, state="unavailable"))
    said = talk.listen(seconds)
    talk.pids[service] = pid
    talk.beat()
    talk.send(PICTURE)
    return said + talk.listen(outages.STEADY_S + 2)


@pytest.mark.parametrize("by_s", [HOUR, -HOUR])
def test_a_wait_a_beat_and_a_job_keep_their_length_when_the_clock_is_set(talk, by_s):
    talk.command(SetTimer(when="30 seconds", say="Tea."))
    talk.command(SetTimer(when="every 20 seconds", say="Blink."))
    talk.command(Search(query="tides"))
    jump(talk, set_by_s=by_s)
    assert talk.listen(15) == []
    assert talk.listen(30) == ["Blink.", "Tea.", "Blink."]
    assert not talk.all(JobCancelled)
    talk.wait(DEADLINE_S)
    assert talk.all(JobCancelled)
    assert "for 3 minutes" in talk.command(Report(about="elapsed"))


def test_an_alarm_goes_by_the_clock_as_it_is_set_and_rings_once(talk):
    talk.command(SetTimer(type="alarm", when="every day at 1 pm"))
    jump(talk, set_by_s=-24 * HOUR)
    jump(talk, set_by_s=HOUR - 10)
    assert len(talk.listen(10)) == 1
    talk.command(Dismiss())
    jump(talk, set_by_s=-20)
    assert talk.listen(60) == []


def test_a_series_that_starts_later_still_does_when_the_clock_is_set_back(talk):
    talk.command(SetTimer(type="alarm", when="every day at 1 pm starting on March 5th"))
    jump(talk, set_by_s=-24 * HOUR)
    assert talk.session.saved_state.triggers[0].due.day == 5


def test_sleep_counts_for_a_timer_but_not_for_a_job_and_ends_the_reply(talk):
    talk.command(SetTimer(when="10 minutes", say="Tea."))
    talk.command(Search(query="tides"))
    talk.into_a_story()
    jump(talk, slept_s=HOUR)
    assert talk.recorded[-1].interrupted
    assert talk.announced() == ["Tea. That was due 50 minutes ago."]
    assert not talk.all(JobCancelled)


def test_a_timer_is_still_spoken_after_all_processes_stood_still(talk):
    talk.command(SetTimer(when="10 minutes", say="Tea."))
    talk.now += HOUR
    talk.send(Heartbeat(service="web", pid=1, state="ready"))  # whoever wakes first
    talk.beat()
    assert talk.announced() == ["Tea. That was due 50 minutes ago."]


@pytest.fixture
def travel():
    with pytest.MonkeyPatch.context() as patch:
        yield lambda zone: patch.setenv("TZ", zone) or time.tzset()
    time.tzset()


def test_daylight_saving_moves_no_wait_and_an_alarm_follows_the_zone(travel):
    travel("CET-1CEST,M3.5.0,M10.5.0/3")
    now = datetime(2027, 3, 28, 1, 55).astimezone()  # five minutes before the clocks go forward
    wait, alarm = (
        run(SetTimer(when=when), State(in_local_zone(now), new_id=when)).save[0]
        for when in ("10 minutes", "at 7 am")
    )
    floor, clocks = AnnouncementQueue(), Clocks()
    triggers = Triggers((wait, alarm), Alerts((), floor, lambda _: None), floor, lambda _: None)
    assert (wait.due - now, alarm.due - now) == (timedelta(minutes=10), timedelta(minutes=245))
    assert clocks.jump() is None
    travel("GMT0")
    assert clocks.jump().new_zone
    triggers.handle_clock_change(timedelta(), True, now)
    assert [row.due for row in triggers.rows] == [wait.due, alarm.due + timedelta(hours=2)]


def test_a_clock_that_is_set_is_told_from_sleep(monkeypatch):
    clocks, date, up = Clocks(), time.time, time.clock_gettime
    monkeypatch.setattr(time, "time", lambda: date() + HOUR)
    set_forward = clocks.jump()
    monkeypatch.setattr(time, "time", lambda: date() + 3 * HOUR)
    monkeypatch.setattr(time, "clock_gettime", lambda clock: up(clock) + 2 * HOUR)
    slept = clocks.jump()
    hours = [round(it / HOUR) for j in (set_forward, slept) for it in (j.set_by_s, j.slept_s)]
    assert hours == [1, 0, 0, 2]


def test_lost_hearing_is_told_once_and_a_restart_or_a_relapse_is_not(talk):
    assert away(talk, "asr", 4) == []
    assert away(talk, "asr", 60) == [outages.DEAF, outages.HEARS_AGAIN]
    assert away(talk, "asr", 20) == []
    assert away(talk, "asr", outages.QUIET_S) == [outages.DEAF, outages.HEARS_AGAIN]


def test_a_microphone_that_is_back_says_so(talk):
    assert away(talk, "audio", 60) == [outages.HEARS_AGAIN]
    assert len(talk.recorded) == 1


def test_a_lost_camera_is_told_only_while_something_is_watched_for(talk):
    assert away(talk, "vision", 60) == []
    talk.command(SetWatch(when="slouch"))
    assert away(talk, "vision", 60) == [outages.BLIND, outages.SEES_AGAIN]


def test_a_camera_that_opens_but_gives_no_picture_is_still_lost(talk):
    talk.command(SetWatch(when="slouch"))
    talk.send(Heartbeat(service="vision", pid=1, state="unavailable"))
    assert talk.listen(60) == [outages.BLIND]


def test_nothing_is_said_of_a_sense_never_had_or_of_a_closed_page():
    talk = Timeline(services=("audio", "tts"))
    talk.command(SetWatch(when="slouch"))
    assert talk.listen(60) == []
    talk = Timeline()
    talk.send(CallChanged(medium="audio"))
    talk.wait(5)
    assert away(talk, "audio", 60) == []
    talk.send(Heartbeat(service="audio", pid=1, state="starting"))  # with the sound card
    assert away(talk, "audio", 60) == [outages.HEARS_AGAIN]
