"""Turns the conversation into the robot's mood, and the reply's sound into its loudness."""

import bisect
import math

import numpy as np

from schemas import replies
from schemas.base import Event
from services.robot.choreographer import LAG_S, TICK_S, Mood
from services.runtime.turn_state import TurnStateTracker
from services.speech.pcm import from_pcm

PROGRESS_GAP_S = 0.25  # the player reports every 0.1 s, so a longer gap means that it has stopped
ECHO_TAIL_S = 0.3  # covers the room's echo and the age of a direction reading
QUIET_DB, LOUD_DB = -35.0, -12.0  # between syllables, and Piper's stressed vowels
MAX_LEVELS = round(3600 / TICK_S)  # the antennas keep still past an hour of one reply


class LoudnessEnvelope:
    """How loud a reply is at each moment of its sound, from 0 to 1."""

    def __init__(self) -> None:
        self._edges_s = [0.0]
        self._levels: list[float] = []

    def add(self, piece: replies.SpeechAudio) -> None:
        size = round(piece.sample_rate * TICK_S)
        if size < 1 or not piece.pcm or len(piece.pcm) % 2 or len(self._levels) > MAX_LEVELS:
            return
        samples = from_pcm(piece.pcm)
        edges = np.append(np.arange(0, len(samples), size), len(samples))
        power = np.add.reduceat(samples**2, edges[:-1]) / np.diff(edges)
        self._levels += np.interp(10 * np.log10(power + 1e-9), (QUIET_DB, LOUD_DB), (0, 1)).tolist()
        self._edges_s += (self._edges_s[-1] + edges[1:] / piece.sample_rate).tolist()

    def at(self, position_s: float) -> float:
        index = bisect.bisect(self._edges_s, position_s) - 1
        return self._levels[index] if 0 <= index < len(self._levels) else 0


class Expression:
    inputs = (
        *TurnStateTracker.inputs,
        *(replies.ReplyOpened, replies.SpeechAudio, replies.PlaybackProgress),
    )

    def __init__(self) -> None:
        self._tracker = TurnStateTracker()
        self._reply_id: str | None = None
        self._envelope = LoudnessEnvelope()
        self._audible_until = -math.inf
        self._played_to_end = False
        self._reply_began_at = 0.0  # when its first sample was heard, had it never been paused

    def handle(self, event: Event, now: float) -> None:
        self._tracker.handle(event, now)
        match event:
            case replies.ReplyOpened():
                self._reply_id, self._envelope = event.reply_id, LoudnessEnvelope()
                self._played_to_end = False
            case replies.SpeechAudio(reply_id=self._reply_id):
                self._envelope.add(event)
            case replies.PlaybackProgress():
                self._audible_until = now + event.output_latency_s + PROGRESS_GAP_S
                if event.reply_id == self._reply_id:
                    self._played_to_end = event.finished
                    self._reply_began_at = now + event.output_latency_s - event.played_s

    def mood(self, now: float) -> Mood:
        if self._is_speaking(now):
            return Mood.SPEAKING
        state = self._tracker.state(now)
        if state.user != "silent":
            return Mood.LISTENING
        return Mood.THINKING if state.agent == "thinking" else Mood.IDLE

    def loudness(self, now: float) -> float:
        """The level of the sound that will be heard by the time that the antennas have moved."""
        if not self._is_speaking(now) or now >= self._audible_until:
            return 0
        return self._envelope.at(now + LAG_S.left_antenna - self._reply_began_at)

    def own_voice_is_audible(self, now: float) -> bool:
        return now < self._audible_until + ECHO_TAIL_S

    def _is_speaking(self, now: float) -> bool:
        """The broker ends a reply while its last samples are still in the output buffer."""
        is_draining = self._played_to_end and now < self._audible_until
        return is_draining or self._tracker.state(now).agent == "speaking"
