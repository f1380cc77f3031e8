"""Sound to and from aiortc in frames of 10 ms, with none held back.

Left alone, aiortc keeps four packets back on the way in, and sends 20 ms at a time.
"""

import asyncio
from fractions import Fraction
from typing import Any, Final

import av
import numpy as np
from aiortc import MediaStreamTrack, RTCRtpReceiver
from aiortc.jitterbuffer import JitterBuffer, JitterFrame
from aiortc.rtp import RtpPacket
from aiortc.utils import uint16_gt

from services.audio.frames import FRAMES_PER_S, frames
from services.speech.pcm import Samples, from_pcm

RATE: Final = 48_000  # Hz: Opus's own
FRAME: Final = RATE // FRAMES_PER_S
SHORT_PACKETS: Final = "a=ptime:10\r\n"  # asks the browser for 10 ms packets
_BITS_PER_S = 64_000
_MAX_UNSENT = frames(1)  # packets beyond this are dropped


class NoBuffer(JitterBuffer):
    """Passes each packet on at once and drops late ones.

    No buffer is needed, because each packet is a whole frame and the audio is not played here.
    """

    def __init__(self) -> None:
        self._latest: int | None = None

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[JitterFrame]]:
        late = self._latest is not None and not uint16_gt(packet.sequence_number, self._latest)
        if late or not packet.payload:
            return False, []
        self._latest = packet.sequence_number
        return False, [JitterFrame(packet.payload, packet.timestamp)]


def unbuffer(receiver: RTCRtpReceiver) -> None:
    vars(receiver)["_RTCRtpReceiver__jitter_buffer"] = NoBuffer()  # there is no option for it


def mono_frames(sound: av.AudioFrame) -> Samples:
    """One row for each whole frame of what aiortc decoded, which is always stereo int16."""
    samples = from_pcm(sound.to_ndarray().tobytes())[::2]
    return samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)


class Loudspeaker(MediaStreamTrack):
    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self._packets: asyncio.Queue[av.Packet[Any]] = asyncio.Queue(_MAX_UNSENT)
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.sample_rate, self._codec.bit_rate = RATE, _BITS_PER_S
        self._codec.format, self._codec.layout = "flt", "mono"
        self._codec.options = {
            "application": "lowdelay",
            "frame_duration": "10",
            "compression_level": "3",
        }

    def play(self, samples: Samples, at: int) -> None:
        """`at` is in samples on the page's clock, so a gap in the input recurs in the output."""
        sound = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "flt", "mono")
        sound.sample_rate = RATE
        for packet in self._codec.encode(sound):
            packet.pts, packet.time_base = at, Fraction(1, RATE)
            if not self._packets.full():
                self._packets.put_nowait(packet)

    async def recv(self) -> "av.Packet[Any]":
        return await self._packets.get()
