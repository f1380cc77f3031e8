"""A room in a closed loop, faster than real time: what is played comes back as echo."""

import numpy as np

from schemas.hearing import SPEECH_RATE, UserAudio, UserStartedSpeaking
from schemas.listening import ListeningChanged
from schemas.replies import ReplyOpened, ReplyReleased, SpeechAudio
from services.audio.devices.base import Format
from services.audio.duplex import OPEN_MICROPHONE, Duplex
from services.audio.frames import FRAME
from services.speech.pcm import from_pcm, to_pcm

HISS = 10 ** (-66 / 20)
SEARCH_TAKES = 20  # frames


def silence(seconds):
    return np.zeros(round(seconds * SPEECH_RATE), np.float32)


def echo_path(gain_db, delay_s=0.12):
    """A direct sound, then 100 ms of ringing."""
    response = np.random.default_rng(0).normal(0, 0.04, 1600) * np.exp(-np.arange(1600) / 400)
    response[0] = 1
    return np.r_[silence(delay_s), response / np.linalg.norm(response) * 10 ** (gain_db / 20)]


def listening(mode, muted=False):
    return ListeningChanged(mode=mode, muted=muted, open=False, wake_phrase="Hey Deskmate")


class Room:
    """Times are in frames. With no `echo` the user wears headphones."""

    def __init__(self, vad, echo=None, hiss=HISS, listening=OPEN_MICROPHONE, spotter=None):
        self.echo, self.hiss, self.spotter = echo, hiss, spotter
        self._findings = {}  # by the frame at which each is due
        self.events, self.microphone, self.loudspeaker = [], [], []
        self.duplex = Duplex(
            Format(SPEECH_RATE), vad, 1, lambda e: self.events.append((self.now, e)), listening
        )
        self._returning = np.zeros(SPEECH_RATE)
        self._random = np.random.default_rng(0)

    @property
    def now(self):
        return len(self.loudspeaker)

    def say(self, samples):
        for frame in np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME):
            heard = frame + self._returning[:FRAME] + self._random.normal(0, self.hiss, FRAME)
            self.microphone.append(heard.astype(np.float32))
            played = self.duplex.step(self.microphone[-1])
            self.loudspeaker.append(played)
            if search := self.duplex.next_search():
                self._findings[self.now + SEARCH_TAKES] = self.spotter.search(search)
            if finding := self._findings.pop(self.now, None):
                self.duplex.handle(finding)
            self._returning = np.r_[self._returning[FRAME:], np.zeros(FRAME)]
            if self.echo is not None and played.any():
                echo = np.convolve(np.tanh(1.5 * played) / 1.5, self.echo)  # a cheap loudspeaker
                self._returning[: len(echo)] += echo

    def wait(self, seconds):
        self.say(silence(seconds))

    def reply(self, samples, reply_id="r", chime=False):
        pcm = to_pcm(samples)
        self.duplex.handle(ReplyOpened(reply_id=reply_id, turn_id="t", chime=chime))
        self.duplex.handle(
            SpeechAudio(reply_id=reply_id, pcm=pcm, sample_rate=SPEECH_RATE, last=True)
        )
        self.duplex.handle(ReplyReleased(reply_id=reply_id))

    def times(self, kind):
        return [time for time, event in self.events if isinstance(event, kind)]

    def all(self, kind):
        return [event for _, event in self.events if isinstance(event, kind)]

    @property
    def woke_at(self):
        changes = ((time, it) for time, it in self.events if isinstance(it, ListeningChanged))
        return next((time for time, state in changes if state.open), None)

    @property
    def segments(self):
        return self.all(UserStartedSpeaking)

    @property
    def sent(self):
        return from_pcm(b"".join(piece.pcm for piece in self.all(UserAudio)))
