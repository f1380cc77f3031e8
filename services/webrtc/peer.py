"""Answers one WebRTC offer, on one address of this machine and no other.

Without `stun_url`, nothing is sent until the browser's own checks arrive and show where it is. So
its candidates are not needed, no mDNS name is looked up, and an offer cannot aim packets anywhere.
"""

import logging
import re
from functools import partial

from aiortc import (
    RTCConfiguration,
    RTCIceServer,
    RTCPeerConnection,
    RTCRtpReceiver,
    RTCRtpTransceiver,
    RTCSessionDescription,
)

from schemas.call import CallOffered
from services.runtime.settings import Settings
from services.storage.page_key import LOOPBACK

_CODECS = {"audio": ("audio/opus",), "video": ("video/VP8", "video/rtx")}  # every browser has them

for _library in ("aiortc", "aioice"):  # at debug level they would log every packet
    logging.getLogger(_library).setLevel(logging.WARNING)


class Peer:
    def __init__(self, offer: CallOffered, settings: Settings) -> None:
        self._offer = offer
        self._address = (offer.over_network and settings.page_address) or LOOPBACK
        self._stun_url = settings.stun_url if self._address != LOOPBACK else None
        # Given no list at all, aiortc would ask a server of Google's.
        servers = [RTCIceServer(self._stun_url)] if self._stun_url else []
        self._connection = RTCPeerConnection(RTCConfiguration(servers))

    async def accept(self) -> RTCRtpTransceiver:
        """Reads the offer. Set any outgoing track on the result before calling `answer`."""
        medium = self._offer.medium
        if re.findall(r"^m=(\w*)", self._offer.sdp, re.MULTILINE) != [medium]:
            raise ValueError(f"it must offer {medium} and nothing else")
        transceiver = self._connection.addTransceiver(medium, "recvonly")
        known = RTCRtpReceiver.getCapabilities(medium)
        assert known
        transceiver.setCodecPreferences([c for c in known.codecs if c.mimeType in _CODECS[medium]])
        lines = filter(self._is_wanted, self._offer.sdp.splitlines())
        await self._connection.setRemoteDescription(
            RTCSessionDescription("\r\n".join(lines), "offer")
        )
        if not transceiver.receiver.track:
            raise ValueError(f"it must send {_CODECS[medium][0]}")
        return transceiver

    async def answer(self) -> str:
        # aioice has no option for this: it binds every address but the loopback one.
        ice = self._connection.getTransceivers()[0].receiver.transport.transport._connection
        gather = partial(ice.get_component_candidates, addresses=[self._address])
        ice.get_component_candidates = lambda component, **_: gather(component)  # type: ignore[method-assign]
        await self._connection.setLocalDescription(await self._connection.createAnswer())
        if not ice.local_candidates:
            raise OSError(f"{self._address} is not an address of this machine")
        return self._connection.localDescription.sdp

    async def close(self) -> None:
        await self._connection.close()

    def _is_wanted(self, line: str) -> bool:
        """Filters the offer's SDP.

        Candidates are kept only for a browser behind another router, which must be contacted first
        to open a path through NAT.
        """
        if line.startswith("a=candidate"):
            return self._stun_url is not None and " typ srflx" in line
        return not line.startswith("a=end-of-candidates")
