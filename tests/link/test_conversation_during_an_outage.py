"""What the broker makes of a machine that drops out in the middle of a turn."""

import pytest

from schemas.hearing import UserPaused
from schemas.system import Heartbeat
from services.link.remote_services import RemoteServices
from tests.broker.timeline import Timeline


def lose(talk, service, seconds):
    talk.pids.pop(service, None)
    remote = RemoteServices("desktop", [service], talk.now)
    remote.set_disconnected(talk.now)
    for _ in range(seconds):
        talk.send(*remote.substitute_beats(talk.now))
        talk.wait(1)


def regain(talk, service):
    talk.pids[service] = 1
    talk.send(Heartbeat(service=service, pid=1, state="ready", machine="desktop"))


@pytest.mark.parametrize("service", ["asr", "audio"])
@pytest.mark.parametrize("paused", [False, True])
def test_half_a_question_from_before_an_outage_is_never_answered(service, paused):
    talk = Timeline()
    talk.begin()
    talk.partial("Cancel all of my")
    if paused:
        talk.send(UserPaused(segment=talk.segment, silence_s=0.05))
    lose(talk, service, 10)
    regain(talk, service)
    talk.ask("What is the capital of Spain?")
    assert talk.released_questions == ["What is the capital of Spain?"]


def test_a_question_for_a_disconnected_foreground_gets_an_apology_and_no_late_answer():
    talk = Timeline()
    talk.ask("Why is the sky blue?")
    lose(talk, "foreground", 1)
    assert talk.play().startswith("Sorry")
    regain(talk, "foreground")
    assert talk.released_questions == ["Why is the sky blue?"]
