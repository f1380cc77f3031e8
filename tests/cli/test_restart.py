import asyncio
from types import SimpleNamespace

from schemas.settings import SettingsChanged
from services.cli.commands import manage, up
from services.cli.health import connect
from services.runtime.bus import Address, hub
from tests.harness import PATIENCE_S


async def test_a_deliberate_restart_is_neither_a_crash_nor_an_edit(settings, monkeypatch):
    shown, pids = [], iter([(1, 1)])
    monkeypatch.setattr(up, "show", shown.append)
    monkeypatch.setattr(up, "HEARTBEAT_S", 0)
    monkeypatch.setattr(manage, "ANNOUNCE_TIMEOUT_S", PATIENCE_S)
    with hub(Address.ipc(settings.paths.run)), connect(settings.paths, "up") as bus:
        console = up._Console(settings, bus)
        await bus.join([SettingsChanged])
        await manage._announce_restart(settings.paths, "asr")
        console._handle((await bus.receive()).event)

    def processes():
        asr, tts = next(pids, (2, 2))
        return {"asr": {"pid": asr}, "tts": {"pid": tts}}

    watching = asyncio.create_task(console.watch(SimpleNamespace(processes=processes)))
    for _ in range(5):
        await asyncio.sleep(0)
    watching.cancel()
    assert [line.text for line in shown] == ["tts stopped. `deskmate logs tts` says why."]
