"""The turn state machine. It takes events and a time, and emits events. Free of I/O.

The state has two parts, and either may be absent: the user's open `UserTurn`, and one `Reply`.

    turn  reply
    -     -            idle: waiting announcements are spoken
    open  -            listening
    open  SPECULATIVE  preparing an answer, in case the silence is the end of the turn
    -     RELEASED     thinking, then speaking
    open  PAUSED       the user spoke over the reply: real words cancel it, anything else resumes it
    open  RELEASED     an interjection that the user asked for; their turn waits until it ends

Evidence about speech (starts, pauses, transcripts and ending scores) only opens or updates the
`UserTurn`. `advance` makes the transitions that depend on that evidence or on time, so the order in
which the evidence arrives does not matter. Every state but idle has a deadline.

Events that need no weighing take effect at once, outside `advance`. In this class they are a typed
turn, a turn that ends interpreting, the push-to-talk key, a disconnected listener and shutdown. In
`ReplyManager` they are the end of playback, a reply that is handed back, and a service that is lost
or restarts. `Session` also cancels the reply after the machine has slept.
"""

from typing import Literal

from schemas import hearing
from schemas.base import Event
from services.broker.conversation import Conversation
from services.broker.replies.manager import ReplyManager
from services.broker.replies.reply import Reply, Stage
from services.broker.turn_taking import words
from services.broker.turn_taking.endpointing import Endpointing
from services.broker.turn_taking.user_turn import TIMEOUT_S, PreemptiveGeneration, UserTurn
from services.runtime.service import Publish
from services.text.yes_no import has_assent

Dismissal = Literal["noise", "echo", "backchannel"]

AFTERTHOUGHT_S = 1.3  # speech that resumes this soon after a turn continues that turn
CERTAIN_WORDS = 3  # a partial transcript with fewer may be a misheard backchannel or noise


class TurnStateMachine:
    def __init__(
        self,
        replies: ReplyManager,
        conversation: Conversation,
        preemptive: PreemptiveGeneration,
        endpointing: Endpointing,
        emit: Publish,
    ) -> None:
        self._replies = replies
        self._conversation = conversation
        self._preemptive = preemptive
        self._emit = emit
        self._endpointing = endpointing
        self._user_turn: UserTurn | None = None
        self._closed_through = -1
        self._pressed_at: float | None = None  # while the push-to-talk key is down
        self._interrupted_by_key: Reply | None = None

    @property
    def due(self) -> float | None:
        return self._replies.due or (self._user_turn.over_at if self._user_turn else None)

    @property
    def user_turn(self) -> UserTurn | None:
        return self._user_turn

    @property
    def is_idle(self) -> bool:
        return not self._replies.reply and not self._user_turn

    @property
    def hears_an_echo(self) -> bool:
        return self._user_turn is not None and self._dismissal(self._user_turn) == "echo"

    def handle(self, event: Event, now: float) -> None:
        turn = self._user_turn
        match event:
            case hearing.UserTyped():
                self._answer_typed(event, now)
            case hearing.UserStartedSpeaking():
                turn = turn or self._open_turn(event.segment, event.maybe_echo, now)
                turn.start_segment(event.segment, now)
            case hearing.UserPaused() if turn and event.segment == turn.segment:
                turn.pause(event.silence_s, now)
            case hearing.EndingJudged() if turn and event.segment == turn.segment:
                turn.sounds_over = event.probability
            case hearing.PartialTranscript() | hearing.FinalTranscript():
                if event.first_segment > self._closed_through:
                    turn = turn or self._open_turn(event.first_segment, False, now)
                    final = isinstance(event, hearing.FinalTranscript)
                    turn.add_transcript(event.first_segment, event.segment, event.text, final, now)
            case _:
                self._replies.handle(event, now)

    def handle_whole_turn(
        self, transcript: hearing.FinalTranscript, ended_at: float, now: float
    ) -> None:
        """Commit a turn that is already known to be over."""
        self.handle(transcript, now)
        if self._user_turn:
            self._user_turn.ended_at = ended_at
            self._commit(self._user_turn, now)

    def handle_key(self, is_down: bool, now: float) -> None:
        """Pressing the push-to-talk key cancels the reply, and releasing it ends the turn."""
        if is_down == (self._pressed_at is not None):
            return
        self._pressed_at = now if is_down else None
        self._interrupted_by_key = self._replies.reply if is_down else None
        if is_down:
            self._replies.cancel(now)
        if self._user_turn:
            self._user_turn.handle_key(is_down, now)

    def listener_restarted(self) -> None:
        if self._user_turn:
            self._user_turn.shorten_timeout()

    def listener_disconnected(self, microphone: bool, now: float) -> None:
        """Drop speech that a disconnected machine missed, so it is not answered late or in part."""
        if not (turn := self._user_turn) or turn.is_final:
            return
        if microphone or turn.ended_at is not None:
            self._dismiss(turn, "noise", now)
        elif turn.text:  # keep the segment open, as the recogniser may be back for the rest
            self._open_turn(turn.segment, turn.maybe_echo, now)

    def advance(self, now: float) -> None:
        replies = self._replies
        replies.deliver(now)
        if self._user_turn and not (replies.reply and replies.reply.talks_over_user):
            self._advance_user_turn(self._user_turn, now)
            replies.deliver(now)  # the user's turn may have ended and released a reply
        about_to_speak = self._pressed_at is not None and now < self._pressed_at + TIMEOUT_S
        while not replies.reply or replies.at(Stage.SPECULATIVE):
            if not replies.announce_next(now, about_to_speak or self._user_turn is not None):
                break
            replies.deliver(now)

    def shut_down(self, now: float) -> None:
        """Record the reply and the user's turn that are still in progress."""
        self._replies.cancel(now)
        if self._user_turn and not self._dismissal(self._user_turn):
            self._conversation.record_user_turn(self._user_turn.turn_id, self._user_turn.text, now)

    def _open_turn(self, segment: int, maybe_echo: bool, now: float) -> UserTurn:
        self._user_turn = UserTurn(self._endpointing, f"s{segment}", segment, now, now, maybe_echo)
        self._user_turn.held, self._user_turn.interrupted_reply = (
            self._pressed_at is not None,
            self._interrupted_by_key,
        )
        return self._user_turn

    def _answer_typed(self, typed: hearing.UserTyped, now: float) -> None:
        self._replies.cancel(now)
        self._conversation.record_user_turn(typed.turn_id, typed.text, now)
        reply_id = f"{typed.turn_id}.1"
        reply = self._replies.answer(reply_id, typed.turn_id, typed.text, now, spoken=False)
        reply.asked_at, reply.requests = now, 1
        self._replies.release(reply, now)

    def _advance_user_turn(self, turn: UserTurn, now: float) -> None:
        self._replies.pause()
        over = now >= turn.over_at
        if dismissal := self._dismissal(turn):
            if over:
                self._dismiss(turn, dismissal, now)
            return
        if paused := self._replies.at(Stage.PAUSED):
            if not (over or turn.is_final or len(turn.new_text.split()) >= CERTAIN_WORDS):
                return
            self._yield_to_user(paused, turn, now)
        if (speculative := self._replies.reply) and not words.same(
            speculative.spoken_question, turn.text
        ):
            self._replies.cancel(now)
        if over:
            self._commit(turn, now)
        elif turn.is_worth_speculating(self._preemptive):
            self._request_reply(turn, now)

    def _dismissal(self, turn: UserTurn) -> Dismissal | None:
        text = turn.new_text
        if not turn.text or words.is_noise(turn.text):
            return "noise"
        if turn.interrupted_reply:
            return None
        paused = self._replies.at(Stage.PAUSED)
        current = self._replies.reply
        played = current if current and current.audible else self._replies.last
        if turn.maybe_echo and played and words.is_echo(text, played.just_played):
            return "echo"
        if paused and words.is_backchannel(text) and not (paused.just_asked and has_assent(text)):
            return "backchannel"
        return None

    def _dismiss(self, turn: UserTurn, reason: Dismissal, now: float) -> None:
        self._user_turn, self._closed_through = None, turn.segment
        self._emit(hearing.SpeechDismissed(segment=turn.segment, reason=reason))
        if paused := self._replies.at(Stage.PAUSED):
            self._replies.release(paused, now)
        else:
            self._replies.cancel(now)

    def _yield_to_user(self, reply: Reply, turn: UserTurn, now: float) -> None:
        turn.interrupted_reply = reply
        told_to_stop = words.is_stop(turn.new_text)
        if reply.spoken_question and reply.turn_id and reply.asked_at and not told_to_stop:
            pause_s = turn.started_at - reply.asked_at
            if pause_s < AFTERTHOUGHT_S:
                self._endpointing.record_pause(pause_s, passed_for_an_ending=True)
            if pause_s < AFTERTHOUGHT_S or not reply.audible:
                turn.continue_turn(reply.turn_id, reply.spoken_question, reply.requests)
        self._replies.cancel(now, for_good=told_to_stop)

    def _commit(self, turn: UserTurn, now: float) -> None:
        self._user_turn, self._closed_through = None, turn.segment
        self._emit(hearing.UserFinishedSpeaking(segment=turn.segment, text=turn.text))
        if reply := self._request_reply(turn, now):
            reply.spoken_question, reply.asked_at = turn.text, turn.key_released_at or turn.ended_at
            reply.requests = turn.requests
            reply.stages |= turn.stages
            self._replies.release(reply, now)
        self._conversation.record_user_turn(turn.turn_id, turn.text, now)
        self._endpointing.finish_turn()

    def _request_reply(self, turn: UserTurn, now: float) -> Reply | None:
        """Return the speculative reply to the turn so far, or open a new one."""
        if not self._replies.reply and not turn.wants_silence:
            turn.requests += 1
            reply_id = f"{turn.turn_id}.{turn.requests}"
            reply = self._replies.answer(reply_id, turn.turn_id, turn.text, now, spoken=True)
            reply.spoken_question = turn.text
        return self._replies.reply
