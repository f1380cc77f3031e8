"""Both real ends of the link in one process, over loopback."""

import asyncio
import socket
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from types import SimpleNamespace

import pytest

from schemas.events import EVENTS
from schemas.jobs import Job, JobFinished, JobRequested, Search
from schemas.machines import MachinesChanged
from schemas.replies import AnnouncementRequested
from schemas.system import Heartbeat, Notice
from services.link import lease, wire
from services.link.client import LinkClient
from services.link.curve import listening, new_secret_key, public_key
from services.link.service import Link
from services.runtime.bus import Address, Bus, hub
from services.runtime.clocks import uptime
from services.runtime.service import Service
from services.runtime.settings import Settings
from services.runtime.settings_loader import load_settings
from services.runtime.shell import Shell
from services.storage.pairing import Admitted, Joined, Pairing, write_pairing
from services.storage.uplink import read_uplink
from tests.harness import PATIENCE_S, Probe
from tests.link.caller import WORDS, call, call_in_the_clear

URL = "http://127.0.0.1:1/v1"
SERVICES = ("asr", "background")


class Parrot(Service):
    """Repeats all that it has been told since it was loaded."""

    inputs = (Notice, JobRequested)

    def __init__(self, settings, publish):
        super().__init__(settings, publish)
        self.told = []

    def handle(self, event, now):
        self.told.append(event.text if isinstance(event, Notice) else event.job.id)
        self.publish(JobFinished(job_id="parrot", text=" ".join(self.told)))


class Cable:
    """A TCP relay. While it is held, what is sent waits in it, as in a kernel's buffers."""

    def __init__(self, port):
        self.port = port
        self.flowing = asyncio.Event()
        self.flowing.set()

    async def attend(self, *near):
        with suppress(OSError):
            far = await asyncio.open_connection("127.0.0.1", self.port)
            await asyncio.gather(self._carry(near[0], far[1]), self._carry(far[0], near[1]))
        near[1].close()

    async def _carry(self, reader, writer):
        while data := await reader.read(2**16):
            await self.flowing.wait()
            writer.write(data)
        writer.close()


@asynccontextmanager
async def beside(work):
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
async def main(slow, tmp_path, settings):
    """A main machine with its link. The tests' own home is that of the one that it admits."""
    at_main = Settings(
        home=tmp_path / "main",
        voice="x",
        llm_url=URL,
        llm_api_key="k",
        microphone="m",
        omni_voice="v",
    )
    ours, theirs, port = new_secret_key(), new_secret_key(), free_port()
    common = {"name": "desktop", "services": SERVICES}
    admitted = Admitted(
        **common,
        interface="127.0.0.1",
        port=port,
        our_secret_key=ours,
        their_public_key=public_key(theirs),
    )
    write_pairing(at_main.paths, Pairing(admitted=(admitted,)))
    cable, address = Cable(port), Address.ipc(at_main.paths.run)
    async with AsyncExitStack() as stack:
        relay = await asyncio.start_server(cable.attend, "127.0.0.1", 0)
        stack.callback(relay.close)
        joined = Joined(
            **common,
            settings={},
            host="127.0.0.1",
            port=relay.sockets[0].getsockname()[1],
            our_secret_key=theirs,
            their_public_key=public_key(ours),
        )
        write_pairing(settings.paths, Pairing(joined=joined))
        stack.enter_context(hub(address))
        bus, link_bus = (stack.enter_context(Bus(address, name)) for name in ("probe", "link"))
        await bus.join(EVENTS.values())
        link = await stack.enter_async_context(beside(Shell(Link, at_main, link_bus).run()))
        probe = Probe(bus, link)
        await probe.expect(Heartbeat, lambda beat: beat.machine)
        yield SimpleNamespace(probe=probe, cable=cable, joined=joined)


@pytest.fixture
async def parrot(main, settings):
    async with beside(LinkClient(settings.paths, main.joined).run()):
        with Bus(Address.ipc(settings.paths.run), "background") as bus:
            async with beside(Shell(Parrot, settings, bus, loads_ahead=True).run()):
                await becomes(main.probe, "ready")
                yield


async def becomes(probe, state):
    return await probe.expect(
        Heartbeat, lambda beat: (beat.service, beat.state) == ("background", state)
    )


async def test_events_and_work_cross_and_the_heartbeat_names_the_machine(main, parrot):
    job = Job(id="job", action=Search(query="q"))
    main.probe.send(Notice(text="one"))
    assert (await main.probe.expect(JobFinished)).text == "one"
    main.probe.send(JobRequested(job=job, time_left_s=1, turns=()))
    assert (await main.probe.expect(JobFinished)).text == "one job"
    assert (await becomes(main.probe, "ready")).machine == "desktop"
    (desktop,) = main.probe.all(MachinesChanged)[-1].machines
    assert desktop.connected and desktop.services == SERVICES


async def test_settings_are_handed_on_but_no_key_path_or_device(main, parrot, settings):
    assert load_settings().voice == "x"
    from_the_tests = {"home", "models", "local_chat_ports"}
    assert load_settings().model_fields_set - from_the_tests == {"voice", "llm_url"}
    settings.paths.settings_file.write_text('voice = "own"\nllm_api_key = "not for that URL"')
    assert (load_settings().voice, load_settings().llm_url) == ("own", None)


async def test_after_an_outage_nothing_from_before_or_during_it_is_left(main, parrot, settings):
    probe = main.probe
    probe.send(Notice(text="before"))
    await probe.expect(JobFinished)
    main.cable.flowing.clear()
    probe.send(Notice(text="during"))
    assert "desktop is out of reach" in (await becomes(probe, "unavailable")).detail
    probe.send(Notice(text="while away"))
    async with asyncio.timeout(PATIENCE_S):
        while not (uplink := read_uplink(settings.paths)).fault:  # noqa: ASYNC110
            await asyncio.sleep(lease.PULSE_S / 10)
    assert uplink.lead_s is not None, "the main machine's time must outlast the break"
    main.cable.flowing.set()
    await becomes(probe, "ready")
    probe.send(Notice(text="after"))
    await probe.expect(JobFinished)
    assert [answer.text for answer in probe.all(JobFinished)] == ["before", "after"]
    assert "can't hear you until desktop" in probe.all(AnnouncementRequested)[0].text


async def test_what_was_on_its_way_when_a_machine_fell_asleep_is_dropped(main, parrot, monkeypatch):
    probe = main.probe
    main.cable.flowing.clear()
    probe.send(Notice(text="an hour ago"))
    await asyncio.sleep(lease.PULSE_S)  # for it to get as far as the cable
    monkeypatch.setattr("services.link.client.uptime", lambda: uptime() + 3600)
    main.cable.flowing.set()
    await becomes(probe, "unavailable")
    await becomes(probe, "ready")
    probe.send(Notice(text="now"))
    assert (await probe.expect(JobFinished)).text == "now" and len(probe.all(JobFinished)) == 1


async def test_a_service_that_is_turned_on_at_the_other_machine_is_heard(main, settings):
    settings.paths.settings_file.write_text("audio = false")
    async with beside(LinkClient(settings.paths, main.joined).run()):
        await main.probe.expect(MachinesChanged, lambda it: it.machines[0].services == SERVICES[1:])
        settings.paths.settings_file.write_text("audio = true")
        with Bus(Address.ipc(settings.paths.run), "asr") as bus:
            async with beside(Shell(Parrot, settings, bus).run()):
                await main.probe.expect(Heartbeat, lambda beat: beat.service == "asr" and beat.pid)


async def test_a_wrong_key_or_none_gets_nothing_and_can_send_nothing(main):
    refused = call(main.joined, new_secret_key()), call_in_the_clear(main.joined)
    assert await asyncio.gather(*refused) == [None, None]
    main.probe.send(marker := Notice(text="marker"))
    async with asyncio.timeout(PATIENCE_S):
        while (event := (await main.probe.bus.receive()).event) != marker:
            assert event != WORDS

    assert await call(main.joined, main.joined.our_secret_key, PATIENCE_S)
    assert await main.probe.expect(Notice) == WORDS


async def test_an_empty_list_admits_nobody():
    key, port = new_secret_key(), free_port()
    caller = SimpleNamespace(host="127.0.0.1", port=port, their_public_key=public_key(key))
    with listening("127.0.0.1", port, key, []) as listener:
        assert await call(caller, new_secret_key()) is None
        assert not await listener.poll(0)


async def test_another_version_is_refused_and_both_sides_say_why(main, settings, monkeypatch):
    hello = wire.Hello
    monkeypatch.setattr(
        "services.link.client.wire",
        SimpleNamespace(**vars(wire) | {"Hello": lambda vocabulary: hello(vocabulary="other")}),
    )
    async with beside(LinkClient(settings.paths, main.joined).run()), asyncio.timeout(PATIENCE_S):
        await main.probe.expect(Heartbeat, lambda beat: beat.detail == wire.OTHER_VERSION)
        while getattr(read_uplink(settings.paths), "fault", "") != wire.OTHER_VERSION:  # noqa: ASYNC110
            await asyncio.sleep(lease.PULSE_S / 10)
