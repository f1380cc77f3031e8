"""Everything the broker decides, joined up: each event goes to the part that it concerns."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from schemas import hearing, jobs, replies
from schemas.base import Event
from schemas.call import CallChanged
from schemas.conversation import Turn, TurnRecorded
from schemas.facts import Fact, FactsForgotten, ForgetRequested
from schemas.listening import ListeningChanged
from schemas.system import Heartbeat, Notice, StateRequested
from schemas.tool_calls import CallsFinished
from schemas.translation import TranslateModeChanged, TranslationChunk, TranslationFailed
from schemas.triggers import Alert, Trigger
from schemas.usage import UsageReported
from schemas.vision import PersonCountChanged, Sighting
from services.broker import outages
from services.broker.conversation import Calendar, Conversation
from services.broker.erasure import Eraser
from services.broker.interpreting import Interpreting
from services.broker.replies.announcements import AnnouncementQueue
from services.broker.replies.manager import ReplyManager
from services.broker.saved_state import SavedConversation, SavedState
from services.broker.tables.alerts import Alerts
from services.broker.tables.facts import Facts
from services.broker.tables.jobs import Jobs
from services.broker.tables.triggers import Triggers
from services.broker.tool_calls import CallRunner, Table, WriteAhead, unsaved
from services.broker.turn_state import TurnStatePublisher
from services.broker.turn_taking.endpointing import Endpointing
from services.broker.turn_taking.state_machine import TurnStateMachine
from services.broker.turn_taking.typed_queue import TypedQueue
from services.broker.turn_taking.user_turn import PreemptiveGeneration
from services.broker.usage import UsageMeter
from services.runtime.clocks import Jump, in_local_zone
from services.runtime.health import ServiceHealth
from services.runtime.hosts import chat_place
from services.runtime.service import Publish
from services.runtime.settings import Settings
from services.text.exchanges import before
from services.tools.state import State

LOCAL_GUESSES, PAID_GUESSES = 100, 2  # per turn
TURNS_FOR_A_JOB = 24
GRACE_S = 5.0  # past the chat timeout, for `foreground` to apologise in
VOICE_WAIT_S = 10.0  # a timer that falls due while the voice loads waits for it
CALENDAR_CHECK_S = 1.0  # the monotonic clock stands still while a laptop sleeps
NAP_S = 30.0  # after a longer sleep, nobody is waiting for the rest of a reply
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
        memory: SavedState,
        talk: SavedConversation,
        turns: Iterable[Turn],
        calendar: Calendar,
        emit: Publish,
        now: float,
        facts: Iterable[Fact] = (),
        write_ahead: WriteAhead = lambda save, delete: None,
    ) -> None:
        self._write_ahead = write_ahead
        self._typed_queue = TypedQueue(self._emit)
        self._talk = talk
        self._calendar = calendar
        self._publish = emit
        self._now = now
        self._health = ServiceHealth()
        self._floor = AnnouncementQueue()
        for announcement in talk.untold:
            self._floor.queue(announcement, now)
        eraser = Eraser(lambda: self._facts.rows)
        self._conversation = Conversation(turns, self._emit, calendar, eraser)
        self._alerts = Alerts(memory.alerts, self._floor, self._emit)
        self._triggers = Triggers(memory.triggers, self._alerts, self._floor, self._emit)
        self._jobs = Jobs(talk.jobs, talk.drawings, self._context_for_a_job, self._emit)
        self._interpreting = Interpreting(talk.mode, self._emit)
        self._turn_state = TurnStatePublisher(self._interpreting, self._publish)
        self._meter = UsageMeter(talk.usage, settings.prices, settings.token_cap, self._emit)
        self._facts = Facts(facts, self._emit)
        self._forgotten: list[FactsForgotten] = []  # by calls that are still being run
        self._began = talk.began
        self._people_in_view = 0
        tables: dict[type, Table] = {
            Trigger: self._triggers,
            Alert: self._alerts,
            Fact: self._facts,
            jobs.Job: self._jobs,
            jobs.Drawing: self._jobs.drawings,
        }
        self._speaker = ReplyManager(
            conversation=self._conversation,
            floor=self._floor,
            emit=self._emit,
            runner=CallRunner(self._state_for_a_tool, tables, self._emit_for_a_tool, write_ahead),
            on_told=self._note_told,
            is_interpreting=lambda: self._interpreting.mode.on,
            writing_s=settings.llm_timeout_s + GRACE_S,
            voice_wait_s=VOICE_WAIT_S if settings.audio else 0,
        )
        endings = Endpointing(in_english=settings.language == "en")
        self._turns = TurnStateMachine(
            self._speaker, self._conversation, _guessing(settings), endings, self._emit
        )
        self._hearing = outages.OutageAnnouncer(outages.DEAF, outages.HEARS_AGAIN, self._emit)
        self._sight = outages.OutageAnnouncer(outages.BLIND, outages.SEES_AGAIN, self._emit)
        self._has_seen = False  # since `vision` was last ready: a dead camera may well open
        self._is_on_the_page = (
            False  # told by `audio`, whose device can change under a running broker
        )

    @property
    def memory(self) -> SavedState:
        talk = SavedConversation(
            id=self._talk.id,
            began=self._began,
            jobs=tuple(self._jobs.queue),
            drawings=self._jobs.drawings.rows,
            untold=tuple(self._speaker.untold),
            mode=self._interpreting.mode,
            usage=tuple(self._meter.totals.values()),
        )
        return SavedState(triggers=self._triggers.rows, alerts=self._alerts.rows, talk=talk)

    @property
    def due(self) -> float | None:
        dues = [self._turns.due, self._interpreting.due if self._turns.is_idle else None]
        for date in filter(None, (self._triggers.due, self._alerts.due, self._jobs.due)):
            wait_s = (date - self._calendar(self._now)).total_seconds()
            dues.append(self._now + min(wait_s, CALENDAR_CHECK_S))
        return min((due for due in dues if due is not None), default=None)

    def handle(self, event: Event, now: float) -> None:
        self._now = now
        self._turn_state.handle(event, now)
        reply = self._speaker.reply
        if not (isinstance(event, hearing.UserTyped) and self._typed_queue.holds(event, reply)):
            self._take(event, now)
        self.tick(now)

    def _take(self, event: Event, now: float) -> None:
        self._has_seen |= isinstance(event, Sighting)
        match event:
            case StateRequested():
                self._publish_state()
            case Heartbeat():
                self._note_heartbeat(event, now)
            case replies.AnnouncementRequested():
                self._floor.queue(event, now)
            case UsageReported():
                self._meter.add(event.usage)
            case jobs.JobFinished():
                self._jobs.finish(event)
            case jobs.CancelRequested() | ForgetRequested():
                self._delete_by_hand(event.id)
            case ListeningChanged():  # a press must not cut a translation short
                self._turns.follow_key(event.key_is_down and not self._interpreting.mode.on, now)
            case CallChanged():
                self._is_on_the_page |= event.medium == "audio"
            case PersonCountChanged():
                if event.count and not self._people_in_view:
                    self._alerts.tell_missed(self._calendar(now))
                self._people_in_view = event.count
            case hearing.UserTyped() if self._interpreting.mode.on:
                self._interpreting.switch(on=False)
                self._turns.take(event, now)
            case _ if self._interpreting.mode.on and isinstance(event, HEARING):
                self._interpreting.hear(event, now)
            case _:
                self._turns.take(event, now)
        if not (isinstance(event, HEARING) and self._turns.hears_an_echo):
            self._triggers.notice(event, self._calendar(now))

    def _delete_by_hand(self, row_id: str) -> None:
        facts = tuple(fact for fact in self._facts.rows if fact.id == row_id)
        try:
            self._write_ahead((), [*facts, *(it for it in self._triggers.rows if it.id == row_id)])
        except OSError as error:
            self._emit(Notice(text=unsaved(error)))
            return
        for table in (self._triggers, self._alerts, self._jobs, self._facts):
            table.delete(row_id)
        self._conversation.erase(FactsForgotten(facts=facts))

    def tick(self, now: float) -> None:
        self._now = now
        self._triggers.tick(self._calendar(now))
        self._alerts.tick(self._calendar(now))
        self._turns.advance(now)
        # The translations still to be spoken come before the answer that ends the mode.
        ended_at = self._interpreting.quiet_since or now
        if self._turns.is_idle and (english := self._interpreting.tick(now)):
            self._turns.take_whole_turn(english, ended_at, now)
        self._jobs.tick(self._calendar(now))
        self._turns.advance(now)
        while self._turns.is_idle and (typed := self._typed_queue.next()):
            self._take(typed, now)
            self._turns.advance(now)
        self._turn_state.update(self._turns.user_turn, self._speaker.reply, now)

    def follow_jump(self, jump: Jump, now: float) -> None:
        """A timer counts sleep and a job does not. Neither heeds a clock that is set."""
        self._now = now
        set_by = timedelta(seconds=jump.set_by_s)
        self._triggers.follow_clock(set_by, jump.new_zone, self._calendar(now))
        self._jobs.postpone(set_by + timedelta(seconds=jump.slept_s))
        self._alerts.postpone(set_by)
        self._began += set_by
        if jump.slept_s > NAP_S:
            self._speaker.cut(now)

    def shut_down(self, now: float) -> None:
        self._turns.shut_down(now)
        self._turn_state.update(None, None, now)

    def _emit(self, event: Event) -> None:
        match event:
            case replies.AnnouncementRequested():
                self._floor.queue(event, self._now)
            case replies.ReplyText():
                self._interpreting.note_spoken(event.text)
            case CallsFinished():
                while self._forgotten:
                    self._conversation.erase(self._forgotten.pop(0))
            case TurnRecorded(turn=Turn(role="user", id=turn_id)):
                self._alerts.note_answer(turn_id, self._calendar(self._now))
            case hearing.SpeechDismissed(reason="backchannel"):  # "okay", over an alert
                if (reply := self._speaker.reply) and reply.unasked:
                    self._note_told(reply.unasked.announcement)
                self._alerts.note_answer(None, self._calendar(self._now))
        self._publish(event)

    def _note_told(self, announcement: replies.AnnouncementRequested) -> None:
        self._alerts.note_told(announcement.cause, self._calendar(self._now))

    def _emit_for_a_tool(self, event: Event) -> None:
        if isinstance(event, TranslateModeChanged):
            self._interpreting.switch(event.on, event.language)
        elif isinstance(event, FactsForgotten):
            self._forgotten.append(event)
        else:
            self._emit(event)

    def _state_for_a_tool(self, turn_id: str) -> State:
        return State(
            now=in_local_zone(self._calendar(self._now)),
            turn_id=turn_id,
            turns=before(self._conversation.history.turns, turn_id),
            triggers=self._triggers.rows,
            alerts=self._alerts.rows,
            facts=self._facts.rows,
            jobs=self._jobs.rows,
            drawings=self._jobs.drawings.rows,
            ready=self._health.ready_services(self._now),
            people_in_view=self._people_in_view,
            began=self._began,
        )

    def _note_heartbeat(self, beat: Heartbeat, now: float) -> None:
        if (beat.service, beat.state) == ("audio", "starting"):
            self._is_on_the_page = False
        if beat.machine and beat.state == "unavailable":
            if beat.service in ("audio", "asr"):
                self._turns.listener_away(microphone=beat.service == "audio", now=now)
            if beat.service == "foreground":
                self._speaker.writer_away(now)
        became_ready = self._health.becomes_ready(beat)
        self._health.discount_pause(now)
        self._health.record(beat, now)
        if became_ready:
            if beat.service in ("audio", "asr"):
                self._turns.listener_restarted()
            if beat.service in ("audio", "tts"):
                self._speaker.player_restarted(now)
            if beat.service == "foreground":
                self._publish_state()  # before it is asked anything
                self._speaker.writer_restarted(now)
            if beat.service == "omni":
                self._speaker.set_omni_ready(False, now)  # its reply went with the old process
            if beat.service == "background":
                self._jobs.worker_joined(self._calendar(now))
        self._speaker.set_voiced(self._health.is_ready("audio", "tts", now=now), now)
        self._speaker.set_omni_ready(self._health.is_ready("omni", now=now), now)
        self._follow_senses(now)

    def _follow_senses(self, now: float) -> None:
        ready = self._health.is_ready
        hung_up = self._is_on_the_page and not ready("audio", now=now)  # which is no mishap
        # Of a machine that is away, `link` has told.
        can_say = ready("audio", "tts", now=now) and not self._health.is_unreachable("asr")
        self._hearing.follow(ready("audio", "asr", now=now), now, not hung_up, can_say)
        self._has_seen &= ready("vision", now=now)
        self._sight.follow(self._has_seen, now, self._triggers.need_sight and not hung_up)

    def _publish_state(self) -> None:
        self._facts.publish()  # first: the history is read in their light
        self._publish(self._conversation.history)
        self._publish(self._interpreting.mode)
        self._triggers.publish()
        self._alerts.publish()
        self._jobs.publish()
        self._meter.publish()

    def _context_for_a_job(self, now: datetime) -> tuple[Turn, ...]:
        """A result that still waits for the floor is already there to be charted."""
        untold = (
            Turn(id="untold", at=now, role="assistant", text=result.text, sources=result.sources)
            for result in self._speaker.untold
            if result.sources
        )
        return (*self._conversation.history.turns[-TURNS_FOR_A_JOB:], *untold)


def _guessing(settings: Settings) -> PreemptiveGeneration:
    """A wrong guess costs a paid server money, and the embedded one the cores of the right one."""
    place = chat_place(settings)
    usual = PAID_GUESSES if place == "remote" else LOCAL_GUESSES
    return PreemptiveGeneration(
        most=usual if settings.guesses_per_turn is None else settings.guesses_per_turn,
        on_partials=place == "local",
    )
