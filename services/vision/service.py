"""The vision service. It analyses the newest frame whenever speech can spare the processor."""

import asyncio
import logging
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from models.store import ModelError
from schemas.base import Event
from schemas.preview import PreviewFrame, PreviewRequested, SnapshotRequested
from schemas.system import Notice, StateRequested
from schemas.turn_state import TurnStateChanged
from schemas.vision import PostureResetRequested, Sighting
from services.runtime.service import Publish, Service, Unavailable
from services.runtime.settings import Settings
from services.vision.cameras.selection import CAMERA_INPUTS, open_camera
from services.vision.opencv import load_opencv
from services.vision.scene import Scene
from services.vision.throttle import InferenceThrottle
from services.vision.weights import pose_model

if TYPE_CHECKING:
    from services.vision.cameras.video_file import Frame

log = logging.getLogger(__name__)

STALE_S = 1.5  # an older frame is dropped, because the scene may have changed since
_FRAME_TIMEOUT_S = 10.0


def lower_priority() -> None:
    """On Linux this lowers only the calling thread, so heartbeats stay on time."""
    if sys.platform == "linux":
        with suppress(OSError):  # some sandboxes have only the default policy
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    os.nice(19)


class Vision(Service):
    inputs = (
        PostureResetRequested,
        PreviewRequested,
        SnapshotRequested,
        *CAMERA_INPUTS,
        TurnStateChanged,
    )

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        load_opencv()
        from services.vision.detector import Detector
        from services.vision.motion_gate import MotionGate
        from services.vision.window import Window

        self._camera = open_camera(settings, publish)
        try:
            self._motion_gate = MotionGate(Detector(pose_model(settings)))
        except Unavailable as failure:
            self._camera.close()
            # A ModelError is seldom retried, which matters as each try flashes the camera's light.
            raise ModelError(f"{failure} Then run `deskmate restart vision`.") from failure
        self._worker = ThreadPoolExecutor(1, "vision", initializer=lower_priority)
        self._window = Window() if settings.cam_debug else None
        self._preview_wanted = self._snapshot_wanted = False
        self._scene = Scene()
        self._throttle = InferenceThrottle()
        self._fresh_frame = asyncio.Event()

    @property
    def unavailable_reason(self) -> str:
        return self._camera.unavailable_reason

    def handle(self, event: Event, now: float) -> None:
        if isinstance(event, CAMERA_INPUTS):
            self._camera.handle(event)
        match event:
            case StateRequested() if self.unavailable_reason:
                self._scene = Scene()  # the next view may be of another room
            case StateRequested():
                self._publish_sightings(self._scene.state())
            case PostureResetRequested(undo=True):
                self._scene.posture.undo_reset()
            case PostureResetRequested():
                self._scene.reset_posture()
            case PreviewRequested():
                self._preview_wanted = True
            case SnapshotRequested():
                self._snapshot_wanted = True
            case TurnStateChanged():
                self._throttle.handle(event, now)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        self._camera.start(lambda: loop.call_soon_threadsafe(self._fresh_frame.set))
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._run_window())
                tasks.create_task(self._camera.run())
                await self._analyse_frames()
        except* Unavailable as failures:
            raise failures.exceptions[0] from None

    def close(self) -> None:
        self._camera.close()
        self._worker.shutdown(wait=False)

    async def _analyse_frames(self) -> None:
        seen_s = -1.0
        while True:
            frame = await self._frame_after(seen_s)
            seen_s = frame.at_s
            if self._throttle.try_acquire(time.monotonic()):
                await self._analyse(frame)

    async def _frame_after(self, seen_s: float) -> "Frame":
        while (frame := self._camera.newest()) is None or frame.at_s <= seen_s:
            self._fresh_frame.clear()
            try:
                async with asyncio.timeout(_FRAME_TIMEOUT_S):
                    await self._fresh_frame.wait()
            except TimeoutError:
                if not self.unavailable_reason:
                    raise Unavailable("The camera has stopped. Unplug it and plug it in.") from None
        return frame

    async def _analyse(self, frame: "Frame") -> None:
        from services.vision.overlay import as_jpeg, draw, snapshot

        loop = asyncio.get_running_loop()
        bodies = await loop.run_in_executor(self._worker, self._motion_gate, frame)
        if (age_s := self._age_s(frame.at_s)) > STALE_S:
            log.debug("dropped a frame that was %.1f s old", age_s)
            return
        could_count = bool(self._scene.state())
        sightings = self._scene.observe(bodies, frame.at_s)
        # An empty room causes no sighting, but other services wait for the first count.
        self._publish_sightings(sightings or ([] if could_count else self._scene.state()))
        if self._window:
            self._window.show(draw(frame.image, self._scene))
        if self._preview_wanted:
            self._preview_wanted = False
            self.publish(PreviewFrame(jpeg=as_jpeg(draw(frame.image, self._scene))))
        if self._snapshot_wanted:
            self._snapshot_wanted = False
            self.publish(snapshot(frame.image))

    async def _run_window(self) -> None:
        if self._window and not await self._window.run():
            fix = "It needs a desktop display; on Linux, set DISPLAY. Vision runs on without it."
            self.publish(Notice(text=f"The camera window cannot be shown. {fix}"))
        self._window = None

    def _publish_sightings(self, sightings: list[Sighting]) -> None:
        for sighting in sightings:
            self.publish(sighting.model_copy(update={"age_s": self._age_s(sighting.at_s)}))

    def _age_s(self, at_s: float) -> float:
        return time.monotonic() - self._camera.started - at_s
