"""Slow work that runs alongside the conversation: searches and charts."""

from typing import Literal

from pydantic import Field, FiniteFloat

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


class Point(Value):
    label: str
    value: FiniteFloat


class ChartEdit(Value):
    """A chat model may fill this in, so it is flat, and each field says what it is for."""

    chart_id: str = Field(default="", description="Empty for the latest chart.")
    kind: Literal["same", "bar", "line", "pie", "scatter"] = "same"
    title: str = ""
    add: tuple[Point, ...] = Field(default=(), description="New rows.")
    add_as_told: tuple[str, ...] = Field(
        default=(), description="Labels of new rows for which the request gives no number."
    )
    change: tuple[Point, ...] = Field(default=(), description="New values for rows that it has.")
    increase: tuple[Point, ...] = Field(default=(), description="Amounts to add to its rows.")
    remove: tuple[str, ...] = Field(default=(), description="Labels of rows to remove.")
    keep: tuple[str, ...] = Field(default=(), description="Labels of the only rows to keep.")
    sort: Literal["same", "descending", "ascending", "by_label"] = "same"
    other: str = Field(default="", description="Any other change, such as colours or axes.")


class Search(Value):
    kind: Literal["search"] = "search"
    query: str


class Chart(Value):
    kind: Literal["chart"] = "chart"
    request: Text  # in the user's words
    edit: ChartEdit | None = None  # if set, the job changes that chart and draws no new one


class Job(Value):
    id: str
    action: Search | Chart


class JobRequested(Work):
    """Run this job. It is sent again, a limited number of times, if its worker restarts."""

    type: Literal["job_requested"] = "job_requested"
    job: Job
    time_left_s: float
    turns: tuple[Turn, ...]  # recent turns, including the request; search results are in `sources`
    last_drawing: Drawing | None = None  # the current state of the chart that the job edits


class JobCancelled(Event):
    """Stop this job without reporting a result."""

    type: Literal["job_cancelled"] = "job_cancelled"
    job_id: str


class JobFinished(Event):
    """A job's result or failure, in words to be announced when nobody is speaking."""

    type: Literal["job_finished"] = "job_finished"
    job_id: str
    text: str
    sources: tuple[Source, ...] = ()
    drawing: Drawing | None = None
    error: str | None = None  # the cause and the fix


class JobsChanged(Event):
    """The running jobs and the charts. Sent after each change and on `state_requested`."""

    type: Literal["jobs_changed"] = "jobs_changed"
    running: tuple[Job, ...]
    drawings: tuple[Drawing, ...]


class CancelRequested(Event):
    """The user cancelled a trigger, an alert or a job by hand."""

    type: Literal["cancel_requested"] = "cancel_requested"
    id: str
