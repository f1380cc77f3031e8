"""The turn state machine. Events and a time go in, events come out, and nothing else happens.

The state is two things, each present or not: the user's open `UserTurn`, and one `Reply`.

    speech  reply
    -       -          idle: whatever waits for the floor is said
    open    -          listening
    open    GUESSED    answering ahead, in case the silence is the end of the turn
    -       RELEASED   thinking, then speaking
    open    PAUSED     the user spoke over it: real words cut it, anything else lets it carry on
    open    RELEASED   an interjection that the user asked for; their turn waits for its end

Each event only updates those two. `advance` then makes every transition, so the order in which
evidence arrives does not matter. Every state but idle has a deadline.
"""

from typing import Literal

from schemas import hearing
from schemas.base import Event
from services.broker.conversation import Conversation
from services.broker.replies.manager import ReplyManager
from services.broker.replies.reply import Reply, Stage
from services.broker.turn_taking import words
from services.broker.turn_taking.endpointing import Endpointing
from services.broker.turn_taking.user_turn import PATIENCE_S, PreemptiveGeneration, UserTurn
from services.runtime.service import Publish
from services.text.yes_no import has_assent

Dismissal = Literal["noise", "echo", "backchannel"]

AFTERTHOUGHT_S = 1.3  # speech that resumes this soon after a turn is more of that turn
CERTAIN_WORDS = 3  # a partial transcript with fewer may be a nod or a noise, misheard


class TurnStateMachine:
    def __init__(
        self,
        speaker: ReplyManager,
        conversation: Conversation,
        guessing: PreemptiveGeneration,
        endings: Endpointing,
        emit: Publish,
    ) -> None:
        self._speaker = speaker
        self._conversation = conversation
        self._guessing = guessing
        self._emit = emit
        self._endings = endings
        self._speech: UserTurn | None = None
        self._closed_through = -1
        self._pressed_at: float | None = None  # while the push-to-talk key is down
        self._cut_by_key: Reply | None = None

    @property
    def due(self) -> float | None:
        return self._speaker.due or (self._speech.over_at if self._speech else None)

    @property
    def user_turn(self) -> UserTurn | None:
        return self._speech

    @property
    def is_idle(self) -> bool:
        return not self._speaker.reply and not self._speech

    @property
    def hears_an_echo(self) -> bool:
        return self._speech is not None and self._dismissal(self._speech) == "echo"

    def take(self, event: Event, now: float) -> None:
        speech = self._speech
        match event:
            case hearing.UserTyped():
                self._answer_in_writing(event, now)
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
            case _:
                self._speaker.follow(event, now)

    def take_whole_turn(self, turn: hearing.FinalTranscript, ended_at: float, now: float) -> None:
        """A turn that is already known to be over."""
        self.take(turn, now)
        if self._speech:
            self._speech.ended_at = ended_at
            self._conclude(self._speech, now)

    def follow_key(self, is_down: bool, now: float) -> None:
        """Pressing it takes the floor, and letting go ends the turn."""
        if is_down == (self._pressed_at is not None):
            return
        self._pressed_at = now if is_down else None
        self._cut_by_key = self._speaker.reply if is_down else None
        if is_down:
            self._speaker.cut(now)
        if self._speech:
            self._speech.follow_key(is_down, now)

    def listener_restarted(self) -> None:
        if self._speech:
            self._speech.expect_no_more()

    def listener_away(self, microphone: bool, now: float) -> None:
        """Speech that another machine missed is not answered late, or by its first half."""
        if not (speech := self._speech) or speech.is_final:
            return
        if microphone or speech.ended_at is not None:
            self._dismiss(speech, "noise", now)
        elif speech.text:  # its segment stays open, as the recogniser may be back for the rest
            self._open_speech(speech.segment, speech.maybe_echo, now)

    def advance(self, now: float) -> None:
        speaker = self._speaker
        speaker.deliver(now)
        if self._speech and not (speaker.reply and speaker.reply.talks_over_user):
            self._weigh(self._speech, now)
            speaker.deliver(now)  # the weighing may have released a reply
        about_to_speak = self._pressed_at is not None and now < self._pressed_at + PATIENCE_S
        while not speaker.reply or speaker.at(Stage.GUESSED):
            if not speaker.announce_next(now, about_to_speak or self._speech is not None):
                break
            speaker.deliver(now)

    def shut_down(self, now: float) -> None:
        """Nothing that was said is left out of the record."""
        self._speaker.cut(now)
        if self._speech and not self._dismissal(self._speech):
            self._conversation.user_said(self._speech.turn_id, self._speech.text, now)

    def _open_speech(self, segment: int, maybe_echo: bool, now: float) -> UserTurn:
        self._speech = UserTurn(self._endings, f"s{segment}", segment, now, now, maybe_echo)
        self._speech.held, self._speech.cut_off = self._pressed_at is not None, self._cut_by_key
        return self._speech

    def _answer_in_writing(self, typed: hearing.UserTyped, now: float) -> None:
        self._speaker.cut(now)
        self._conversation.user_said(typed.turn_id, typed.text, now)
        reply_id = f"{typed.turn_id}.1"
        reply = self._speaker.answer(reply_id, typed.turn_id, typed.text, now, spoken=False)
        reply.asked_at, reply.requests = now, 1
        self._speaker.release(reply, now)

    def _weigh(self, speech: UserTurn, now: float) -> None:
        self._speaker.pause()
        over = now >= speech.over_at
        if dismissal := self._dismissal(speech):
            if over:
                self._dismiss(speech, dismissal, now)
            return
        if paused := self._speaker.at(Stage.PAUSED):
            if not (over or speech.is_final or len(speech.new_text.split()) >= CERTAIN_WORDS):
                return
            self._give_way(paused, speech, now)
        if (guess := self._speaker.reply) and not words.same(guess.spoken_question, speech.text):
            self._speaker.cut(now)
        if over:
            self._conclude(speech, now)
        elif speech.is_worth_a_guess(self._guessing):
            self._ask(speech, now)

    def _dismissal(self, speech: UserTurn) -> Dismissal | None:
        text = speech.new_text
        if not speech.text or words.is_noise(speech.text):
            return "noise"
        if speech.cut_off:
            return None
        paused = self._speaker.at(Stage.PAUSED)
        current = self._speaker.reply
        played = current if current and current.audible else self._speaker.last
        if speech.maybe_echo and played and words.is_echo(text, played.just_played):
            return "echo"
        if paused and words.is_nod(text) and not (paused.just_asked and has_assent(text)):
            return "backchannel"
        return None

    def _dismiss(self, speech: UserTurn, reason: Dismissal, now: float) -> None:
        self._speech, self._closed_through = None, speech.segment
        self._emit(hearing.SpeechDismissed(segment=speech.segment, reason=reason))
        if paused := self._speaker.at(Stage.PAUSED):
            self._speaker.release(paused, now)
        else:
            self._speaker.cut(now)

    def _give_way(self, reply: Reply, speech: UserTurn, now: float) -> None:
        speech.cut_off = reply
        told_to_stop = words.is_stop(speech.new_text)
        if reply.spoken_question and reply.turn_id and reply.asked_at and not told_to_stop:
            pause_s = speech.started_at - reply.asked_at
            if pause_s < AFTERTHOUGHT_S:
                self._endings.note_pause(pause_s, passed_for_an_ending=True)
            if pause_s < AFTERTHOUGHT_S or not reply.audible:
                speech.continue_turn(reply.turn_id, reply.spoken_question, reply.requests)
        self._speaker.cut(now, for_good=told_to_stop)

    def _conclude(self, speech: UserTurn, now: float) -> None:
        self._speech, self._closed_through = None, speech.segment
        self._emit(hearing.UserFinishedSpeaking(segment=speech.segment, text=speech.text))
        if reply := self._ask(speech, now):
            reply.spoken_question, reply.asked_at = speech.text, speech.let_go_at or speech.ended_at
            reply.requests = speech.requests
            reply.stages |= speech.stages
            self._speaker.release(reply, now)
        self._conversation.user_said(speech.turn_id, speech.text, now)
        self._endings.note_turn()

    def _ask(self, speech: UserTurn, now: float) -> Reply | None:
        """The reply to the speech so far: the guess that there is, or a new one."""
        if not self._speaker.reply and not speech.wants_silence:
            speech.requests += 1
            reply_id = f"{speech.turn_id}.{speech.requests}"
            reply = self._speaker.answer(reply_id, speech.turn_id, speech.text, now, spoken=True)
            reply.spoken_question = speech.text
        return self._speaker.reply
