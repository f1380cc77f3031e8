"""The turn state machine. Events and a time go in, events come out, and nothing else happens.

The state is two things, each present or not: the user's open `Speech`, and one `Reply`.

    speech  reply
    -       -          idle: whatever waits for the floor is said
    open    -          listening
    open    GUESSED    answering ahead, in case the silence is the end of the turn
    -       RELEASED   thinking, then speaking
    open    PAUSED     the user spoke over it: real words cut it, anything else lets it carry on
    open    RELEASED   an interjection that the user asked for; their turn waits for its end

Each event only updates those two. `_advance` then makes every transition, so the order in which
evidence arrives does not matter. Every state but idle has a deadline.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from schemas import hearing, replies
from schemas.actions import Action
from schemas.base import Event
from services.broker import words
from services.broker.conversation import Conversation
from services.broker.endings import Endings
from services.broker.floor import Floor
from services.broker.reply import Reply, Stage
from services.broker.speech import Speech
from services.runtime.service import Publish

Perform = Callable[[Action, str, float], str]  # action, turn id, time: what to say of the outcome
Dismissal = Literal["noise", "echo", "backchannel"]

AFTERTHOUGHT_S = 1.3  # speech that resumes this soon after a turn is more of that turn
CERTAIN_WORDS = 3  # a partial transcript with fewer may be a nod or a noise, misheard
LASTING_S = 60.0
STALLED_S = 10.0  # a written reply that makes no progress has lost its player


@dataclass(frozen=True)
class Limits:
    guesses_per_turn: int
    writing_s: float  # how long the model may stay silent


class Turns:
    def __init__(
        self, conversation: Conversation, perform: Perform, emit: Publish, limits: Limits
    ) -> None:
        self._conversation = conversation
        self._perform = perform
        self._emit = emit
        self._limits = limits
        self._floor = Floor()
        self._endings = Endings()
        self._voiced = False
        self._speech: Speech | None = None
        self._reply: Reply | None = None
        self._last_reply: Reply | None = None
        self._closed_through = -1

    @property
    def due(self) -> float | None:
        if self._reply and self._reply.stage is Stage.RELEASED:
            return self._stalled_at(self._reply)
        return self._speech.over_at if self._speech else None

    @property
    def untold(self) -> list[replies.AnnouncementRequested]:
        """What has still to be said in full, and would be worth saying after a restart."""
        saying = [self._reply.announcement] if self._reply and self._reply.announcement else []
        return [one for one in saying + self._floor.waiting if one.fresh_for_s >= LASTING_S]

    @property
    def is_idle(self) -> bool:
        return not self._reply and not self._speech

    def tick(self, now: float) -> None:
        self._advance(now)

    def handle(self, event: Event, now: float) -> None:
        match event:
            case hearing.UserTyped():
                self._cut_reply(now)
                self._conversation.user_said(event.turn_id, event.text, now)
                reply = self._answer(event.turn_id, event.text, f"{event.turn_id}.1", now)
                reply.asked_at, reply.requests = now, 1
                self._release(reply, now)
            case replies.AnnouncementRequested():
                self._floor.queue(event, now)
            case _:
                self._hear(event, now)
                if self._reply and getattr(event, "reply_id", None) == self._reply.id:
                    self._follow(self._reply, event, now)
        self._advance(now)

    def handle_whole_turn(self, turn: hearing.FinalTranscript, now: float) -> None:
        """A turn that is already known to be over."""
        self._hear(turn, now)
        if self._speech:
            self._conclude(self._speech, now)
        self._advance(now)

    def set_voiced(self, voiced: bool, now: float) -> None:
        """Without a voice, a reply is delivered as soon as it is written."""
        if not voiced and self._reply and self._reply.audible:
            self._cut_reply(now)
        self._voiced = voiced
        self._advance(now)

    def player_restarted(self, now: float) -> None:
        """The reply's sound went with the process. If none was heard, it is made again."""
        if self._reply and self._reply.audible:
            self._cut_reply(now)
        elif self._reply:
            self._start_over(self._reply, now)
        self._advance(now)

    def writer_restarted(self, now: float) -> None:
        """The model's half of the reply went with the process: keep what came, or ask again."""
        if (reply := self._reply) and not reply.written:
            if reply.text and reply.stage is not Stage.GUESSED:
                self._finish_writing(reply, "", now)
            else:
                self._start_over(reply, now)
        self._advance(now)

    def shut_down(self, now: float) -> None:
        """Nothing that was said is left out of the record."""
        self._cut_reply(now)
        if self._speech and self._speech.text and not self._dismissal(self._speech):
            self._conversation.user_said(self._speech.turn_id, self._speech.text, now)

    # What the events tell

    def _hear(self, event: Event, now: float) -> None:
        speech = self._speech
        match event:
            case hearing.UserStartedSpeaking():
                speech = speech or self._open_speech(event.segment, event.maybe_echo, now)
                speech.go_on(event.segment, now)
            case hearing.UserPaused() if speech and event.segment == speech.segment:
                speech.pause(event.silence_s, now)
            case hearing.EndingJudged() if speech and event.segment == speech.segment:
                speech.sounds_over = event.probability
            case hearing.PartialTranscript() | hearing.FinalTranscript():
                if event.first_segment > self._closed_through:
                    speech = speech or self._open_speech(event.first_segment, False, now)
                    final = isinstance(event, hearing.FinalTranscript)
                    speech.read(event.first_segment, event.segment, event.text, final, now)

    def _follow(self, reply: Reply, event: Event, now: float) -> None:
        reply.progress_at = now
        match event:
            case replies.ReplyText():
                reply.text += event.text
                reply.stages.setdefault("first_text", now)
            case replies.ActionUnderstood():
                reply.action = event.action
            case replies.ReplyFinished():
                reply.written = True
            case replies.SpeechAudio():
                reply.stages.setdefault("first_audio", now)
            case replies.PlaybackProgress() if not reply.audible:
                reply.audible = True
                self._trace(reply, now + event.output_latency_s)
            case replies.ReplyHeard():
                reply.heard = event.characters
                if event.finished:
                    self._end_reply(reply, now, interrupted=False)

    # The transitions

    def _advance(self, now: float) -> None:
        if self._reply and self._reply.stage is Stage.RELEASED:
            self._deliver(self._reply, now)
        if self._speech and not (self._reply and self._reply.talks_over_user):
            self._weigh(self._speech, now)
        if self._reply and self._reply.stage is Stage.RELEASED:
            self._deliver(self._reply, now)
        while not self._reply or self._reply.stage is Stage.GUESSED:
            if not (announcement := self._floor.take(now, urgent_only=bool(self._speech))):
                break
            self._deliver(self._announce(announcement, now), now)

    def _deliver(self, reply: Reply, now: float) -> None:
        if reply.action and not reply.written:
            outcome = self._perform(reply.action, reply.turn_id or reply.id, now)
            self._finish_writing(reply, f" {outcome}" if reply.text else outcome, now)
        if reply.written and not self._voiced:
            self._trace(reply, max(reply.stages.get("first_text", now), reply.stages["release"]))
            self._end_reply(reply, now, interrupted=False)
        elif now >= self._stalled_at(reply):
            self._cut_reply(now)

    def _weigh(self, speech: Speech, now: float) -> None:
        dismissal = self._dismissal(speech)
        over = now >= speech.over_at
        if self._reply and self._reply.stage is Stage.RELEASED:
            self._reply.stage = Stage.PAUSED
            self._emit(replies.ReplyPaused(reply_id=self._reply.id))
        if dismissal:
            if over:
                self._dismiss(speech, dismissal, now)
            return
        if self._reply and self._reply.stage is Stage.PAUSED:
            if not (over or speech.is_final or len(speech.new_text.split()) >= CERTAIN_WORDS):
                return
            self._give_way(self._reply, speech, now)
        if over:
            self._conclude(speech, now)
        else:
            self._guess(speech, now)

    def _dismissal(self, speech: Speech) -> Dismissal | None:
        text = speech.new_text
        if not speech.text or words.is_noise(speech.text):
            return "noise"
        if speech.interrupted_a_reply:
            return None
        paused = self._reply if self._reply and self._reply.stage is Stage.PAUSED else None
        played = paused if paused and paused.audible else self._last_reply
        if speech.maybe_echo and played and words.is_echo(text, played.just_played):
            return "echo"
        if paused and words.is_nod(text) and not (paused.just_asked and words.is_assent(text)):
            return "backchannel"
        return None

    def _dismiss(self, speech: Speech, reason: Dismissal, now: float) -> None:
        self._speech, self._closed_through = None, speech.segment
        self._emit(hearing.SpeechDismissed(segment=speech.segment, reason=reason))
        if self._reply and self._reply.stage is Stage.PAUSED:
            self._release(self._reply, now)
        else:
            self._cut_reply(now)

    def _give_way(self, reply: Reply, speech: Speech, now: float) -> None:
        speech.interrupted_a_reply = True
        soon = reply.asked_at is not None and speech.started_at < reply.asked_at + AFTERTHOUGHT_S
        more_of_it = reply.asked_aloud and (soon or not reply.audible)
        if more_of_it and reply.turn_id and not words.is_stop(speech.new_text):
            speech.turn_id, speech.earlier_half = reply.turn_id, reply.asked_aloud
            speech.requests = reply.requests
            if soon and reply.asked_at is not None:
                self._endings.note_pause(speech.started_at - reply.asked_at)
        self._cut_reply(now)

    def _guess(self, speech: Speech, now: float) -> None:
        if self._reply and not self._answers(self._reply, speech):
            self._cut_reply(now)
        worth_it = (
            speech.is_phrase and speech.ended_at is not None and not words.dangles(speech.text)
        )
        affordable = speech.requests < self._limits.guesses_per_turn
        if not self._reply and worth_it and affordable and not self._wants_silence(speech):
            self._ask(speech, now)

    def _conclude(self, speech: Speech, now: float) -> None:
        self._speech, self._closed_through = None, speech.segment
        self._emit(hearing.UserFinishedSpeaking(segment=speech.segment, text=speech.text))
        if self._reply and not self._answers(self._reply, speech):
            self._cut_reply(now)
        if not self._wants_silence(speech):
            reply = self._reply or self._ask(speech, now)
            reply.asked_aloud, reply.asked_at = speech.text, speech.ended_at
            reply.requests = speech.requests
            reply.stages |= speech.stages
            self._release(reply, now)
        self._conversation.user_said(speech.turn_id, speech.text, now)
        self._endings.note_turn()

    @staticmethod
    def _wants_silence(speech: Speech) -> bool:
        return speech.interrupted_a_reply and words.is_stop(speech.text)

    @staticmethod
    def _answers(reply: Reply, speech: Speech) -> bool:
        return words.plain(reply.asked_aloud) == words.plain(speech.text)

    # What the transitions do

    def _open_speech(self, segment: int, maybe_echo: bool, now: float) -> Speech:
        self._speech = Speech(self._endings, f"s{segment}", segment, now, now, maybe_echo)
        return self._speech

    def _ask(self, speech: Speech, now: float) -> Reply:
        speech.requests += 1
        reply = self._answer(
            speech.turn_id, speech.text, f"{speech.turn_id}.{speech.requests}", now
        )
        reply.asked_aloud = speech.text
        return reply

    def _answer(self, turn_id: str, text: str, reply_id: str, now: float) -> Reply:
        cut = self._last_reply
        if cut and cut.written and cut.heard < len(cut.text.rstrip()) and words.is_go_on(text):
            return self._open(Reply(reply_id, now, turn_id), now, saying=cut.rest)
        return self._open(Reply(reply_id, now, turn_id, question=text), now)

    def _announce(self, announcement: replies.AnnouncementRequested, now: float) -> Reply:
        self._cut_reply(now)
        reply = Reply(self._conversation.unused_id, now, announcement=announcement)
        if announcement.is_prompt:
            reply.question = announcement.text
        self._release(self._open(reply, now, saying=announcement.text), now)
        return reply

    def _open(self, reply: Reply, now: float, saying: str = "") -> Reply:
        self._reply = reply
        reply.stages["request"] = now
        self._emit(
            replies.ReplyOpened(reply_id=reply.id, turn_id=reply.turn_id, question=reply.question)
        )
        if reply.question is None:
            self._finish_writing(reply, saying, now)
        return reply

    def _start_over(self, reply: Reply, now: float) -> None:
        """Under a new id, so that nothing left over from the first attempt is taken for it."""
        text, reply.text = reply.text, ""
        reply.id, reply.progress_at = f"{reply.id}+", now
        if reply.written:
            reply.question = None
        self._open(reply, now, saying=text)
        if reply.stage is Stage.RELEASED:
            self._release(reply, now)

    def _finish_writing(self, reply: Reply, text: str, now: float) -> None:
        reply.text += text
        reply.written, reply.progress_at = True, now
        reply.stages.setdefault("first_text", now)
        self._emit(replies.ReplyText(reply_id=reply.id, text=text))
        self._emit(replies.ReplyFinished(reply_id=reply.id, action=reply.action))

    def _release(self, reply: Reply, now: float) -> None:
        reply.stage, reply.progress_at = Stage.RELEASED, now
        reply.stages.setdefault("release", now)
        self._emit(replies.ReplyReleased(reply_id=reply.id))

    def _stalled_at(self, reply: Reply) -> float:
        return reply.progress_at + (STALLED_S if reply.written else self._limits.writing_s)

    def _trace(self, reply: Reply, answered_at: float) -> None:
        if trace := reply.trace(answered_at):
            self._emit(trace)

    def _cut_reply(self, now: float) -> None:
        if not (reply := self._reply):
            return
        self._emit(replies.ReplyCancelled(reply_id=reply.id))
        if reply.stage is Stage.GUESSED:
            self._reply = None
            return
        if not reply.written:
            reply.action = None  # understood, but never carried out
        self._end_reply(reply, now, interrupted=True)
        if reply.announcement and not reply.heard and reply.stage is Stage.PAUSED:
            self._floor.queue(reply.announcement, now)

    def _end_reply(self, reply: Reply, now: float, interrupted: bool) -> None:
        if not interrupted:
            reply.heard = len(reply.text)
        self._reply, self._last_reply = None, reply
        self._conversation.replied(reply, interrupted, now)
