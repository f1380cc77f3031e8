"""Joins the choreographer to the bus and the daemon. Motion starts from the measured pose."""

import asyncio
import random
import time
from contextlib import suppress

from schemas.base import Event
from services.reachy.sdk import robot_url
from services.robot.choreographer import TICK_S, Choreographer
from services.robot.daemon import CONNECTION_ERRORS, Daemon, check_running, connected
from services.robot.expression import Expression
from services.robot.gaze import READING_AGE_S, Gaze
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings


class Robot(Service):
    inputs = (*Expression.inputs, *Gaze.inputs)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        self._url = robot_url(settings)
        check_running(self._url)
        self._expression = Expression()
        self._gaze = Gaze()
        self._choreographer: Choreographer | None = None
        self._tick_at = 0.0

    def handle(self, event: Event, now: float) -> None:
        self._expression.handle(event, now)
        self._gaze.handle(event)

    async def run(self) -> None:
        async with connected(self._url) as daemon:
            await daemon.direction_of_speech()  # the first request is slow, and would delay a tick
            await daemon.switch_motors_on()
            listening = asyncio.create_task(self._listen(daemon))
            try:
                while not listening.done():
                    await self._next_tick(daemon)
                    await self._move(daemon, time.monotonic())
                await listening
            except asyncio.CancelledError:
                with suppress(*CONNECTION_ERRORS):  # or shutdown would turn into a retry
                    await self._park(daemon)
                raise
            finally:
                listening.cancel()

    async def _next_tick(self, daemon: Daemon) -> None:
        """Missed ticks are skipped, so that the motion never speeds up to catch up."""
        self._tick_at = max(self._tick_at + TICK_S, time.monotonic() + TICK_S / 2)
        await daemon.read_until(self._tick_at)

    async def _move(self, daemon: Daemon, now: float) -> None:
        if not (measured := daemon.measured):
            self._choreographer = None
            return
        if not self._choreographer:
            self._choreographer = Choreographer(measured, random.Random())
            self._gaze.face(measured.body_yaw)
        self._gaze.add_head_yaw(measured.yaw)
        if not daemon.is_stalled:
            mood, loudness = self._expression.mood(now), self._expression.loudness(now)
            await daemon.move(self._choreographer.step(mood, self._gaze.yaw, loudness))

    async def _listen(self, daemon: Daemon) -> None:
        while True:
            await asyncio.sleep(READING_AGE_S)
            if self._gaze.wants_readings:
                direction, now = await daemon.direction_of_speech(), time.monotonic()
                if direction is not None and not self._expression.own_voice_is_audible(now):
                    self._gaze.add_reading(direction, now)

    async def _park(self, daemon: Daemon) -> None:
        for pose in self._choreographer.path_to_rest() if self._choreographer else ():
            await self._next_tick(daemon)
            while daemon.is_stalled:
                await self._next_tick(daemon)
            await daemon.move(pose)
