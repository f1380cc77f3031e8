"""Slow work that goes on beside the talk: searches and charts."""

from typing import Literal

from schemas.base import Event, Text, Value, Work
from schemas.conversation import Source, Turn


class Series(Value):
    name: str
    values: tuple[float, ...]  # one for each label


class Drawing(Value):
    """What a chart shows. The page decides how it looks."""

    id: str  # an edited chart keeps its id
    kind: Literal["bar", "line", "pie", "scatter"]
    title: str
    labels: tuple[str, ...]
    series: tuple[Series, ...]
    unit: str = ""
    sources: tuple[Source, ...] = ()


class Search(Value):
    kind: Literal["search"] = "search"
    query: str


class Chart(Value):
    kind: Literal["chart"] = "chart"
    request: Text  # in the user's words


class Job(Value):
    id: str
    action: Search | Chart


class JobRequested(Work):
    """Do this job. It is sent again, a bounded number of times, if its worker goes away."""

    type: Literal["job_requested"] = "job_requested"
    job: Job
    time_left_s: float
    turns: tuple[Turn, ...]  # the latest, the request included; search results are in `sources`
    last_drawing: Drawing | None = None


class JobCancelled(Event):
    """Stop this job and say nothing of it."""

    type: Literal["job_cancelled"] = "job_cancelled"
    job_id: str


class JobFinished(Event):
    """The result, or the failure, in words to be said when the floor is free."""

    type: Literal["job_finished"] = "job_finished"
    job_id: str
    text: str
    sources: tuple[Source, ...] = ()
    drawing: Drawing | None = None
    error: str | None = None  # cause and cure


class JobsChanged(Event):
    """What runs, and what has been drawn. Sent after each change and on `state_requested`."""

    type: Literal["jobs_changed"] = "jobs_changed"
    running: tuple[Job, ...]
    drawings: tuple[Drawing, ...]


class CancelRequested(Event):
    """The user cancelled a trigger or a job by hand."""

    type: Literal["cancel_requested"] = "cancel_requested"
    id: str
