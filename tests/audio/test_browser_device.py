"""The audio service alone, given WebRTC offers after which no browser connects."""

import asyncio
import re
import sys

import pytest
from aioice import stun
from aiortc.rtp import RtpPacket

from schemas.call import CallChanged, CallEnded, CallOffered
from schemas.system import Heartbeat, Notice
from services.audio.devices.opus import NoBuffer
from services.audio.service import Audio
from services.webrtc import answerer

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


class StunServer(asyncio.DatagramProtocol):
    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, data, sender):
        asked = stun.parse_message(data)
        reply = stun.Message(asked.message_method, stun.Class.RESPONSE, asked.transaction_id)
        reply.attributes["XOR-MAPPED-ADDRESS"] = ("127.0.0.3", 4000)
        self.transport.sendto(bytes(reply), sender)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux answers at 127.0.0.2")
@pytest.mark.parametrize(
    ("page_address", "over_network", "offered"),
    [
        (None, True, ["127.0.0.1"]),
        ("127.0.0.2", False, ["127.0.0.1"]),
        ("127.0.0.2", True, ["127.0.0.2", "127.0.0.3"]),
    ],
)
async def test_only_a_call_by_the_page_address_leaves_loopback_or_asks_stun(
    start, settings, page_address, over_network, offered
):
    loop = asyncio.get_running_loop()
    server, _ = await loop.create_datagram_endpoint(StunServer, ("127.0.0.1", 0))
    stun_url = f"stun:127.0.0.1:{server.get_extra_info('sockname')[1]}"
    changes = {"stun_url": stun_url, "page_address": page_address}
    probe = await start(Audio, settings.model_copy(update=changes))
    probe.send(offer(over_network=over_network))
    answer = (await line_goes_to(probe, "tab.1")).sdp
    server.close()
    assert re.findall(r"a=candidate:.* (\S+) \d+ typ", answer) == offered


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
    assert (await line_goes_to(probe, "tab.1")).refused == "other.1"


async def test_only_the_holder_can_hang_up(start, settings):
    probe = await start(Audio, settings)
    for call_id in ("first.1", "second.1"):
        probe.send(offer(call_id))
        await line_goes_to(probe, call_id)
    probe.send(CallEnded(medium="audio", call_id="first.1"), offer(sdp=""))
    assert (await probe.expect(CallChanged, lambda line: line.refused)).call_id == "second.1"
    probe.send(CallEnded(medium="audio", call_id="second.1"))
    await line_goes_to(probe, None)


async def test_a_call_that_stays_silent_frees_the_connection(start, settings, monkeypatch):
    monkeypatch.setattr(answerer, "GRACE_S", 0.1)
    probe = await start(Audio, settings)
    assert "press Talk" in probe.all(Heartbeat)[-1].detail
    probe.send(offer())
    await line_goes_to(probe, "tab.1")
    await line_goes_to(probe, None)


def test_a_lost_packet_holds_nothing_up_and_a_late_one_is_dropped():
    buffer = NoBuffer()
    packets = [RtpPacket(sequence_number=n, timestamp=n, payload=b"x") for n in (65534, 1, 0, 1, 2)]
    assert [[it.timestamp for it in buffer.add(packet)[1]] for packet in packets] == [
        *([65534], [1], [], [], [2])
    ]
