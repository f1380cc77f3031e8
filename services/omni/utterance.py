"""What the model says between two `listen`s: its text, its audio, and when playback may start."""

import bisect
import re
from dataclasses import dataclass, field

import numpy as np

from schemas.base import Event
from schemas.replies import ReplyFinished, ReplyText, SpeechAudio
from services.chat.speakable import Speakable
from services.omni.protocol import OUTPUT_RATE
from services.speech.pcm import Samples, to_pcm

MIN_PRE_ROLL_S, MAX_PRE_ROLL_S = 0.25, 0.8
PRE_ROLL_MARGIN_S = 0.1  # added to the worst lateness, for the bus, a frame and the resampler
PRE_ROLL_DECAY = 0.8  # per utterance
MAX_DURATION_S, MAX_UTTERANCE_LENGTH = 600, 100_000  # no session lasts longer
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]+")  # Chinese and Japanese have no spaces


class PreRoll:
    """Audio arrives no faster than it plays, so playback is delayed by its recent lateness."""

    def __init__(self) -> None:
        self.seconds = MIN_PRE_ROLL_S

    def learn(self, lateness_s: float) -> None:
        wanted_s = max(lateness_s + PRE_ROLL_MARGIN_S, PRE_ROLL_DECAY * self.seconds)
        self.seconds = min(max(wanted_s, MIN_PRE_ROLL_S), MAX_PRE_ROLL_S)


@dataclass
class Utterance:
    began_at: float
    pre_roll_s: float
    is_remark: bool  # it answers nothing that the user said
    complete: bool = False
    begun: bool = False  # some of the utterance has been published
    text: str = ""
    sound_s: float = 0
    lateness_s: float = 0  # the worst delay of any piece, had the first been played at once
    _first_sound_at: float | None = None
    _speakable: Speakable = field(default_factory=lambda: Speakable(may_call_tools=False))
    _reasoning: bool = False
    _unsent: list[bytes] = field(default_factory=list)
    _text_sent: int = 0
    _all_sent: bool = False
    _marks: list[tuple[float, int]] = field(default_factory=lambda: [(0, 0)])  # seconds, characters

    @property
    def is_overlong(self) -> bool:
        return self.sound_s > MAX_DURATION_S or len(self.text) > MAX_UTTERANCE_LENGTH

    @property
    def playable_at(self) -> float | None:
        if self._first_sound_at is None:
            return None
        return self._first_sound_at + (0 if self.complete else self.pre_roll_s)

    def add_text(self, text: str) -> None:
        sayable = self._speakable.feed(text)
        self.text = (self.text + sayable).lstrip()
        if text.strip():
            self._reasoning = not sayable.strip()

    def add_sound(self, samples: Samples, now: float) -> None:
        """Audio that follows leaked reasoning is assumed to read it aloud, and is dropped."""
        if self._reasoning or not len(samples):
            return
        if self._first_sound_at is None:
            self._first_sound_at = now
        self.lateness_s = max(self.lateness_s, now - self._first_sound_at - self.sound_s)
        self.sound_s += len(samples) / OUTPUT_RATE
        self._marks.append((self.sound_s, len(self.text)))
        # A second at a time, as the gateway's messages may be larger than the bus's.
        self._unsent += map(
            to_pcm, np.split(samples, range(OUTPUT_RATE, len(samples), OUTPUT_RATE))
        )

    def take(self, reply_id: str, now: float) -> list[Event]:
        """Return the events for the text and audio that have not been published yet."""
        if self._all_sent or self.playable_at is None or now < self.playable_at:
            return []
        text, sound = self.text[self._text_sent :], self._unsent
        self.begun, self._all_sent = True, self.complete
        self._text_sent, self._unsent = len(self.text), []
        events: list[Event] = [ReplyText(reply_id=reply_id, text=text)] if text else []
        events += (SpeechAudio(reply_id=reply_id, pcm=it, sample_rate=OUTPUT_RATE) for it in sound)
        if self.complete:
            events.append(ReplyFinished(reply_id=reply_id))
            events.append(
                SpeechAudio(reply_id=reply_id, pcm=b"", sample_rate=OUTPUT_RATE, last=True)
            )
        return events

    def characters_in(self, heard_s: float) -> int:
        """Estimate the text heard, in whole words. Audio is assumed to say the text before it."""
        reached = np.interp(heard_s, *np.transpose(self._marks))
        ends = [0, *(word.end() for word in _WORD.finditer(self.text))]
        return ends[bisect.bisect(ends, reached) - 1]
