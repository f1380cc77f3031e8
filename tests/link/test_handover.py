"""What moves with `audio`."""

import asyncio

import pytest

from schemas.listening import ListeningChanged
from schemas.machines import MachinesChanged
from services.link.client import LinkClient
from services.runtime.bus import Address, Bus
from services.runtime.settings import Settings
from services.storage.listening import load_choice, save_choice
from services.storage.segment_numbers import first_segment, follow_steady_time, steady_time
from tests.harness import PATIENCE_S
from tests.link import test_connection
from tests.link.test_connection import beside, main  # noqa: F401


@pytest.fixture(autouse=True)
def audio_is_given(monkeypatch):
    monkeypatch.setattr(test_connection, "SERVICES", ("audio",))


async def test_the_mute_and_the_numbering_move_with_audio(main, settings, tmp_path):  # noqa: F811
    at_main = Settings(home=tmp_path / "main")
    save_choice(at_main, "vad", muted=True)
    follow_steady_time(at_main.paths, steady_time(at_main.paths) + 86_400)  # it was set back a day
    before = first_segment(at_main.paths)
    async with beside(LinkClient(settings.paths, main.joined).run()), asyncio.timeout(PATIENCE_S):
        await main.probe.expect(MachinesChanged, lambda it: it.machines[0].connected)
        assert load_choice(settings)[0].muted
        assert -10 < first_segment(settings.paths) - before < 3600

        with Bus(Address.ipc(settings.paths.run), "audio") as bus:
            await bus.join()
            for muted in (False, True):
                state = ListeningChanged(mode="vad", muted=muted, open=False, wake_phrase="")
                bus.publish(state)
                await main.probe.expect(ListeningChanged, state.__eq__)
                assert load_choice(at_main)[0].muted is muted
