import os
import signal
import subprocess
import sys

import pytest

from schemas.system import Heartbeat
from services.runtime.processes import MachineRole
from services.runtime.watchdog import HUNG_BEATS_WHILE_LOADING, Watchdog

SILENT_BEATS = 4  # the first check that comes after `SILENT_S`
FREEZE = "import signal; signal.raise_signal(signal.SIGSTOP); input()"


@pytest.fixture
def frozen(monkeypatch):
    """Makes a stopped process that passes for a service under the watcher's supervisord."""
    monkeypatch.setattr(os, "getppid", os.getpid)
    children = []

    def freeze(name):
        command = [sys.executable, "-c", FREEZE, "services", name]
        children.append(child := subprocess.Popen(command, stdin=subprocess.PIPE))
        os.waitpid(child.pid, os.WUNTRACED)
        return child

    yield freeze
    for child in children:
        child.kill()
        child.communicate()


def beat(service, pid, machine="desktop"):
    return Heartbeat(service=service, pid=pid, state="ready", machine=machine)


def watch(first, *meanwhile):
    """What `tts` on a paired machine says, if it hears `first` once and the rest all along."""
    watchdog, said = Watchdog("tts", MachineRole("desktop", hub_host="link")), []
    watchdog.handle(first)
    for _ in range(SILENT_BEATS):
        for other in meanwhile:
            watchdog.handle(other)
        said += [notice.text for notice in watchdog.check()]
    return said


def test_a_substitute_heartbeat_does_not_hide_a_frozen_service(frozen):
    asr = frozen("asr")
    said = watch(beat("asr", asr.pid), beat("tts", os.getpid()), beat("asr", 0))
    assert said == ["asr froze, and is being restarted."] and asr.wait() == -signal.SIGKILL


def test_a_frozen_link_is_found_though_it_silences_the_bus_and_has_a_namesake(frozen):
    link = frozen("link")
    assert watch(beat("link", link.pid), beat("link", 1, None)) and link.wait() == -signal.SIGKILL


def test_no_other_service_is_killed_while_the_bus_is_silent(frozen):
    asr = frozen("asr")
    assert watch(beat("asr", asr.pid)) == [] and asr.poll() is None


def notices_in(beats, watchdog, bus_works=True):
    said = []
    for _ in range(beats):
        if bus_works:
            watchdog.handle(beat("tts", os.getpid(), None))
        said += [notice.text for notice in watchdog.check()]
    return said


@pytest.mark.parametrize(("name", "bus_works"), [("asr", True), ("broker", False)])
def test_a_service_that_stops_before_its_first_heartbeat_is_found(
    frozen, monkeypatch, name, bus_works
):
    monkeypatch.setenv("SUPERVISOR_ENABLED", "1")
    watchdog = Watchdog("tts")
    watchdog.check()
    child = frozen(name)
    assert notices_in(SILENT_BEATS, watchdog, bus_works) == [
        f"{name} froze, and is being restarted."
    ]
    assert child.wait() == -signal.SIGKILL


def test_a_service_that_hangs_before_it_has_as_long_as_one_that_loads(frozen, monkeypatch):
    monkeypatch.setenv("SUPERVISOR_ENABLED", "1")
    child, watchdog = frozen("asr"), Watchdog("tts")
    child.send_signal(signal.SIGCONT)
    os.waitpid(child.pid, os.WCONTINUED)
    assert notices_in(HUNG_BEATS_WHILE_LOADING, watchdog) == []
    assert notices_in(1, watchdog) and child.wait() == -signal.SIGKILL


def test_a_service_run_by_hand_leaves_the_shells_other_children_alone(frozen, monkeypatch):
    monkeypatch.delenv("SUPERVISOR_ENABLED", raising=False)
    child = frozen("asr")
    assert notices_in(SILENT_BEATS, Watchdog("tts")) == [] and child.poll() is None
