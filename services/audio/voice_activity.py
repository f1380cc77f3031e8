"""Decides, frame by frame, whether the user is speaking.

Silero says whether a sound is speech, and the level says when it starts and stops, which it does
some 50 ms sooner. Each needs the other: neither a clatter nor a leftover of echo opens a segment.
"""

from collections import deque
from enum import Enum, auto

from services.audio.frames import frames, power
from services.audio.front_end import CleanFrame

SPEECH, NOT_SPEECH = 0.5, 0.3  # at 0.45 sneezes opened segments

# Opening. Evidence is a frame that is loud enough and sounds like speech. A sneeze or a
# snore can give five or so, and the shortest word well over ten. Echo hides part of a word.
EVIDENCE_SPAN = frames(0.25)
TO_OPEN, TO_REOPEN, TO_OPEN_OVER_ECHO, TO_OPEN_OVER_UNKNOWN_ECHO = 9, 2, 6, 12
SAME_BREATH = frames(1.2)  # speech this soon after a segment is the same speaker going on

# Closing.
SPEECH_RANGE = power(-37)  # under the peak; fainter sound is breath and reverberation
PEAK_DECAY = power(-0.03)  # a frame
LOUD_ENDING = power(-20)  # under the peak
LONGEST_ENDING = frames(0.3)  # Silero gives up on a long final "s" this much too early
# The short one is enough once Silero agrees. The long one outlasts most stops inside a word.
SHORT_SILENCE, LONG_SILENCE = frames(0.04), frames(0.1)

# The reflex. An echo is found within 80 ms of its first sound, so an unknown one is waited out.
STARTLING, STARTLING_HISS = power(-50), power(-57)  # an "s" that clears the echo can be that faint
TO_DUCK, TO_DUCK_OVER_UNKNOWN_ECHO = 3, 9
DUCK_FOR = frames(0.3)  # time for the echo to die and for Silero to hear the first vowel
WARY_FOR = frames(3)  # after a false alarm only Silero may duck, or typing would chop up a reply


class VoiceActivity(Enum):
    NONE = auto()
    SUSPECTED = auto()
    SPEAKING = auto()


class VoiceActivityDetector:
    def __init__(self) -> None:
        self.voice = VoiceActivity.NONE
        self.silent_for = SAME_BREATH  # frames since the last one of a segment's speech
        self._peak = 0.0
        self._evidence: deque[bool] = deque(maxlen=EVIDENCE_SPAN)
        self._startles: deque[bool] = deque(maxlen=TO_DUCK_OVER_UNKNOWN_ECHO + 2)
        self._doubted_for = 0
        self._ducking_for = 0
        self._wary_for = 0

    def step(self, heard: CleanFrame) -> VoiceActivity:
        self.silent_for = min(self.silent_for + 1, SAME_BREATH)
        self._peak = self._peak * PEAK_DECAY if self.silent_for < SAME_BREATH else 0
        audible = heard.level > self._peak * SPEECH_RANGE
        if self.voice is VoiceActivity.SPEAKING:
            self.voice = (
                VoiceActivity.SPEAKING if self._goes_on(heard, audible) else VoiceActivity.NONE
            )
        elif self._begins(heard, audible):
            self.voice = VoiceActivity.SPEAKING
            self.silent_for = self._doubted_for = self._ducking_for = 0
            self._evidence.clear()
            self._startles.clear()
        else:
            self.voice = (
                VoiceActivity.SUSPECTED if self._suspects(heard, audible) else VoiceActivity.NONE
            )
        return self.voice

    def _begins(self, heard: CleanFrame, audible: bool) -> bool:
        evident = audible and heard.speech > SPEECH
        self._evidence.append(evident)
        if heard.echo_unknown:
            needed = TO_OPEN_OVER_UNKNOWN_ECHO
        elif heard.maybe_echo:
            needed = TO_OPEN_OVER_ECHO
        else:
            needed = TO_REOPEN if self.silent_for < SAME_BREATH else TO_OPEN
        return evident and sum(self._evidence) >= needed

    def _goes_on(self, heard: CleanFrame, audible: bool) -> bool:
        doubted = heard.speech < NOT_SPEECH
        self._doubted_for = self._doubted_for + 1 if doubted else 0
        ending = heard.hissing or heard.level > self._peak * LOUD_ENDING
        if audible and (not doubted or (ending and self._doubted_for < LONGEST_ENDING)):
            self.silent_for = 0
            self._peak = max(self._peak, heard.level)
        return self.silent_for < (SHORT_SILENCE if heard.speech < SPEECH else LONG_SILENCE)

    def _suspects(self, heard: CleanFrame, audible: bool) -> bool:
        loud = heard.level > (STARTLING_HISS if heard.hissing else STARTLING)
        startling = heard.ringing and audible and loud
        self._wary_for = WARY_FOR if startling and self._wary_for else max(0, self._wary_for - 1)
        speech = heard.ringing and self._evidence[-1]
        self._startles.append(speech or (startling and not self._wary_for))
        needed = TO_DUCK_OVER_UNKNOWN_ECHO if heard.echo_unknown else TO_DUCK
        if self._ducking_for:
            self._ducking_for = max(self._ducking_for - 1, LONG_SILENCE * speech)
            if not self._ducking_for:
                self._wary_for = WARY_FOR
                self._startles.clear()
        elif self._startles[-1] and sum(self._startles) >= needed:
            self._ducking_for = DUCK_FOR
        return self._ducking_for > 0
