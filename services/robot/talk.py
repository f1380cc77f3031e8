"""What the talk is doing, read from the bus. Each mood has a deadline, in case an event is lost."""

import bisect
import math

import numpy as np

from schemas import hearing, replies
from schemas.base import Event
from services.robot.choreographer import LAG_S, TICK_S, Mood
from services.speech.pcm import from_pcm

LONGEST_SEGMENT_S = 60.0
LONGEST_PAUSE_S = 3.0  # the broker has judged the turn by then
LONGEST_THOUGHT_S = 60.0
SYNTHESIS_S = 1.5  # a written reply that has not sounded by then has no voice
PROGRESS_GAP_S = 0.25  # the player reports every 0.1 s, so a longer silence is a halt
RINGING_S = 0.3  # the room's echo, and the age of a reading of direction
QUIET_DB, LOUD_DB = -35.0, -12.0  # between syllables, and Piper's stressed vowels
MOST_LEVELS = round(3600 / TICK_S)  # the antennas keep still past an hour of one reply


class Envelope:
    """How loud a reply is at each moment of its sound, from 0 to 1."""

    def __init__(self) -> None:
        self._edges_s = [0.0]
        self._levels: list[float] = []

    def add(self, piece: replies.SpeechAudio) -> None:
        size = round(piece.sample_rate * TICK_S)
        if size < 1 or not piece.pcm or len(piece.pcm) % 2 or len(self._levels) > MOST_LEVELS:
            return
        samples = from_pcm(piece.pcm)
        edges = np.append(np.arange(0, len(samples), size), len(samples))
        power = np.add.reduceat(samples**2, edges[:-1]) / np.diff(edges)
        self._levels += np.interp(10 * np.log10(power + 1e-9), (QUIET_DB, LOUD_DB), (0, 1)).tolist()
        self._edges_s += (self._edges_s[-1] + edges[1:] / piece.sample_rate).tolist()

    def at(self, position_s: float) -> float:
        index = bisect.bisect(self._edges_s, position_s) - 1
        return self._levels[index] if 0 <= index < len(self._levels) else 0


class Talk:
    def __init__(self) -> None:
        self._listening_until = -math.inf
        self._answering_until = -math.inf
        self._sounding_until = -math.inf
        self._reply_began_at = 0.0  # when its first sample was heard, had it never halted
        self._open(None)

    def handle(self, event: Event, now: float) -> None:
        match event:
            case hearing.UserStartedSpeaking():
                self._listening_until = now + LONGEST_SEGMENT_S
            case hearing.UserPaused():
                self._listening_until = now + LONGEST_PAUSE_S
            case hearing.UserFinishedSpeaking() | hearing.SpeechDismissed():
                self._listening_until = now
            case replies.ReplyOpened():
                self._open(event.reply_id)
            case replies.PlaybackProgress():
                self._sounding_until = now + event.output_latency_s + PROGRESS_GAP_S
        if getattr(event, "reply_id", "") == self._reply_id:
            self._follow_reply(event, now)

    def mood(self, now: float) -> Mood:
        is_answering = self._released and now < self._answering_until
        # Waiting for the next sentence to be made is no reason to look away and think again.
        if self._playing and (is_answering or now < self._sounding_until):
            return Mood.SPEAKING
        if now < self._listening_until:
            return Mood.LISTENING
        return Mood.THINKING if is_answering else Mood.IDLE

    def loudness(self, now: float) -> float:
        """Of what will leave the loudspeaker by the time that the antennas have moved."""
        if not self._playing or now >= self._sounding_until:
            return 0
        return self._envelope.at(now + LAG_S.left_antenna - self._reply_began_at)

    def own_voice_is_audible(self, now: float) -> bool:
        return now < self._sounding_until + RINGING_S

    def _open(self, reply_id: str | None) -> None:
        self._reply_id = reply_id
        self._envelope = Envelope()
        self._released = self._written = self._playing = False

    def _follow_reply(self, event: Event, now: float) -> None:
        match event:
            case replies.SpeechAudio():
                self._envelope.add(event)
            case replies.ReplyReleased():
                self._released = True
            case replies.ReplyFinished():
                self._written = True
            case replies.ReplyPaused() | replies.ReplyCancelled():
                self._released = self._playing = False
            case replies.PlaybackProgress():
                self._playing = self._released
                self._released &= not event.finished
                self._reply_began_at = now + event.output_latency_s - event.played_s
        self._answering_until = now + (SYNTHESIS_S if self._written else LONGEST_THOUGHT_S)
