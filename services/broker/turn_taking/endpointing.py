"""Endpointing: how long a silence must last to end the user's turn.

Neither the words nor the intonation can distinguish "a house coffee." from "a house coffee ... with
milk". So the user's own pace is a third signal: someone who has been pausing gets more time.
"""

from collections import deque
from typing import NamedTuple

from services.broker.turn_taking import words
from services.text.yes_no import is_bare_yes_or_no

FINISHED_S = 0.32  # about what the answer takes to prepare, so waiting less would gain nothing
YES_OR_NO_S = 0.24  # one word is recognised and answered sooner
DOUBTFUL_S = 0.42
PATIENT_S = 0.6  # outlasts most pauses for breath or for the next word
UNFINISHED_S = 1.3
DANGLING_S = 2.0  # people who stop after "with" are thinking, often for over a second

# Smart Turn probabilities. Four in five real endings score above SOUNDS_OVER, and few score below
# SOUNDS_UNFINISHED.
SOUNDS_OVER, SOUNDS_UNFINISHED = 0.3, 0.05
SOUNDS_OPEN = 0.5  # under this, a speaker who has been hesitating may be doing so again

PAUSE_MARGIN = 1.35  # how much longer than the speaker's longest recent pause to wait
TURNS_REMEMBERED = 3


class _Pace(NamedTuple):
    longest_s: float = 0
    # The longest pause that looked like an ending. Only such pauses show that the words and the
    # intonation can mislead for this user.
    longest_deceptive_s: float = 0


class Endpointing:
    def __init__(self, in_english: bool = True) -> None:
        self._in_english = in_english
        self._this_turn = _Pace()
        self._earlier_turns: deque[_Pace] = deque(maxlen=TURNS_REMEMBERED)

    def record_pause(self, seconds: float, passed_for_an_ending: bool) -> None:
        """Record that the user continued after a silence of this length."""
        longest_s, deceptive_s = self._this_turn
        if passed_for_an_ending and seconds > FINISHED_S:
            deceptive_s = max(deceptive_s, seconds)
        self._this_turn = _Pace(max(longest_s, seconds), deceptive_s)

    def finish_turn(self) -> None:
        self._earlier_turns.append(self._this_turn)
        self._this_turn = _Pace()

    def dangles(self, text: str) -> bool:
        """Whether the last word needs another after it.

        This applies only to English, because "an", "er" and "a" end German and French sentences.
        """
        return self._in_english and words.dangles(text)

    def seems_over(self, text: str, sounds_over: float | None) -> bool:
        reads_over = words.reads_finished(text) and not self.dangles(text)
        return reads_over and (sounds_over or 0) >= SOUNDS_OPEN

    def silence_needed(self, text: str, sounds_over: float | None) -> float:
        if not text:
            return 0
        if self.dangles(text):
            return DANGLING_S
        if sounds_over is None:
            return PATIENT_S
        reads_finished = words.reads_finished(text)
        # Smart Turn scores one single-word turn in three as unfinished, so ignore it for those.
        sounds_open = sounds_over < SOUNDS_OPEN and " " in text
        if sounds_open and (sounds_over < SOUNDS_UNFINISHED or not reads_finished):
            return UNFINISHED_S
        if not reads_finished or words.is_opener(text):
            return PATIENT_S
        if is_bare_yes_or_no(text):
            min_s = YES_OR_NO_S if sounds_over >= SOUNDS_OVER else FINISHED_S
        else:
            min_s = FINISHED_S if sounds_over >= SOUNDS_OVER else DOUBTFUL_S
        return max(min_s, self._usual_pause_s(sounds_open))

    def _usual_pause_s(self, sounds_open: bool) -> float:
        """The silence needed to outlast a pause of the kind that this user has been making."""
        turns = (*self._earlier_turns, self._this_turn)
        if sounds_open:
            # If the text reads as finished after a long pause, the user has found the word that
            # they were looking for, so the wait is shorter.
            max_s = PATIENT_S if self._this_turn.longest_s > PATIENT_S else UNFINISHED_S
            return min(PAUSE_MARGIN * max(turn.longest_s for turn in turns), max_s)
        return min(PAUSE_MARGIN * max(turn.longest_deceptive_s for turn in turns), PATIENT_S)
