"""Matches the model's utterances, which come at any time, to the replies that are handed over.

Only the broker decides whose turn it is. An utterance is held until a released reply claims it. If
an utterance is interrupted, talked over or never claimed, it is dropped and the model's output is
suppressed. A reply that gets no utterance is handed back.
"""

import math
from dataclasses import dataclass

from schemas import replies
from schemas.base import Event
from schemas.hearing import SpeechDismissed, UserAudio, UserFinishedSpeaking, UserPaused
from schemas.listening import ListeningChanged
from schemas.preview import Snapshot
from schemas.translation import TranslateModeChanged
from services.omni.protocol import GatewayMessage
from services.omni.session import GatewaySession
from services.omni.utterance import PreRoll, Utterance
from services.runtime.service import Publish
from services.speech.pcm import from_pcm

# How long a released reply waits for the model. After a barge-in, the current unit, the forced
# unit, the next unit and the model can each take a second.
REPLY_TIMEOUT_S = 5.0
HELD_S = 4.0  # the longest silence that ends a turn, plus the time to recognise the turn
ANSWERS_FOR_S = 8.0  # an utterance that begins this soon after the user spoke counts as an answer
BETWEEN_REMARKS_S = 20.0
QUIET_S = 3.0  # longer than any pause inside a turn
CONVERSATION_S = 10.0  # after the last word of either side


@dataclass
class _RelayedReply:
    id: str
    is_remark: bool
    handed_over: bool = False
    released_at: float | None = None
    utterance: Utterance | None = None
    heard: int = 0  # characters

    @property
    def give_up_at(self) -> float | None:
        if not self.handed_over or self.released_at is None:
            return None
        return (
            None if self.utterance and self.utterance.begun else self.released_at + REPLY_TIMEOUT_S
        )


class Relay:
    inputs = (
        *(UserAudio, UserPaused, UserFinishedSpeaking, SpeechDismissed),
        *(ListeningChanged, TranslateModeChanged, Snapshot),
        *(replies.ReplyOpened, replies.ReplyHandedOver, replies.ReplyReleased),
        *(replies.ReplyCancelled, replies.PlaybackProgress),
    )

    def __init__(self, proactive: bool, publish: Publish) -> None:
        self.session: GatewaySession | None = None
        self._proactive = proactive
        self._publish = publish
        self._pre_roll = PreRoll()
        self._reply: _RelayedReply | None = None
        self._incoming: Utterance | None = None  # the utterance that the model is still producing
        self._held: Utterance | None = None  # an utterance that no reply has claimed yet
        self._interpreting = False
        self._in_a_turn = False
        self._heard_the_turn = False  # the session has heard the turn from its first word
        self._user_spoke_at = self._anyone_spoke_at = self._remarked_at = -math.inf
        self._key_up_at: float | None = -math.inf  # None while the talk key is down

    @property
    def due(self) -> float | None:
        dues = [self._held_until]
        if (reply := self._reply) and reply.give_up_at is not None:
            dues += [reply.give_up_at, reply.utterance.playable_at if reply.utterance else None]
        return min((due for due in dues if due is not None), default=None)

    @property
    def _held_until(self) -> float | None:
        """No turn ends while the talk key is down, so an answer waits for the release."""
        if not (held := self._held):
            return None
        if held.is_remark:
            return held.began_at + HELD_S
        return None if self._key_up_at is None else max(held.began_at, self._key_up_at) + HELD_S

    def is_quiet(self, now: float) -> bool:
        awaited = self._reply and self._reply.give_up_at is not None
        return not (awaited or self._incoming) and now >= self._anyone_spoke_at + QUIET_S

    def in_conversation(self, now: float) -> bool:
        return now < self._anyone_spoke_at + CONVERSATION_S

    def disconnect(self, now: float) -> None:
        """End the session. Audio that has already arrived is still played."""
        self.session, self._heard_the_turn = None, False
        self._finish_incoming()
        self.tick(now)

    def handle(self, event: Event, now: float) -> None:
        match event:
            case UserAudio():
                self._handle_audio(event, now)
            case UserPaused() if self.session:
                self.session.chunker.pause()
            case UserFinishedSpeaking() | SpeechDismissed():
                self._in_a_turn = False
            case TranslateModeChanged() if event.on != self._interpreting:
                self._interpreting, self._in_a_turn, self._heard_the_turn = event.on, False, False
            case ListeningChanged() if event.key_is_down != (self._key_up_at is None):
                self._key_up_at = None if event.key_is_down else now
            case Snapshot() if self.session:
                self.session.pictures.add(event, now)
            case replies.ReplyOpened():
                self._drop_reply()
                self._reply = _RelayedReply(event.reply_id, is_remark=event.turn_id is None)
            case _ if self._reply and getattr(event, "reply_id", None) == self._reply.id:
                self._handle_reply_event(self._reply, event, now)
        self.tick(now)

    def handle_delta(self, delta: GatewayMessage, now: float) -> None:
        if not (self.session and self.session.admits(delta, now)):
            return
        if delta.kind == "listen":
            self._finish_incoming()
        elif utterance := self._incoming or self._begin(self.session, now):
            if delta.kind == "text":
                utterance.add_text(delta.text or "")
            else:
                utterance.add_sound(delta.samples, now)
            if utterance.is_overlong:
                self._finish_incoming()
                self.session.suppressor.begin()
        self.tick(now)

    def tick(self, now: float) -> None:
        if (until := self._held_until) is not None and now >= until:
            self._drop_held()
        if not (reply := self._reply) or not reply.handed_over:
            return
        if reply.released_at is not None and not reply.utterance:
            self._claim(reply)
        for event in reply.utterance.take(reply.id, now) if reply.utterance else ():
            self._publish(event)
        may_come = reply.utterance or self._held or (self._heard_the_turn and not reply.is_remark)
        if not may_come or (reply.give_up_at is not None and now >= reply.give_up_at):
            self._drop_reply()
            self._publish(replies.ReplyHandedBack(reply_id=reply.id))

    def _handle_audio(self, audio: UserAudio, now: float) -> None:
        self._user_spoke_at = self._anyone_spoke_at = now
        listener = None if self._interpreting else self.session
        if not self._in_a_turn:
            self._in_a_turn, self._heard_the_turn = True, listener is not None
        if listener:
            if not listener.chunker.speaking:
                self._drop_held()
            listener.chunker.add(from_pcm(audio.pcm), now)

    def _handle_reply_event(self, reply: _RelayedReply, event: Event, now: float) -> None:
        match event:
            case replies.ReplyHandedOver():
                reply.handed_over = True
            case replies.ReplyReleased():
                reply.released_at = now
            case replies.ReplyCancelled():
                self._drop_reply()
            case replies.PlaybackProgress():
                self._anyone_spoke_at = now
                if reply.utterance:
                    self._report_heard(reply, reply.utterance, event)

    def _report_heard(
        self, reply: _RelayedReply, utterance: Utterance, progress: replies.PlaybackProgress
    ) -> None:
        heard = utterance.characters_in(progress.played_s - progress.output_latency_s)
        if progress.finished:
            heard, self._reply = len(utterance.text), None
        if heard != reply.heard or progress.finished:
            reply.heard = heard
            self._publish(
                replies.ReplyHeard(reply_id=reply.id, characters=heard, finished=progress.finished)
            )

    def _begin(self, session: GatewaySession, now: float) -> Utterance | None:
        reply = self._reply
        awaited = bool(reply and reply.give_up_at is not None and not reply.is_remark)
        is_remark = not awaited and now >= self._user_spoke_at + ANSWERS_FOR_S
        may_remark = self._proactive and now >= self._remarked_at + BETWEEN_REMARKS_S
        # While an answer is awaited, the broker decides whether new speech interrupts it.
        premature = session.chunker.has_new_speech and not awaited
        if (
            premature
            or self._interpreting
            or not (may_remark if is_remark else self._heard_the_turn)
        ):
            session.suppressor.begin()
            return None
        self._incoming = self._held = Utterance(now, self._pre_roll.seconds, is_remark)
        if is_remark:
            self._remarked_at = now
            self._publish(replies.AnnouncementRequested(text="", fresh_for_s=HELD_S, for_omni=True))
        return self._incoming

    def _claim(self, reply: _RelayedReply) -> None:
        if self._held and self._held.is_remark == reply.is_remark:
            reply.utterance, self._held = self._held, None

    def _finish_incoming(self) -> None:
        if not (utterance := self._incoming):
            return
        utterance.complete, self._incoming = True, None
        if utterance.sound_s:
            self._pre_roll.learn(utterance.lateness_s)
        elif utterance is self._held:
            self._held = None
        # The utterance was only leaked reasoning, and the answer may still follow.
        elif self._reply:
            self._reply.utterance = None

    def _drop_reply(self) -> None:
        reply, self._reply = self._reply, None
        if reply and reply.utterance:
            self._silence(reply.utterance)

    def _drop_held(self) -> None:
        held, self._held = self._held, None
        if held:
            self._silence(held)

    def _silence(self, utterance: Utterance) -> None:
        if utterance is self._incoming and self.session:
            self._pre_roll.learn(utterance.lateness_s)
            self._incoming = None
            self.session.suppressor.begin()
