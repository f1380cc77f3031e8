"""The stand-in gateway must be as strict as the real one, or the other tests prove little."""

import json

import numpy as np
import pytest
from websockets.asyncio.client import connect

from services.omni.protocol import input_append, session_init
from tests.omni.gateway import Gateway

INIT = session_init("You are a helpful assistant.", None)
SECOND = np.zeros(16_000, np.float32)


@pytest.mark.parametrize(
    "frames",
    [
        [INIT, INIT],
        [INIT, '{"type": "response.cancel"}'],
        [INIT, '{"type": "input.append", "input": {}}'],
        [INIT, input_append(1, SECOND[1:], None, False)],
        [INIT, input_append(1, SECOND, b"\xff\xd8", False)],
        [input_append(1, SECOND, None, False)],
        ['{"type": "session.init"}'],
        [session_init("You are Deskmate.", None)],
        [INIT.encode()],
    ],
)
@pytest.mark.usefixtures("slow")
async def test_the_gateway_of_these_tests_rejects_what_the_real_one_does(frames):
    async with (
        Gateway().running() as plain,
        connect(f"{plain.url}?mode=audio", proxy=None) as socket,
    ):
        for frame, cue in zip(frames, ["session.queue_done", "session.created"], strict=False):
            while json.loads(await socket.recv())["type"] != cue:
                pass
            await socket.send(frame)
        assert json.loads(await socket.recv())["reason"] == "backend_error"
        assert plain.violations.pop()
