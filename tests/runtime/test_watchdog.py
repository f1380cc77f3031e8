import os
import signal
import subprocess
import sys

import pytest

from schemas.system import Heartbeat
from services.runtime.watchdog import STOPPED, Watchdog

FREEZE = "import signal; signal.raise_signal(signal.SIGSTOP)"


@pytest.fixture
def frozen(monkeypatch):
    """Makes a stopped process that passes for a service under the watcher's supervisord."""
    monkeypatch.setattr(os, "getppid", os.getpid)
    children = []

    def freeze(name):
        children.append(child := subprocess.Popen([sys.executable, "-c", FREEZE, "services", name]))
        os.waitpid(child.pid, os.WUNTRACED)
        return child

    yield freeze
    for child in children:
        child.kill()
        child.wait()


def beat(service, pid, machine="desktop"):
    return Heartbeat(service=service, pid=pid, state="ready", machine=machine)


def watch(first, *meanwhile):
    """What `tts` on a paired machine says, if it hears `first` once and the rest all along."""
    watchdog, said = Watchdog("tts", "desktop"), []
    watchdog.note(first)
    for _ in range(STOPPED + 1):
        for other in meanwhile:
            watchdog.note(other)
        said += [notice.text for notice in watchdog.beat()]
    return said


def test_the_main_machine_speaking_for_a_frozen_service_does_not_hide_it(frozen):
    asr = frozen("asr")
    said = watch(beat("asr", asr.pid), beat("tts", os.getpid()), beat("asr", 0))
    assert said == ["asr froze, and is being restarted."] and asr.wait() == -signal.SIGKILL


def test_a_frozen_link_is_found_though_it_silences_the_bus_and_has_a_namesake(frozen):
    link = frozen("link")
    assert watch(beat("link", link.pid), beat("link", 1, None)) and link.wait() == -signal.SIGKILL


def test_nobody_else_is_accused_while_the_bus_is_silent(frozen):
    asr = frozen("asr")
    assert watch(beat("asr", asr.pid)) == [] and asr.poll() is None
