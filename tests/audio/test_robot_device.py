"""The tests of the robot's audio device that need no SDK. The others are in tests/robot."""

import sys

import numpy as np
import pytest

from schemas.system import Heartbeat
from services.audio.devices.robot import Backlog
from services.audio.service import Audio
from services.runtime.settings import Settings

SILENCE, SOUND = np.zeros(160, np.float32), np.ones(160, np.float32)


def test_frames_that_come_in_small_bunches_are_all_sent():
    backlog = Backlog(opened_at=0)
    assert all(backlog.admits(SILENCE, 50 + count // 4 * 0.04) for count in range(1000))


def test_the_backlog_of_a_stall_is_shed_in_silence_and_never_in_speech():
    backlog = Backlog(opened_at=0)
    assert all(backlog.admits(SOUND, 50) for _ in range(60))
    sent = [backlog.admits(SILENCE, 50 + count / 100) for count in range(100)]
    assert not any(sent[:49]) and all(sent[52:])


@pytest.mark.parametrize(
    ("url", "fix"), [(None, "Set robot_url"), ("http://127.0.0.1:9", "`robot` extra")]
)
async def test_the_device_says_why_it_is_unavailable(start, monkeypatch, url, fix):
    monkeypatch.setitem(sys.modules, "reachy_mini", None)
    probe = await start(Audio, Settings(device="robot", robot_url=url))
    assert fix in probe.all(Heartbeat)[-1].detail
