import asyncio
import os

import pytest

from schemas.system import Heartbeat
from services.runtime.crash_backoff import back_off
from services.runtime.lifetime import claim


class Bus:
    source = "tts"

    def __init__(self):
        self.published = []
        self.publish = self.published.append


@pytest.fixture
def start_again(settings, monkeypatch):
    """Gives how long this start was held back, and what it said meanwhile."""
    waits = []

    async def sleep(seconds):
        waits.append(max(seconds, 0))

    async def start():
        waits.clear()
        with claim(settings.paths, "tts") as lock, monkeypatch.context() as patch:
            patch.setattr(asyncio, "sleep", sleep)
            await back_off(lock, settings.paths, bus := Bus())
        return sum(waits), bus.published

    return start


async def test_a_crash_loop_slows_down_and_is_explained(settings, start_again):
    (settings.paths.logs / "tts.log").write_text("Traceback\nValueError: no such voice\n")
    starts = [await start_again() for _ in range(8)]
    assert [wait_s for wait_s, _ in starts] == pytest.approx([0, 3, 3, 6, 12, 24, 48, 48], abs=2)
    beat = starts[-1][1][0]
    assert isinstance(beat, Heartbeat) and beat.state == "unavailable"
    assert "7 times in a row" in beat.detail and "no such voice" in beat.detail

    os.utime(settings.paths.run / "tts.lock", (0, 0))  # this run lasted
    assert await start_again() == (0, [])
