"""The broker's shell. It gives the `Session` the time, and saves and publishes its decisions."""

import logging
import time
from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

import psutil

from schemas import hearing, jobs, replies, vision
from schemas.base import Event
from schemas.call import CallChanged
from schemas.conversation import Turn, TurnRecorded
from schemas.facts import Fact, FactsChanged, FactsForgotten, ForgetRequested
from schemas.listening import ListeningChanged
from schemas.system import Heartbeat, Notice, StateRequested
from schemas.tool_calls import CallsRequested
from schemas.triggers import Trigger, TriggersChanged
from schemas.usage import UsageReported
from services.broker.conversation import HISTORY_TURNS
from services.broker.file_erasure import FileEraser
from services.broker.saved_state import SavedConversation, SavedFacts, SavedRun, SavedState
from services.broker.session import HEARING, Session
from services.runtime.clocks import Clocks
from services.runtime.service import Publish, Service, Unavailable
from services.runtime.settings import Settings
from services.storage.conversations import (
    ConversationError,
    append_turn,
    file_of,
    read_turns,
    to_resume,
)
from services.tools.facts.traces import erased, traces_of
from services.tools.state import Row

log = logging.getLogger(__name__)

R = TypeVar("R", Fact, Trigger)


class Broker(Service):
    inputs = (
        *HEARING,
        hearing.UserTyped,
        replies.ReplyText,
        CallsRequested,
        replies.ReplyHandedOver,
        replies.ReplyHandedBack,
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
        ForgetRequested,
        ListeningChanged,
        CallChanged,
        UsageReported,
        Heartbeat,
        StateRequested,
    )

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        paths = settings.paths
        try:
            run, is_new = _this_run(settings)
            self._conversation_file = file = file_of(paths, run.conversation)
            turns = list(read_turns(file, last=HISTORY_TURNS)) if file.exists() else []
        except ConversationError as error:
            raise Unavailable(str(error)) from None
        self._saved, state_error = SavedState.load(paths)
        self._saved_facts, facts_error = SavedFacts.load(paths)
        self._load_errors = list(filter(None, (state_error, facts_error)))
        self._facts = self._saved_facts
        self._logged_triggers = self._saved.triggers
        self._unwritten: list[Turn] = []
        self._file_eraser = FileEraser(paths)
        self._unsent: list[Event] = []
        self._unwritten_run = run if is_new else None
        self._cannot_write = False
        self._clocks = Clocks()
        conversation = _conversation_state(run.conversation, self._saved.conversation, is_new)
        self._session = Session(
            settings,
            self._saved,
            conversation,
            turns,
            _calendar,
            self._emit,
            time.monotonic(),
            self._facts.facts,
            self._write_ahead,
        )

    @property
    def due(self) -> float | None:
        return time.monotonic() if self._is_erasing else self._session.due

    @property
    def _is_erasing(self) -> bool:
        return self._file_eraser.has_work and not self._cannot_write

    def handle(self, event: Event, now: float) -> None:
        while self._load_errors and isinstance(event, Heartbeat):
            self.publish(Notice(text=self._load_errors.pop()))
        self._check_clocks(now)
        self._session.handle(event, now)
        self._commit()

    def tick(self, now: float) -> None:
        self._check_clocks(now)
        self._session.tick(now)
        self._commit()

    def close(self) -> None:
        self._session.shut_down(time.monotonic())
        self._commit()
        while self._is_erasing:
            self._commit()

    def _check_clocks(self, now: float) -> None:
        if jump := self._clocks.jump():
            log.info("the clocks have moved: %s", jump)
            self._session.handle_clock_jump(jump, now)

    def _emit(self, event: Event) -> None:
        match event:
            case TurnRecorded():
                self._unwritten.append(event.turn)
            case FactsChanged():
                self._facts = SavedFacts(facts=event.facts)
            case FactsForgotten():
                self._file_eraser.add(traces := traces_of(event))
                self._unwritten = erased(self._unwritten, traces)
            case TriggersChanged() if event.triggers != self._logged_triggers:
                self._logged_triggers = event.triggers
                log.info("triggers: %s", [row.description for row in event.triggers])
        self._unsent.append(event)

    def _write_ahead(self, save: Sequence[Row], delete: Sequence[Row]) -> None:
        """Save changes to triggers and facts before they are confirmed to the user.

        Other rows need not last, so a search, for example, can go ahead on a full disk.
        """
        kinds = {type(row) for row in (*save, *delete)}
        if Fact in kinds:
            facts = SavedFacts(facts=_changed(self._facts.facts, Fact, save, delete))
            facts.save(self.settings.paths)
            self._saved_facts = facts
        if Trigger in kinds:
            state = self._session.saved_state
            triggers = _changed(state.triggers, Trigger, save, delete)
            state = state.model_copy(update={"triggers": triggers})
            state.save(self.settings.paths)
            self._saved = state

    def _commit(self) -> None:
        """Save, then publish, so that whatever was shown or confirmed survives a crash."""
        self._write()
        unsent, self._unsent = self._unsent, []
        for event in unsent:
            self.publish(event)

    def _write(self) -> None:
        """Anything that cannot be written now stays in memory, and is retried after each event."""
        paths = self.settings.paths
        try:
            if self._unwritten_run:
                self._unwritten_run.save(paths)
                self._unwritten_run = None
            if self._facts != self._saved_facts:
                self._facts.save(paths)
                self._saved_facts = self._facts
            while self._unwritten:
                append_turn(self._conversation_file, self._unwritten[0])
                del self._unwritten[0]
            if (state := self._session.saved_state) != self._saved:
                state.save(paths)
                self._saved = state
            for file in self._file_eraser.erase_some():
                self.publish(Notice(text=f"I couldn't erase that from {file}. Delete it."))
        except OSError as error:
            if not self._cannot_write:
                text = f"I can't save our conversation: {error.strerror}. "
                text += "I'll catch up once that's fixed."
                log.error("%s", error)
                self.publish(Notice(text=f"{text} The folder is {self.settings.home}."))
                spoken = replies.AnnouncementRequested(text=text, notice=True)
                self._session.handle(spoken, time.monotonic())
            self._cannot_write = True
        else:
            self._cannot_write = False


def _changed(
    rows: Sequence[R], kind: type[R], save: Sequence[Row], delete: Sequence[Row]
) -> tuple[R, ...]:
    gone = {row.id for row in delete}
    table = {row.id: row for row in rows if row.id not in gone}
    return tuple((table | {row.id: row for row in save if isinstance(row, kind)}).values())


def _calendar(now: float) -> datetime:
    return datetime.fromtimestamp(now + time.time() - time.monotonic()).astimezone()


def _this_run(settings: Settings) -> tuple[SavedRun, bool]:
    """Return the run, and whether it is new.

    A run lasts as long as the supervisor, so a restarted broker continues the same run.
    """
    supervisor = psutil.Process(psutil.Process().ppid())
    # The hash covers the pid and the time since boot, so setting the clock does not change it.
    run_id = f"{hash(supervisor):x}"
    if (last := SavedRun.load(settings.paths)[0]).id == run_id:
        return last, False
    resumed = to_resume(settings.paths, settings.resume)
    fresh = f"{datetime.fromtimestamp(supervisor.create_time()):%Y%m%d-%H%M%S}-{supervisor.pid}"
    return SavedRun(id=run_id, conversation=resumed.stem if resumed else fresh), True


def _conversation_state(
    conversation_id: str, saved: SavedConversation | None, is_new_run: bool
) -> SavedConversation:
    """A resumed conversation gets its charts back, but not an earlier run's jobs, mode or usage."""
    fresh = SavedConversation(id=conversation_id, began=datetime.now().astimezone())
    if saved is None or saved.id != conversation_id:
        return fresh
    return fresh.model_copy(update={"drawings": saved.drawings}) if is_new_run else saved
