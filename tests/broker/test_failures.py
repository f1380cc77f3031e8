"""How the broker handles a clock jump, a sleeping machine, and a lost microphone or camera."""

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
def timeline():
    timeline = Timeline()
    timeline.send(PICTURE)
    timeline.wait(5)
    return timeline


def jump(timeline, **causes):
    timeline.slept_s += sum(causes.values())
    timeline.session.handle_clock_jump(Jump(**causes), timeline.now)
    timeline.wait(0.1)


def outage(timeline, service, seconds):
    """Gives what is said until the service has been back for a while."""
    pid = timeline.pids.pop(service)
    timeline.send(Heartbeat(service=service, pid=pid, state="unavailable"))
    said = timeline.listen(seconds)
    timeline.pids[service] = pid
    timeline.beat()
    timeline.send(PICTURE)
    return said + timeline.listen(outages.STEADY_S + 2)


@pytest.mark.parametrize("by_s", [HOUR, -HOUR])
def test_a_countdown_an_interval_and_a_job_keep_their_length_when_the_clock_is_set(timeline, by_s):
    timeline.command(SetTimer(when="30 seconds", say="Tea."))
    timeline.command(SetTimer(when="every 20 seconds", say="Blink."))
    timeline.command(Search(query="tides"))
    jump(timeline, set_by_s=by_s)
    assert timeline.listen(15) == []
    assert timeline.listen(30) == ["Blink.", "Tea.", "Blink."]
    assert not timeline.all(JobCancelled)
    timeline.wait(DEADLINE_S)
    assert timeline.all(JobCancelled)
    assert "for 3 minutes" in timeline.command(Report(about="elapsed"))


def test_an_alarm_goes_by_the_clock_as_it_is_set_and_rings_once(timeline):
    timeline.command(SetTimer(type="alarm", when="every day at 1 pm"))
    jump(timeline, set_by_s=-24 * HOUR)
    jump(timeline, set_by_s=HOUR - 10)
    assert len(timeline.listen(10)) == 1
    timeline.command(Dismiss())
    jump(timeline, set_by_s=-20)
    assert timeline.listen(60) == []


def test_a_series_that_starts_later_still_does_when_the_clock_is_set_back(timeline):
    timeline.command(SetTimer(type="alarm", when="every day at 1 pm starting on March 5th"))
    jump(timeline, set_by_s=-24 * HOUR)
    assert timeline.session.saved_state.triggers[0].due.day == 5


def test_sleep_counts_for_a_timer_but_not_for_a_job_and_ends_the_reply(timeline):
    timeline.command(SetTimer(when="10 minutes", say="Tea."))
    timeline.command(Search(query="tides"))
    timeline.into_a_story()
    jump(timeline, slept_s=HOUR)
    assert timeline.recorded[-1].interrupted
    assert timeline.announced() == ["Tea. That was due 50 minutes ago."]
    assert not timeline.all(JobCancelled)


def test_a_timer_is_still_spoken_after_all_processes_stood_still(timeline):
    timeline.command(SetTimer(when="10 minutes", say="Tea."))
    timeline.now += HOUR
    timeline.send(Heartbeat(service="web", pid=1, state="ready"))  # whoever wakes first
    timeline.beat()
    assert timeline.announced() == ["Tea. That was due 50 minutes ago."]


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
    queue, clocks = AnnouncementQueue(), Clocks()
    triggers = Triggers((wait, alarm), Alerts((), queue, lambda _: None), queue, lambda _: None)
    assert (wait.due - now, alarm.due - now) == (timedelta(minutes=10), timedelta(minutes=245))
    assert clocks.jump() is None
    travel("GMT0")
    assert clocks.jump().new_zone
    triggers.handle_clock_change(timedelta(), True, now)
    assert [row.due for row in triggers.rows] == [wait.due, alarm.due + timedelta(hours=2)]


def test_a_clock_that_is_set_is_distinguished_from_sleep(monkeypatch):
    clocks, date, up = Clocks(), time.time, time.clock_gettime
    monkeypatch.setattr(time, "time", lambda: date() + HOUR)
    set_forward = clocks.jump()
    monkeypatch.setattr(time, "time", lambda: date() + 3 * HOUR)
    monkeypatch.setattr(time, "clock_gettime", lambda clock: up(clock) + 2 * HOUR)
    slept = clocks.jump()
    hours = [round(it / HOUR) for j in (set_forward, slept) for it in (j.set_by_s, j.slept_s)]
    assert hours == [1, 0, 0, 2]


def test_lost_hearing_is_announced_once_and_a_restart_or_a_relapse_is_not(timeline):
    assert outage(timeline, "asr", 4) == []
    assert outage(timeline, "asr", 60) == [outages.DEAF, outages.HEARS_AGAIN]
    assert outage(timeline, "asr", 20) == []
    assert outage(timeline, "asr", outages.QUIET_S) == [outages.DEAF, outages.HEARS_AGAIN]


def test_a_microphone_that_is_back_says_so(timeline):
    assert outage(timeline, "audio", 60) == [outages.HEARS_AGAIN]
    assert len(timeline.recorded) == 1


def test_a_lost_camera_is_announced_only_while_something_is_watched_for(timeline):
    assert outage(timeline, "vision", 60) == []
    timeline.command(SetWatch(when="slouch"))
    assert outage(timeline, "vision", 60) == [outages.BLIND, outages.SEES_AGAIN]


def test_a_camera_that_opens_but_gives_no_picture_is_still_lost(timeline):
    timeline.command(SetWatch(when="slouch"))
    timeline.send(Heartbeat(service="vision", pid=1, state="unavailable"))
    assert timeline.listen(60) == [outages.BLIND]


def test_nothing_is_said_of_a_sense_never_had_or_of_a_closed_page():
    timeline = Timeline(services=("audio", "tts"))
    timeline.command(SetWatch(when="slouch"))
    assert timeline.listen(60) == []
    timeline = Timeline()
    timeline.send(CallChanged(medium="audio"))
    timeline.wait(5)
    assert outage(timeline, "audio", 60) == []
    timeline.send(Heartbeat(service="audio", pid=1, state="starting"))  # with the sound card
    assert outage(timeline, "audio", 60) == [outages.HEARS_AGAIN]
