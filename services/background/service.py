"""Runs the jobs that the broker requests. Each ends in one `JobFinished`, or is cancelled."""

import asyncio
import logging
from pkgutil import resolve_name
from typing import Any

from schemas.base import Event
from schemas.jobs import JobCancelled, JobFinished, JobRequested
from services.background.model import PausableModel, job_server
from services.background.turn_priority import TurnPriority
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings
from services.tools.jobs import JobError, Worker
from services.tools.registry import tools

log = logging.getLogger(__name__)

MAX_CACHED_RESULTS = 32
# The share of a job's time that it may use. Timing out before the broker gives a better error.
TIMEOUT_SHARE = 0.95


class Background(Service):
    inputs = (JobRequested, JobCancelled, *TurnPriority.inputs)
    routes = tuple(route for tool in tools().values() for route in tool.routes)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        server = job_server(settings)
        # Jobs compete with replies only on the embedded server.
        self._yields_to_turns = server.socket is not None
        self._model = PausableModel(server, publish)
        self._workers: dict[str, Worker[Any]] = {
            tool.name: resolve_name(tool.worker)(self._model, settings, publish)
            for tool in tools().values()
            if tool.worker
        }
        self._turn_priority = TurnPriority()
        self._resume_at: float | None = None
        self._running: dict[str, asyncio.Task[None]] = {}
        self._finished: dict[str, JobFinished] = {}

    def handle(self, event: Event, now: float) -> None:
        match event:
            case JobRequested(job=job):
                if job.id in self._finished:
                    self.publish(self._finished[job.id])
                elif job.id not in self._running:
                    self._running[job.id] = asyncio.create_task(self._run_and_report(event))
            case JobCancelled():
                if task := self._running.pop(event.job_id, None):
                    task.cancel()
            case _ if self._yields_to_turns:
                self._turn_priority.handle(event, now)
                self.tick(now)

    @property
    def due(self) -> float | None:
        return self._resume_at

    def tick(self, now: float) -> None:
        if now < self._turn_priority.ends_at:
            self._resume_at = self._turn_priority.ends_at
            self._model.pause()
        else:
            self._resume_at = None
            self._model.resume()

    def close(self) -> None:
        for task in self._running.values():
            task.cancel()

    async def _run_and_report(self, request: JobRequested) -> None:
        job = request.job
        try:
            result = await self._run_with_timeout(request)
        except JobError as failure:
            log.warning("%s failed: %s", job.id, failure)
            result = JobFinished(job_id=job.id, text=failure.spoken, error=str(failure))
        except Exception:  # the user must get an answer even after a bug
            log.exception("%s failed", job.id)
            text = f"Sorry, that {job.action.kind} went wrong."
            error = f"{text} `deskmate logs background` says why."
            result = JobFinished(job_id=job.id, text=text, error=error)
        self._running.pop(job.id, None)
        self._finished = dict([*self._finished.items(), (job.id, result)][-MAX_CACHED_RESULTS:])
        self.publish(result)

    async def _run_with_timeout(self, request: JobRequested) -> JobFinished:
        action = request.job.action
        try:
            async with asyncio.timeout(TIMEOUT_SHARE * request.time_left_s):
                return await self._workers[action.kind].do(action, request)
        except TimeoutError:
            raise JobError(
                f"Sorry, that {action.kind} took too long.",
                f"The {action.kind} was not done within {request.time_left_s:.0f} s. "
                "Ask again in a quiet moment, or set background_url to a faster server.",
            ) from None
