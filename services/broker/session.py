"""Joins up the broker's logic, and routes each event to the part that it concerns. Free of I/O."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from schemas import hearing, jobs, replies
from schemas.base import Event
from schemas.conversation import Turn, TurnRecorded
from schemas.facts import Fact, FactsForgotten, ForgetRequested
from schemas.listening import ListeningChanged
from schemas.system import Notice, StateRequested
from schemas.tool_calls import CallsFinished
from schemas.translation import TranslateModeChanged, TranslationChunk, TranslationFailed
from schemas.usage import UsageReported
from schemas.vision import PersonCountChanged
from services.broker.conversation import Calendar, Conversation
from services.broker.erasure import Eraser
from services.broker.interpreting import InterpretingMode
from services.broker.replies.announcements import AnnouncementQueue
from services.broker.replies.manager import ReplyManager
from services.broker.replies.producers import Availability
from services.broker.saved_state import SavedConversation, SavedState
from services.broker.service_monitor import ServiceMonitor
from services.broker.tables.all_tables import Tables
from services.broker.tool_calls import CallRunner, WriteAhead, cannot_save
from services.broker.turn_state import TurnStatePublisher
from services.broker.turn_taking.endpointing import Endpointing
from services.broker.turn_taking.state_machine import TurnStateMachine
from services.broker.turn_taking.typed_queue import TypedQueue
from services.broker.turn_taking.user_turn import PreemptiveGeneration
from services.broker.usage import UsageMeter
from services.runtime.clocks import Jump, in_local_zone
from services.runtime.service import Publish
from services.runtime.settings import Settings
from services.text.exchanges import before
from services.tools.state import State

TURNS_FOR_A_JOB = 24
GRACE_S = 5.0  # added to the chat timeout, so that the writer has time to apologise
VOICE_WAIT_S = 10.0  # a timer that falls due while the voice is loading waits this long
CALENDAR_CHECK_S = 1.0  # the date is polled, as the monotonic clock stops while a laptop sleeps
LONG_SLEEP_S = 30.0  # after a longer sleep, nobody is waiting for the rest of a reply
HEARING = (
    hearing.UserStartedSpeaking,
    hearing.UserPaused,
    hearing.PartialTranscript,
    hearing.FinalTranscript,
    hearing.EndingJudged,
    TranslationChunk,
    TranslationFailed,
)


class Session:
    def __init__(
        self,
        settings: Settings,
        saved: SavedState,
        conversation: SavedConversation,
        turns: Iterable[Turn],
        calendar: Calendar,
        emit: Publish,
        now: float,
        facts: Iterable[Fact] = (),
        write_ahead: WriteAhead = lambda save, delete: None,
    ) -> None:
        self._calendar, self._publish, self._write_ahead = calendar, emit, write_ahead
        self._conversation_id, self._began, self._now = conversation.id, conversation.began, now
        self._forgotten: list[FactsForgotten] = []  # erased once the running calls have finished
        self._people_in_view = 0
        self._typed_queue = TypedQueue(self._emit)
        self._announcements = AnnouncementQueue()
        for request in conversation.pending:
            self._announcements.queue(request, now)
        self._tables = tables = Tables(
            saved, conversation, facts, self._announcements, self._context_for_a_job, self._emit
        )
        eraser = Eraser(lambda: tables.facts.rows)
        self._conversation = Conversation(turns, self._emit, calendar, eraser)
        self._interpreting = InterpretingMode(conversation.mode, self._emit)
        self._turn_state = TurnStatePublisher(self._interpreting, self._publish)
        self._usage = UsageMeter(
            conversation.usage, settings.prices, settings.token_cap, self._emit
        )
        runner = CallRunner(
            self._tool_state, tables.by_row_type, self._emit_for_a_tool, write_ahead
        )
        self._replies = ReplyManager(
            conversation=self._conversation,
            announcements=self._announcements,
            emit=self._emit,
            runner=runner,
            on_announced=self._mark_announced,
            is_interpreting=lambda: self._interpreting.mode.on,
            writer_timeout_s=settings.llm_timeout_s + GRACE_S,
            available=Availability(voice_wait_s=VOICE_WAIT_S if settings.audio else 0),
        )
        preemptive = PreemptiveGeneration.from_settings(settings)
        endpointing = Endpointing(in_english=settings.language == "en")
        self._turns = TurnStateMachine(
            self._replies, self._conversation, preemptive, endpointing, self._emit
        )
        self._monitor = ServiceMonitor(
            self._turns, self._replies, tables, calendar, self._publish_state, self._emit
        )

    @property
    def saved_state(self) -> SavedState:
        tables = self._tables
        conversation = SavedConversation(
            id=self._conversation_id,
            began=self._began,
            jobs=tuple(tables.jobs.queue),
            drawings=tables.jobs.drawings.rows,
            pending=tuple(self._replies.pending_announcements),
            mode=self._interpreting.mode,
            usage=tuple(self._usage.totals.values()),
        )
        return SavedState(
            triggers=tables.triggers.rows, alerts=tables.alerts.rows, conversation=conversation
        )

    @property
    def due(self) -> float | None:
        dues = [self._turns.due, self._interpreting.due if self._turns.is_idle else None]
        if date := self._tables.due:
            wait_s = (date - self._calendar(self._now)).total_seconds()
            dues.append(self._now + min(wait_s, CALENDAR_CHECK_S))
        return min((due for due in dues if due is not None), default=None)

    def handle(self, event: Event, now: float) -> None:
        self._now = now
        self._turn_state.handle(event, now)
        reply = self._replies.reply
        if not (isinstance(event, hearing.UserTyped) and self._typed_queue.defer(event, reply)):
            self._route(event, now)
        self.tick(now)

    def tick(self, now: float) -> None:
        self._now = now
        self._tables.triggers.tick(self._calendar(now))
        self._tables.alerts.tick(self._calendar(now))
        self._turns.advance(now)
        # Waiting translations are spoken before the answer to the turn that ends interpreting.
        ended_at = self._interpreting.quiet_since or now
        if self._turns.is_idle and (english := self._interpreting.tick(now)):
            self._turns.handle_whole_turn(english, ended_at, now)
        self._tables.jobs.tick(self._calendar(now))
        self._turns.advance(now)
        while self._turns.is_idle and (typed := self._typed_queue.next()):
            self._route(typed, now)
            self._turns.advance(now)
        self._turn_state.update(self._turns.user_turn, self._replies.reply, now)

    def handle_clock_jump(self, jump: Jump, now: float) -> None:
        self._now = now
        self._tables.handle_clock_jump(jump, self._calendar(now))
        self._began += timedelta(seconds=jump.set_by_s)
        if jump.slept_s > LONG_SLEEP_S:
            self._replies.cancel(now)

    def shut_down(self, now: float) -> None:
        self._turns.shut_down(now)
        self._turn_state.update(None, None, now)

    def _route(self, event: Event, now: float) -> None:
        self._monitor.handle(event, now)
        match event:
            case StateRequested():
                self._publish_state()
            case replies.AnnouncementRequested():
                self._announcements.queue(event, now)
            case UsageReported():
                self._usage.add(event.usage)
            case jobs.JobFinished():
                self._tables.jobs.finish(event)
            case jobs.CancelRequested() | ForgetRequested():
                self._delete_row(event.id)
            case ListeningChanged():  # pressing the talk key must not interrupt a translation
                self._turns.handle_key(event.key_is_down and not self._interpreting.mode.on, now)
            case PersonCountChanged():
                if event.count and not self._people_in_view:
                    self._tables.alerts.announce_missed(self._calendar(now))
                self._people_in_view = event.count
            case hearing.UserTyped() if self._interpreting.mode.on:
                self._interpreting.switch(on=False)
                self._turns.handle(event, now)
            case _ if self._interpreting.mode.on and isinstance(event, HEARING):
                self._interpreting.handle(event, now)
            case _:
                self._turns.handle(event, now)
        if not (isinstance(event, HEARING) and self._turns.hears_an_echo):
            self._tables.triggers.handle(event, self._calendar(now))

    def _delete_row(self, row_id: str) -> None:
        try:
            facts = self._tables.delete(row_id, self._write_ahead)
        except OSError as error:
            self._emit(Notice(text=cannot_save(error)))
        else:
            self._conversation.erase(FactsForgotten(facts=facts))

    def _emit(self, event: Event) -> None:
        """Publish an event from one part, after showing it to the other parts that need it."""
        match event:
            case replies.AnnouncementRequested():
                self._announcements.queue(event, self._now)
            case replies.ReplyText():
                self._interpreting.record_spoken(event.text)
            case CallsFinished():
                while self._forgotten:
                    self._conversation.erase(self._forgotten.pop(0))
            case TurnRecorded(turn=Turn(role="user", id=turn_id)):
                self._tables.alerts.acknowledge(turn_id, self._calendar(self._now))
            case hearing.SpeechDismissed(reason="backchannel"):  # "okay" acknowledges an alert
                if (reply := self._replies.reply) and reply.announcement:
                    self._mark_announced(reply.announcement.request)
                self._tables.alerts.acknowledge(None, self._calendar(self._now))
        self._publish(event)

    def _mark_announced(self, request: replies.AnnouncementRequested) -> None:
        self._tables.alerts.mark_announced(request.cause, self._calendar(self._now))

    def _emit_for_a_tool(self, event: Event) -> None:
        if isinstance(event, TranslateModeChanged):
            self._interpreting.switch(event.on, event.language)
        elif isinstance(event, FactsForgotten):
            self._forgotten.append(event)
        else:
            self._emit(event)

    def _tool_state(self, turn_id: str) -> State:
        return State(
            now=in_local_zone(self._calendar(self._now)),
            turn_id=turn_id,
            turns=before(self._conversation.history.turns, turn_id),
            triggers=self._tables.triggers.rows,
            alerts=self._tables.alerts.rows,
            facts=self._tables.facts.rows,
            jobs=self._tables.jobs.rows,
            drawings=self._tables.jobs.drawings.rows,
            ready=self._monitor.ready_services(self._now),
            people_in_view=self._people_in_view,
            began=self._began,
        )

    def _publish_state(self) -> None:
        self._tables.facts.publish()  # first, as subscribers filter the history by the facts
        self._publish(self._conversation.history)
        self._publish(self._interpreting.mode)
        for part in (self._tables.triggers, self._tables.alerts, self._tables.jobs, self._usage):
            part.publish()

    def _context_for_a_job(self, now: datetime) -> tuple[Turn, ...]:
        """Search results that are still waiting to be announced can already be charted."""
        pending = (
            Turn(id="untold", at=now, role="assistant", text=result.text, sources=result.sources)
            for result in self._replies.pending_announcements
            if result.sources
        )
        return (*self._conversation.history.turns[-TURNS_FOR_A_JOB:], *pending)
