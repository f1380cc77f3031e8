"""Does each job that the broker asks for. Every job ends in one `JobFinished`, or is cancelled."""

import asyncio
import logging
from pkgutil import resolve_name
from typing import Any

from schemas.base import Event
from schemas.jobs import JobCancelled, JobFinished, JobRequested
from services.background.live_turn import LiveTurn
from services.background.model import Model, job_server
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings
from services.tools.jobs import Failure, Worker
from services.tools.registry import tools

log = logging.getLogger(__name__)

REMEMBERED_JOBS = 32
SHARE_OF_TIME = 0.95  # so that the failure told is ours, which knows more than the broker's


class Background(Service):
    inputs = (JobRequested, JobCancelled, *LiveTurn.inputs)
    routes = tuple(route for tool in tools().values() for route in tool.routes)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        server = job_server(settings)
        self._gives_way = server.socket is not None
        self._model = Model(server, publish)
        self._workers: dict[str, Worker[Any]] = {
            tool.name: resolve_name(tool.worker)(self._model, settings, publish)
            for tool in tools().values()
            if tool.worker
        }
        self._turn = LiveTurn()
        self._resume_at: float | None = None
        self._running: dict[str, asyncio.Task[None]] = {}
        self._finished: dict[str, JobFinished] = {}

    def handle(self, event: Event, now: float) -> None:
        match event:
            case JobRequested(job=job):
                if job.id in self._finished:
                    self.publish(self._finished[job.id])
                elif job.id not in self._running:
                    self._running[job.id] = asyncio.create_task(self._see_through(event))
            case JobCancelled():
                if task := self._running.pop(event.job_id, None):
                    task.cancel()
            case _ if self._gives_way:
                self._turn.handle(event, now)
                self.tick(now)

    @property
    def due(self) -> float | None:
        return self._resume_at

    def tick(self, now: float) -> None:
        if now < self._turn.over_at:
            self._resume_at = self._turn.over_at
            self._model.pause()
        else:
            self._resume_at = None
            self._model.resume()

    def close(self) -> None:
        for task in self._running.values():
            task.cancel()

    async def _see_through(self, request: JobRequested) -> None:
        job = request.job
        try:
            result = await self._do(request)
        except Failure as failure:
            log.warning("%s failed: %s", job.id, failure)
            result = JobFinished(job_id=job.id, text=failure.spoken, error=str(failure))
        except Exception:  # the user is owed an answer even so
            log.exception("%s failed", job.id)
            text = f"Sorry, that {job.action.kind} went wrong."
            error = f"{text} `deskmate logs background` says why."
            result = JobFinished(job_id=job.id, text=text, error=error)
        self._running.pop(job.id, None)
        self._finished = dict([*self._finished.items(), (job.id, result)][-REMEMBERED_JOBS:])
        self.publish(result)

    async def _do(self, request: JobRequested) -> JobFinished:
        action = request.job.action
        try:
            async with asyncio.timeout(SHARE_OF_TIME * request.time_left_s):
                return await self._workers[action.kind].do(action, request)
        except TimeoutError:
            raise Failure(
                f"Sorry, that {action.kind} took too long.",
                f"The {action.kind} was not done within {request.time_left_s:.0f} s. "
                "Ask again in a quiet moment, or set background_url to a faster server.",
            ) from None
