"""The service alone, with offers that no browser follows up."""

import re

import pytest
from aiortc.rtp import RtpPacket

from schemas.call import CallChanged, CallEnded, CallOffered
from schemas.system import Heartbeat, Notice
from services.audio.opus import NoBuffer
from services.audio.service import Audio
from services.runtime import answerer

OFFER = f"""v=0
o=- 1 1 IN IP4 127.0.0.1
s=-
t=0 0
m=audio 9 UDP/TLS/RTP/SAVPF 111
c=IN IP4 0.0.0.0
a=ice-ufrag:abcd
a=ice-pwd:abcdefghijklmnopqrstuvwx
a=fingerprint:sha-256 {":".join(["AB"] * 32)}
a=setup:actpass
a=mid:0
a=sendrecv
a=rtcp-mux
a=rtpmap:111 opus/48000/2
"""


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"device": "browser"})


def offer(call_id="tab.1", sdp=OFFER, **fields):
    return CallOffered(medium="audio", call_id=call_id, sdp=sdp, **fields)


async def line_goes_to(probe, call_id):
    return await probe.expect(CallChanged, lambda line: line.call_id == call_id)


async def test_a_page_cannot_ask_its_way_off_loopback(start, settings):
    probe = await start(Audio, settings.model_copy(update={"stun_url": "stun:127.0.0.1:9"}))
    assert "press Talk" in probe.all(Heartbeat)[-1].detail
    probe.send(offer(over_network=True))
    answer = (await line_goes_to(probe, "tab.1")).sdp
    assert re.findall(r"a=candidate:.* (\S+) \d+ typ (\w+)", answer) == [("127.0.0.1", "host")]


@pytest.mark.parametrize(
    "sdp",
    [
        "",
        "m=audio",
        OFFER.replace("opus", "unknown"),
        OFFER.replace("sendrecv", "recvonly"),
        OFFER + OFFER[OFFER.index("m=") :],
    ],
    ids=["empty", "cut short", "no opus", "no microphone", "two streams"],
)
async def test_a_bad_offer_is_refused_and_the_call_goes_on(start, settings, sdp):
    probe = await start(Audio, settings)
    probe.send(offer())
    await line_goes_to(probe, "tab.1")
    probe.send(offer("other.1", sdp))
    assert "call failed" in (await probe.expect(Notice)).text
    assert probe.all(CallChanged)[-1].call_id == "tab.1"


async def test_only_the_holder_can_hang_up(start, settings):
    probe = await start(Audio, settings)
    for call_id in ("first.1", "second.1"):
        probe.send(offer(call_id))
        await line_goes_to(probe, call_id)
    probe.send(CallEnded(medium="audio", call_id="first.1"), offer(sdp=""))
    await probe.expect(Notice)
    assert probe.all(CallChanged)[-1].call_id == "second.1"
    probe.send(CallEnded(medium="audio", call_id="second.1"))
    await line_goes_to(probe, None)


async def test_a_call_that_stays_silent_frees_the_line(start, settings, monkeypatch):
    monkeypatch.setattr(answerer, "GRACE_S", 0.1)
    probe = await start(Audio, settings)
    probe.send(offer())
    await line_goes_to(probe, "tab.1")
    await line_goes_to(probe, None)


def test_a_lost_packet_holds_nothing_up_and_a_late_one_is_dropped():
    buffer = NoBuffer()
    packets = [RtpPacket(sequence_number=n, timestamp=n, payload=b"x") for n in (65534, 1, 0, 1, 2)]
    assert [[it.timestamp for it in buffer.add(packet)[1]] for packet in packets] == [
        *([65534], [1], [], [], [2])
    ]
