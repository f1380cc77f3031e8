"""Run in the SDK's own environment: `python -m tests.robot.with_sdk sound|pictures` prints JSON."""

import asyncio
import json
import sys
import threading
from contextlib import suppress

import numpy as np

from services.audio.devices.robot import RobotDevice
from services.audio.frames import FRAME, frames
from services.runtime.settings import Settings
from services.vision.cameras.robot import RobotCamera

BEEP = frames(0.3)
BEEPS = 4
TONE = (0.3 * np.sin(np.arange(FRAME) * np.pi / 8)).astype(np.float32)


async def sound():
    """Beeps into a loudspeaker that is wired to the microphone. Gives the frames of each."""
    plan = ([False] * frames(0.5) + [True] * BEEP) * BEEPS + [False] * frames(0.5)
    heard, over = [], threading.Event()

    def step(microphone):
        assert microphone.shape == (FRAME,) and microphone.dtype == np.float32
        heard.append(bool(microphone.std() > 0.03))
        if len(heard) >= len(plan):
            over.set()
        return TONE * (not over.is_set() and plan[len(heard) - 1])

    device = RobotDevice(Settings())
    running = asyncio.create_task(device.run(step))
    while not over.is_set():
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(running), 0.1)
    running.cancel()
    device.close()
    return {"played": _runs(plan), "heard": _runs(heard)}


def _runs(flags):
    return np.flatnonzero(np.diff([False, *flags, False])).reshape(-1, 2).tolist()


async def pictures():
    """A red test card stands in for the socket on which a daemon with a camera serves it."""
    from reachy_mini.media.camera_gstreamer import Gst, GStreamerCamera

    def test_card(camera):
        card = Gst.parse_launch("videotestsrc pattern=red is-live=true")
        camera.pipeline.add(card)
        slowly = Gst.Caps.from_string("video/x-raw,framerate=10/1")
        card.link_filtered(camera._appsink_video, slowly)

    GStreamerCamera._build_ipc_source = test_card
    camera, seen = RobotCamera(Settings()), asyncio.Queue()
    loop = asyncio.get_running_loop()
    camera.start(lambda: loop.call_soon_threadsafe(seen.put_nowait, None))
    for _ in range(2):
        await seen.get()
        image = camera.newest().image
    camera.close()
    return {"shape": image.shape, "pixel": image[0, 0].tolist()}


if __name__ == "__main__":
    print(json.dumps(asyncio.run({"sound": sound, "pictures": pictures}[sys.argv[1]]())))
