import asyncio
import stat

import pytest
import zmq

from schemas.codec import MAX_MESSAGE_BYTES, Envelope, encode
from schemas.jobs import Job, JobRequested, Search
from schemas.system import Heartbeat, Notice
from services.runtime.bus import MAX_SEQUENCES, Address, Bus, hub
from services.runtime.paths import Paths
from services.runtime.service import Service, Unavailable


@pytest.fixture(params=["inproc", "ipc"])
def address(request, settings):
    address = Address.ipc(settings.paths.run) if request.param == "ipc" else Address.inproc()
    with hub(address):
        yield address


async def received(bus):
    return (await asyncio.wait_for(bus.receive(), 30)).event


async def test_the_first_event_after_joining_arrives(address):
    for attempt in range(20):
        with Bus(address, "a") as speaker, Bus(address, "b") as listener:
            await asyncio.gather(speaker.join(), listener.join([Notice]))
            speaker.publish(Notice(text=str(attempt)))
            assert await received(listener) == Notice(text=str(attempt))


async def test_bad_messages_and_gaps_are_counted_and_never_fatal(address):
    def notice(seq):
        return encode(Envelope(source="raw", seq=seq, time=0, event=Notice(text=str(seq))))

    with Bus(address, "b") as listener, zmq.Context.instance().socket(zmq.XPUB) as raw:
        await listener.join([Notice])
        raw.connect(address.inbound)
        raw.recv()  # the hub's subscription
        for message in (notice(1), b"\xc1", notice(2).replace(b"notice", b"nonsuc"), notice(5)):
            raw.send_multipart([b"notice.", message])
        assert [(await received(listener)).text for _ in range(2)] == ["1", "5"]
    assert (listener.bad_messages, listener.lost_messages) == (2, 3)


async def test_of_many_senders_only_the_least_recently_seen_are_forgotten(address):
    passers_by = [(f"say-{pid}", 1) for pid in range(MAX_SEQUENCES)]
    sent = [("gone", 1), ("lasting", 1), *passers_by[:9], ("lasting", 2), *passers_by[9:]]
    with Bus(address, "b") as listener, zmq.Context.instance().socket(zmq.XPUB) as raw:
        await listener.join([Notice])
        raw.connect(address.inbound)
        raw.recv()  # the hub's subscription
        for source, seq in [*sent, ("lasting", 4), ("gone", 100)]:
            envelope = Envelope(source=source, seq=seq, time=0, event=Notice(text=""))
            raw.send_multipart([b"notice.", encode(envelope)])
            await received(listener)
    assert listener.lost_messages == 1


async def test_an_event_that_is_too_big_is_refused_and_costs_no_other(address):
    with Bus(address, "a") as speaker, Bus(address, "b") as listener:
        await asyncio.gather(speaker.join(), listener.join([Notice]))
        speaker.publish(Notice(text="a" * MAX_MESSAGE_BYTES))
        speaker.publish(Notice(text="next"))
        assert await received(listener) == Notice(text="next")
    assert speaker.bad_messages == 1


async def test_work_waits_for_a_worker(address):
    work = JobRequested(job=Job(id="1", action=Search(query="q")), time_left_s=1, turns=())
    with Bus(address, "broker") as broker, Bus(address, "worker") as worker:
        broker.publish(work)
        await worker.join()
        worker.take_work()
        assert await received(worker) == work


@pytest.mark.parametrize("home", ["short", "long" * 40])
def test_the_sockets_are_in_a_private_folder_of_a_usable_length(tmp_path, home):
    run = Paths(tmp_path / home).run
    assert stat.S_IMODE(run.stat().st_mode) == 0o700
    assert len(bytes(run / "work-out")) <= 103


async def test_an_unavailable_service_says_why_and_is_tried_again(settings, start, tmp_path):
    class Fussy(Service):
        def __init__(self, settings, publish):
            super().__init__(settings, publish)
            if not (tmp_path / "plugged").exists():
                raise Unavailable("Plug it in.")

    probe = await start(Fussy, settings)
    assert probe.all(Heartbeat)[-1].detail == "Plug it in."
    (tmp_path / "plugged").touch()
    await probe.expect(Heartbeat, lambda beat: beat.state == "ready")
