"""The broker's shell: it gives the `Desk` its clocks, and writes down what the desk decides."""

import logging
import time
from datetime import datetime

import psutil

from schemas import hearing, jobs, replies, vision
from schemas.base import Event
from schemas.conversation import Turn, TurnRecorded
from schemas.system import Heartbeat, Notice, StateRequested
from schemas.triggers import TriggersChanged
from schemas.usage import UsageReported
from services.broker.desk import HEARING, Desk
from services.broker.memory import Talk, keep, recall
from services.runtime.conversation_file import append_turn, read_turns
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings

log = logging.getLogger(__name__)


class Broker(Service):
    inputs = (
        *HEARING,
        hearing.UserTyped,
        replies.ReplyText,
        replies.ActionUnderstood,
        replies.ReplyFinished,
        replies.SpeechAudio,
        replies.PlaybackProgress,
        replies.ReplyHeard,
        replies.AnnouncementRequested,
        vision.PersonCountChanged,
        vision.PoseStateChanged,
        vision.HandRaised,
        vision.RepetitionCompleted,
        jobs.JobFinished,
        jobs.CancelRequested,
        UsageReported,
        Heartbeat,
        StateRequested,
    )

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        talk_id = _conversation_id()
        self._memory_file = settings.paths.state / "broker.json"
        self._conversation_file = settings.paths.conversations / f"{talk_id}.jsonl"
        self._kept, self._complaint = recall(self._memory_file)
        self._unwritten: list[Turn] = []
        self._cannot_write = False
        talk = self._kept.talk
        if talk is None or talk.id != talk_id:
            talk = Talk(id=talk_id, began=datetime.now().astimezone())
        turns = read_turns(self._conversation_file) if self._conversation_file.exists() else ()
        self._desk = Desk(
            settings, self._kept.triggers, talk, turns, _calendar, self._emit, time.monotonic()
        )

    @property
    def due(self) -> float | None:
        return self._desk.due

    def handle(self, event: Event, now: float) -> None:
        if self._complaint and isinstance(event, Heartbeat):
            self.publish(Notice(text=self._complaint))
            self._complaint = None
        self._desk.handle(event, now)
        self._write()

    def tick(self, now: float) -> None:
        self._desk.tick(now)
        self._write()

    def close(self) -> None:
        self._desk.shut_down(time.monotonic())
        self._write()

    def _emit(self, event: Event) -> None:
        match event:
            case TurnRecorded():
                self._unwritten.append(event.turn)
            case TriggersChanged() if event.triggers != self._kept.triggers:
                log.info("triggers: %s", [row.description for row in event.triggers])
        self.publish(event)

    def _write(self) -> None:
        """What cannot be written now is kept, and tried again after each event."""
        try:
            while self._unwritten:
                append_turn(self._conversation_file, self._unwritten[0])
                del self._unwritten[0]
            if (memory := self._desk.memory) != self._kept:
                keep(self._memory_file, memory)
                self._kept = memory
        except OSError as error:
            if not self._cannot_write:
                text = f"I can't save our talk: {error.strerror}. I'll catch up once that's mended."
                log.error("%s", error)
                self.publish(Notice(text=f"{text} It is kept in {self.settings.home}."))
                self._desk.handle(replies.AnnouncementRequested(text=text), time.monotonic())
            self._cannot_write = True
        else:
            self._cannot_write = False


def _calendar(now: float) -> datetime:
    return datetime.fromtimestamp(now + time.time() - time.monotonic()).astimezone()


def _conversation_id() -> str:
    """A conversation lasts as long as the supervisor, so a restarted broker carries it on."""
    supervisor = psutil.Process(psutil.Process().ppid())
    return f"{datetime.fromtimestamp(supervisor.create_time()):%Y%m%d-%H%M%S}-{supervisor.pid}"
