"""What the slow tools share. A handler starts a job, and `background` has a `Worker` do it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from schemas.jobs import Chart, Job, JobFinished, JobRequested, Search
from services.runtime.service import Publish
from services.runtime.settings import Settings
from services.tools.state import State
from services.tools.tool import Refused

if TYPE_CHECKING:  # the client brings in httpx, which the broker has no use for
    from services.chat.messages import Message

MAX_JOBS = 8

Action = TypeVar("Action", Search, Chart)


def new_job(action: Search | Chart, state: State) -> Job:
    """A new job for the action. Raises `Refused` if too many jobs are running."""
    if len(state.jobs) >= MAX_JOBS:
        raise Refused(f"I'm already working on {MAX_JOBS} things. Ask me again in a moment.")
    return Job(id=state.new_id, action=action)


class JobModel(Protocol):
    async def ask(
        self,
        messages: Sequence["Message"],
        max_tokens: int,
        schema: Mapping[str, Any] | None = None,
    ) -> str:
        """Raises `ChatError` if there is no whole answer."""


class JobError(Exception):
    """A job has failed. `spoken` is said aloud, and the message gives the cause and the fix."""

    def __init__(self, spoken: str, cause_and_fix: str) -> None:
        super().__init__(cause_and_fix)
        self.spoken = spoken


class Worker(ABC, Generic[Action]):
    """The slow half of a tool. It does the jobs whose `kind` is the tool's name."""

    def __init__(self, model: JobModel, settings: Settings, publish: Publish) -> None:
        self.model = model

    @abstractmethod
    async def do(self, action: Action, request: JobRequested) -> JobFinished: ...
