"""Calls a main machine with a given key, tries to listen and to speak, and says what it got.

python -m tests.link.caller PAIRING_FILE
"""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

import zmq

from schemas.codec import Envelope, encode
from schemas.system import Notice
from services.link import wire
from services.link.curve import connecting, new_secret_key
from services.storage.pairing import Pairing

WORDS = Notice(text="from the caller")
TRYING_S = 1


async def talk(socket, seconds):
    """The first answer, if there is one."""
    event = encode(Envelope(source="caller", seq=1, time=0, event=WORDS))
    hello = wire.frames_of(wire.Hello(vocabulary=wire.schema_digest()))
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for frames in (hello, [wire.SUBSCRIBE, b""], [wire.EVENT, b"notice.", event]):
                await socket.send_multipart(frames)
            return await socket.recv_multipart()
    return None


async def call(joined, secret_key, seconds=TRYING_S):
    with connecting(joined.host, joined.port, secret_key, joined.their_public_key) as socket:
        return await talk(socket, seconds)


async def call_in_the_clear(joined):
    with zmq.asyncio.Context.instance().socket(zmq.DEALER) as socket:
        socket.linger = 0
        socket.connect(f"tcp://{joined.host}:{joined.port}")
        return await talk(socket, TRYING_S)


if __name__ == "__main__":
    joined = Pairing.model_validate_json(Path(sys.argv[1]).read_bytes()).joined
    print(asyncio.run(call(joined, new_secret_key())))
