"""The table of background jobs. Each ends in one announced result or failure. Free of I/O.

Jobs run one at a time, in order, because a chart may need the search that was requested before it.
"""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from pydantic import AwareDatetime

from schemas.base import Value
from schemas.conversation import Turn
from schemas.jobs import Chart, Drawing, Job, JobCancelled, JobFinished, JobRequested, JobsChanged
from schemas.replies import AnnouncementRequested
from schemas.system import Notice
from services.runtime.service import Publish

MAX_ATTEMPTS = 3
MAX_DRAWINGS = 20
DEADLINE_S = 180  # generous, because on the embedded model a job waits for the conversation
RESULT_FRESH_S = 3600.0


class QueuedJob(Value):
    job: Job
    deadline: AwareDatetime | None = None  # set when the job is first dispatched
    attempts: int = 0


class Drawings:
    """The charts on the page, the one drawn or edited last at the end."""

    def __init__(self, rows: Iterable[Drawing], changed: Callable[[], None]) -> None:
        self.rows = tuple(rows)
        self._changed = changed

    def save(self, drawing: Drawing) -> None:
        self.rows = (*(row for row in self.rows if row.id != drawing.id), drawing)[-MAX_DRAWINGS:]
        self._changed()

    def delete(self, drawing_id: str) -> None:
        self.rows = tuple(row for row in self.rows if row.id != drawing_id)
        self._changed()


class Jobs:
    def __init__(
        self,
        queue: Iterable[QueuedJob],
        drawings: Iterable[Drawing],
        context: Callable[[datetime], tuple[Turn, ...]],
        emit: Publish,
    ) -> None:
        self.queue = list(queue)
        self.drawings = Drawings(drawings, self.publish)
        self._context = context
        self._emit = emit

    @property
    def due(self) -> datetime | None:
        return self.queue[0].deadline if self.queue else None

    @property
    def rows(self) -> tuple[Job, ...]:
        return tuple(entry.job for entry in self.queue)

    def save(self, job: Job) -> None:
        if job not in self.rows:
            self.queue.append(QueuedJob(job=job))
            self.publish()

    def delete(self, job_id: str) -> None:
        if self._remove(job_id):
            self._emit(JobCancelled(job_id=job_id))
            self.publish()

    def finish(self, result: JobFinished) -> None:
        if not self._remove(result.job_id):
            return
        if drawing := result.drawing:
            self.drawings.save(drawing)
        if result.error:
            self._emit(Notice(text=result.error))
        announcement = AnnouncementRequested(
            text=result.text,
            sources=result.sources,
            fresh_for_s=RESULT_FRESH_S,
            notice=not result.sources,
        )
        self._emit(announcement)
        self.publish()

    def tick(self, now: datetime) -> None:
        if self.queue and self.queue[0].deadline is None:
            self._dispatch(now)
        elif (due := self.due) and due <= now:
            self._give_up("it took too long")

    def postpone(self, by: timedelta) -> None:
        if due := self.due:
            self.queue[0] = self.queue[0].model_copy(update={"deadline": due + by})

    def worker_joined(self, now: datetime) -> None:
        """Send the current job again, as a new worker does not know it. An old one ignores it."""
        if self.queue and self.queue[0].attempts >= MAX_ATTEMPTS:
            self._give_up("the background service kept stopping")
        elif self.queue:
            self._dispatch(now)

    def publish(self) -> None:
        self._emit(JobsChanged(running=self.rows, drawings=self.drawings.rows))

    def _dispatch(self, now: datetime) -> None:
        first = self.queue[0]
        deadline = first.deadline or now + timedelta(seconds=DEADLINE_S)
        self.queue[0] = QueuedJob(job=first.job, deadline=deadline, attempts=first.attempts + 1)
        self._emit(
            JobRequested(
                job=first.job,
                time_left_s=(deadline - now).total_seconds(),
                turns=self._context(now),
                last_drawing=self._edited_by(first.job),
            )
        )

    def _edited_by(self, job: Job) -> Drawing | None:
        edit = job.action.edit if isinstance(job.action, Chart) else None
        return next((row for row in self.drawings.rows if edit and row.id == edit.chart_id), None)

    def _give_up(self, reason: str) -> None:
        job = self.queue[0].job
        text = f"Sorry, I gave up on that {job.action.kind}: {reason}."
        self._emit(JobCancelled(job_id=job.id))
        error = f"{text} `deskmate logs background` should say why."
        self.finish(JobFinished(job_id=job.id, text=text, error=error))

    def _remove(self, job_id: str) -> bool:
        before = len(self.queue)
        self.queue = [entry for entry in self.queue if entry.job.id != job_id]
        return len(self.queue) < before
