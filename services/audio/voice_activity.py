"""Decides, frame by frame, whether the user is speaking.

Silero says whether a sound is speech. The signal level says when it starts and stops, about 50 ms
sooner than Silero does. Both must agree, so that neither a clatter nor residual echo opens a
segment.
"""

from collections import deque
from enum import Enum, auto

from services.audio.frames import frames, power
from services.audio.front_end import CleanFrame

SPEECH, NOT_SPEECH = 0.5, 0.3  # at 0.45 sneezes opened segments

# Opening a segment takes a number of frames of evidence: frames that are loud enough and sound like
# speech. A sneeze or a snore gives about five, and the shortest word well over ten. Fewer are
# needed over a known echo, which masks part of a word.
EVIDENCE_SPAN = frames(0.25)
TO_OPEN, TO_REOPEN, TO_OPEN_OVER_ECHO, TO_OPEN_OVER_UNKNOWN_ECHO = 9, 2, 6, 12
CONTINUATION_WINDOW = frames(1.2)  # speech this soon after a segment is taken to continue it

# Closing a segment.
SPEECH_RANGE = power(-37)  # relative to the peak; fainter sound is breath and reverberation
PEAK_DECAY = power(-0.03)  # per frame
LOUD_ENDING = power(-20)  # relative to the peak
MAX_ENDING_LENGTH = frames(0.3)  # Silero gives up on a long final "s" this much too early
# A short silence closes the segment if Silero also hears no speech. Otherwise it takes the long
# one, which is longer than most stop consonants inside a word.
SHORT_SILENCE, LONG_SILENCE = frames(0.04), frames(0.1)

# Ducking lowers the reply at the first sign of the user, before speech is confirmed. An echo is
# found within 80 ms of its first sound, so ducking waits that long while the echo is unknown.
# An "s" above the echo can be as faint as the second level.
DUCK_LEVEL, DUCK_LEVEL_HISS = power(-50), power(-57)
TO_DUCK, TO_DUCK_OVER_UNKNOWN_ECHO = 3, 9
DUCK_FOR = frames(0.3)  # time for the echo to die and for Silero to hear the first vowel
# After a false alarm only speech causes ducking, so that typing does not chop up a reply.
DUCK_COOLDOWN = frames(3)


class VoiceActivity(Enum):
    NONE = auto()
    SUSPECTED = auto()
    SPEAKING = auto()


class VoiceActivityDetector:
    def __init__(self) -> None:
        self.voice = VoiceActivity.NONE
        self.silent_for = CONTINUATION_WINDOW  # frames since the last one of a segment's speech
        self._peak = 0.0
        self._evidence: deque[bool] = deque(maxlen=EVIDENCE_SPAN)
        self._duck_evidence: deque[bool] = deque(maxlen=TO_DUCK_OVER_UNKNOWN_ECHO + 2)
        self._non_speech_for = 0
        self._ducking_for = 0
        self._cooldown_for = 0

    def step(self, frame: CleanFrame) -> VoiceActivity:
        self.silent_for = min(self.silent_for + 1, CONTINUATION_WINDOW)
        self._peak = self._peak * PEAK_DECAY if self.silent_for < CONTINUATION_WINDOW else 0
        audible = frame.level > self._peak * SPEECH_RANGE
        if self.voice is VoiceActivity.SPEAKING:
            self.voice = (
                VoiceActivity.SPEAKING
                if self._speech_continues(frame, audible)
                else VoiceActivity.NONE
            )
        elif self._speech_starts(frame, audible):
            self.voice = VoiceActivity.SPEAKING
            self.silent_for = self._non_speech_for = self._ducking_for = 0
            self._evidence.clear()
            self._duck_evidence.clear()
        else:
            self.voice = (
                VoiceActivity.SUSPECTED if self._should_duck(frame, audible) else VoiceActivity.NONE
            )
        return self.voice

    def _speech_starts(self, frame: CleanFrame, audible: bool) -> bool:
        is_evidence = audible and frame.speech > SPEECH
        self._evidence.append(is_evidence)
        if frame.echo_unknown:
            needed = TO_OPEN_OVER_UNKNOWN_ECHO
        elif frame.maybe_echo:
            needed = TO_OPEN_OVER_ECHO
        else:
            needed = TO_REOPEN if self.silent_for < CONTINUATION_WINDOW else TO_OPEN
        return is_evidence and sum(self._evidence) >= needed

    def _speech_continues(self, frame: CleanFrame, audible: bool) -> bool:
        non_speech = frame.speech < NOT_SPEECH
        self._non_speech_for = self._non_speech_for + 1 if non_speech else 0
        ending = frame.hissing or frame.level > self._peak * LOUD_ENDING
        if audible and (not non_speech or (ending and self._non_speech_for < MAX_ENDING_LENGTH)):
            self.silent_for = 0
            self._peak = max(self._peak, frame.level)
        return self.silent_for < (SHORT_SILENCE if frame.speech < SPEECH else LONG_SILENCE)

    def _should_duck(self, frame: CleanFrame, audible: bool) -> bool:
        loud = frame.level > (DUCK_LEVEL_HISS if frame.hissing else DUCK_LEVEL)
        is_onset = frame.playback_active and audible and loud
        self._cooldown_for = (
            DUCK_COOLDOWN if is_onset and self._cooldown_for else max(0, self._cooldown_for - 1)
        )
        speech = frame.playback_active and self._evidence[-1]
        self._duck_evidence.append(speech or (is_onset and not self._cooldown_for))
        needed = TO_DUCK_OVER_UNKNOWN_ECHO if frame.echo_unknown else TO_DUCK
        if self._ducking_for:
            self._ducking_for = max(self._ducking_for - 1, LONG_SILENCE * speech)
            if not self._ducking_for:
                self._cooldown_for = DUCK_COOLDOWN
                self._duck_evidence.clear()
        elif self._duck_evidence[-1] and sum(self._duck_evidence) >= needed:
            self._ducking_for = DUCK_FOR
        return self._ducking_for > 0
