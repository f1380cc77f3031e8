"""Everything the broker decides, joined up: each event goes to the part that it concerns."""

from collections import deque
from collections.abc import Iterable
from datetime import datetime

from schemas import hearing, jobs, replies
from schemas.base import Event
from schemas.conversation import Turn
from schemas.system import Heartbeat, StateRequested
from schemas.translation import TranslationChunk, TranslationFailed
from schemas.triggers import Trigger
from schemas.usage import UsageReported
from schemas.vision import PersonCountChanged
from services.broker.actions import Actions
from services.broker.conversation import Calendar, Conversation
from services.broker.interpreting import Interpreting
from services.broker.jobs import Jobs
from services.broker.memory import Memory, Talk
from services.broker.meter import Meter
from services.broker.roster import Roster
from services.broker.triggers import Triggers
from services.broker.turns import Limits, Turns
from services.runtime.hosts import is_loopback
from services.runtime.service import Publish
from services.runtime.settings import Settings

LOCAL_GUESSES, PAID_GUESSES = 100, 2  # per turn
TURNS_FOR_A_JOB = 24
GRACE_S = 5.0  # past the chat timeout, for `foreground` to apologise in
MUSTER_S = 10.0
OVERDUE_S = 0.02  # how often to look again at a timer that is being held back
CALENDAR_CHECK_S = 1.0  # the monotonic clock stands still while a laptop sleeps
HEARING = (
    hearing.UserStartedSpeaking,
    hearing.UserPaused,
    hearing.PartialTranscript,
    hearing.FinalTranscript,
    hearing.EndingJudged,
    TranslationChunk,
    TranslationFailed,
)


class Desk:
    def __init__(
        self,
        settings: Settings,
        triggers: Iterable[Trigger],
        talk: Talk,
        turns: Iterable[Turn],
        calendar: Calendar,
        emit: Publish,
    ) -> None:
        self._talk = talk
        self._calendar = calendar
        self._publish = emit
        self._wants_voice = settings.audio
        self._to_announce = deque(talk.untold)
        self._roster = Roster()
        self._conversation = Conversation(turns, self._emit, calendar)
        self._triggers = Triggers(triggers, self._emit)
        self._jobs = Jobs(talk.jobs, talk.drawings, self._context_for_a_job, self._emit)
        self._interpreting = Interpreting(talk.mode, self._emit)
        self._meter = Meter(talk.usage, settings.prices, settings.token_cap, self._emit)
        self._actions = Actions(
            self._triggers, self._jobs, self._interpreting, self._roster, talk.began, calendar, emit
        )
        self._turns = Turns(
            self._conversation, self._actions.perform, self._emit, _limits(settings)
        )
        self._now = 0.0
        self._muster_ends: float | None = None

    @property
    def memory(self) -> Memory:
        talk = Talk(
            id=self._talk.id,
            began=self._talk.began,
            jobs=tuple(self._jobs.queue),
            drawings=self._jobs.drawings,
            untold=(*self._turns.untold, *self._to_announce),
            mode=self._interpreting.mode,
            usage=tuple(self._meter.totals.values()),
        )
        return Memory(triggers=self._triggers.rows, talk=talk)

    @property
    def due(self) -> float | None:
        dues = [self._turns.due, self._interpreting.due if self._turns.is_idle else None]
        for date in filter(None, (self._triggers.due, self._jobs.due)):
            wait_s = (date - self._calendar(self._now)).total_seconds()
            dues.append(self._now + (min(wait_s, CALENDAR_CHECK_S) if wait_s > 0 else OVERDUE_S))
        return min((due for due in dues if due is not None), default=None)

    def handle(self, event: Event, now: float) -> None:
        match event:
            case StateRequested():
                self._publish_state()
            case Heartbeat():
                self._note_heartbeat(event, now)
            case UsageReported():
                self._meter.add(event.usage)
            case jobs.JobFinished():
                self._jobs.finish(event)
            case jobs.CancelRequested():
                self._triggers.remove([event.id])
                self._jobs.cancel([event.id])
            case PersonCountChanged():
                self._actions.people_in_view = event.count
            case hearing.UserTyped() if self._interpreting.mode.on:
                self._interpreting.switch(on=False)
                self._turns.handle(event, now)
            case _ if self._interpreting.mode.on and isinstance(event, HEARING):
                self._interpreting.hear(event, now)
            case _:
                self._turns.handle(event, now)
        self._triggers.notice(event, self._calendar(now))
        self.tick(now)

    def tick(self, now: float) -> None:
        self._now = now
        # The translations still to be spoken come before the answer that ends the mode.
        if self._turns.is_idle and (english := self._interpreting.tick(now)):
            self._turns.handle_whole_turn(english, now)
        if self._has_a_voice_or_needs_none(now):
            self._triggers.tick(self._calendar(now))
            while self._to_announce:
                self._turns.handle(self._to_announce.popleft(), now)
        self._turns.tick(now)
        self._jobs.tick(self._calendar(now))

    def shut_down(self, now: float) -> None:
        self._turns.shut_down(now)

    def _has_a_voice_or_needs_none(self, now: float) -> bool:
        """A timer that fell due while Deskmate was off waits for the voice to load."""
        self._muster_ends = self._muster_ends or now + MUSTER_S
        voiced = self._roster.ready("audio", "tts", now=now)
        return voiced or not self._wants_voice or now >= self._muster_ends

    def _emit(self, event: Event) -> None:
        match event:
            case replies.AnnouncementRequested():
                self._to_announce.append(event)
            case replies.ReplyText():
                self._interpreting.note_spoken(event.text)
        self._publish(event)

    def _note_heartbeat(self, beat: Heartbeat, now: float) -> None:
        if self._roster.note(beat, now):
            match beat.service:
                case "foreground":
                    self._turns.writer_restarted(now)
                case "background":
                    self._jobs.worker_joined(self._calendar(now))
                case "audio" | "tts":
                    self._turns.player_restarted(now)
        self._turns.set_voiced(self._roster.ready("audio", "tts", now=now), now)

    def _publish_state(self) -> None:
        self._publish(self._conversation.history)
        self._publish(self._interpreting.mode)
        self._triggers.publish()
        self._jobs.publish()
        self._meter.publish()

    def _context_for_a_job(self, now: datetime) -> tuple[Turn, ...]:
        """A result that still waits for the floor is already there to be charted."""
        untold = (
            Turn(id="untold", at=now, role="assistant", text=result.text, sources=result.sources)
            for result in (*self._turns.untold, *self._to_announce)
            if result.sources
        )
        return (*self._conversation.history.turns[-TURNS_FOR_A_JOB:], *untold)


def _limits(settings: Settings) -> Limits:
    guesses = settings.guesses_per_turn
    if guesses is None:
        local = settings.llm_url is None or is_loopback(settings.llm_url)
        guesses = LOCAL_GUESSES if local else PAID_GUESSES
    return Limits(guesses_per_turn=guesses, writing_s=settings.llm_timeout_s + GRACE_S)
