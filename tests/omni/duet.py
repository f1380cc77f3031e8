"""The real broker, relay and player, and the strict gateway's worker, on a made-up clock."""

import json
from collections import deque

import numpy as np

from schemas import hearing, replies
from schemas.tool_calls import CallsRequested
from services.audio.player import Player
from services.audio.voice_activity import VoiceActivity
from services.omni.protocol import OUTPUT_RATE, read, session_init
from services.omni.relay import Relay
from services.omni.session import GatewaySession
from services.omni.session_limits import SessionLimits
from services.speech.pcm import to_pcm
from tests.broker.timeline import Timeline
from tests.omni.gateway import Worker, answers_in

STEP_S = 0.01
LOCAL = "A local answer."
SPEECH = to_pcm(np.full(160, 0.2, np.float32))


class Duet(Timeline):
    """It stands in for `foreground` and `tts`. `commands` maps what is said to its call."""

    def __init__(self, *answers, lag_s=0.3, echoes_ids=True, proactive=False):
        self.lag_s, self.commands, self.played = lag_s, {}, []
        self._bus, self._downlink = deque(), deque()
        self._voice, self._own = VoiceActivity.NONE, set()
        self.relay = Relay(proactive, self._post)
        self._player = Player(OUTPUT_RATE, 0, self._post)
        super().__init__(services=("audio", "asr", "tts", "vision", "omni"))
        self._answers, self._echoes_ids = [list(it) for it in answers], echoes_ids
        self.connect()

    def connect(self):
        self.disconnect()
        self.worker = Worker("audio", self._answers, self._echoes_ids)
        self.worker.take(session_init("You are a helpful assistant.", None))
        self.relay.session = GatewaySession(
            SessionLimits("audio", self.now, "", 0), False, self._post, self.now
        )

    def disconnect(self):
        self._downlink.clear()
        self.relay.disconnect(self.now)
        self.send()

    def _emitted(self, event):
        super()._emitted(event)
        self._bus.append((event, False))

    def _post(self, event):
        self.events.append(event)
        self._bus.append((event, True))

    def send(self, *events):
        self._bus.extend((event, True) for event in events)
        while self._bus:
            event, for_the_broker = self._bus.popleft()
            if for_the_broker:
                self.session.handle(event, self.now)
            if isinstance(event, Relay.inputs) and "omni" in self.pids:
                self.relay.handle(event, self.now)
            self._player.handle(event)
            self._stand_in(event)

    def _stand_in(self, event):
        reply = {"reply_id": getattr(event, "reply_id", None)}
        match event:
            case replies.ReplyOpened(question=text) if text in self.commands:
                self._post(CallsRequested(**reply, calls=(self.commands[text],)))
            case replies.ReplyOpened(for_omni=True):
                self._post(replies.ReplyHandedOver(**reply))
            case replies.ReplyOpened(question=str()):
                self._post(replies.ReplyText(**reply, text=LOCAL))
                self._post(replies.ReplyFinished(**reply))
            case replies.ReplyHandedOver():
                self._own.add(event.reply_id)
            case replies.ReplyFinished() if event.reply_id not in self._own:
                self._post(
                    replies.SpeechAudio(**reply, pcm=bytes(16_000), sample_rate=8000, last=True)
                )
            case replies.PlaybackProgress(finished=True) if event.reply_id not in self._own:
                self._post(replies.ReplyHeard(**reply, characters=0, finished=True))

    def wait(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.now += STEP_S
            if self._voice is VoiceActivity.SPEAKING:
                self.send(hearing.UserAudio(segment=self.segment, pcm=SPEECH))
            if "omni" in self.pids:
                self._run_omni()
            if round(self.now / STEP_S) % 100 == 0:
                self.beat()
            if (due := self.session.due) is not None and due <= self.now:
                self.session.tick(self.now)
            self.played.append(self._player.step(self._voice))
            self.send()

    def _run_omni(self):
        if (session := self.relay.session) and (unit := session.next_input(self.now, False)):
            self._downlink.extend((self.now + self.lag_s, it) for it in self.worker.take(unit))
        while self._downlink and self._downlink[0][0] <= self.now:
            self.relay.handle_delta(read(json.dumps(self._downlink.popleft()[1])), self.now)
        if (due := self.relay.due) is not None and due <= self.now:
            self.relay.tick(self.now)

    def begin(self, maybe_echo=False):
        self._voice = VoiceActivity.SPEAKING
        super().begin(maybe_echo)

    def end(self, text, sounds_over=0.99):
        self._voice = VoiceActivity.NONE
        super().end(text, sounds_over)

    def heard(self):
        """Which of the gateway's answers have been played since this was last asked."""
        played, self.played = self.played, []
        return answers_in(np.concatenate(played))

    @property
    def said(self):
        return [turn.text.strip() for turn in self.recorded if turn.role == "assistant"]
