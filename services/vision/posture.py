"""Slouching is sitting lower than the best that this person has been seen to hold.

The baseline only ever rises, so neither a slouch at the start nor a long one becomes upright.
From the front the neck's angle shows nothing, but the head sinks and the neck looks shorter.
From the side the head sinks and moves ahead of the shoulders.
"""

import math
import statistics
from collections import deque
from typing import NamedTuple

from services.vision.body import EARS, EYES, NOSE, SHOULDERS, Body
from services.vision.debounce import Debounced
from services.vision.movements import hand_is_up, is_standing

POSTURE_FRAMES = 3

# Slump, in shoulder breadths. Upright photos give up to 0.05, slouching ones 0.14 and more.
SLOUCHING = 0.12
_RECOVERED = 0.08
_NECK_WEIGHT = 0.7  # shoulders are found less steadily than ears
_TILT_WEIGHT = 0.6  # gives back what tipping the head sideways takes from its height

_FIRST_FRAMES = 4  # for a first baseline
_HELD_FRAMES = 8  # for a better one: a shift in the chair is over sooner
_TALLER = 0.03  # breadths: more than the ears' jitter
_STEADY = 0.15  # breadths that the head may wander while a baseline is taken

_PROFILE = 0.6  # shoulder width over breadth, below which the view is from the side
_MOST_UPRIGHT_LEAN = math.radians(25)  # a neck further forward is not upright for anyone
_MOST_TILT = math.radians(45)
_SITTING_DOWN_S = 4.0  # a squat or a few steps out of the picture take less

# Beyond these the person stood up, or the chair or the camera was moved. The deepest slouch
# recorded is 0.27 breadths lower and 0.7 times the size.
_MOST_RISE, _MOST_DROP, _MOST_ZOOM = 0.6, 0.9, 1.7
_MOVED_FOR_GOOD_S = 30.0

_UNDOABLE_RESETS = 20


class Reading(NamedTuple):
    ears_y: float
    neck: float  # height of the ears above the shoulders
    width: float  # of the shoulders, as seen
    breadth: float
    lean: float  # radians that the neck leans the way the face points
    tilt: float  # radians that the head is tipped towards a shoulder

    @property
    def from_side(self) -> bool:
        return self.width < _PROFILE * self.breadth

    def drop(self, upright: "Reading") -> float:
        return (self.ears_y - upright.ears_y) / upright.breadth

    def comparable(self, upright: "Reading") -> bool:
        return (
            -_MOST_RISE < self.drop(upright) < _MOST_DROP
            and 1 / _MOST_ZOOM < self.breadth / upright.breadth < _MOST_ZOOM
            and (upright.from_side or self.width > 0)
        )

    def slump(self, upright: "Reading") -> float:
        if upright.from_side:
            bend = (math.sin(self.lean) - math.sin(upright.lean)) * upright.neck / upright.breadth
        else:
            bend = _NECK_WEIGHT * (upright.neck / upright.width - self.neck / self.width)
            bend -= _TILT_WEIGHT * (1 - math.cos(self.tilt))
        return self.drop(upright) + bend


def read(body: Body) -> Reading | None:
    """None if this frame says nothing about how someone sits."""
    nose, ears, shoulders = body.at(*NOSE), body.at(*EARS), body.at(*SHOULDERS)
    if nose is None or ears is None or shoulders is None or hand_is_up(body):
        return None
    across, up = (float(length) for length in shoulders - ears)
    lean = math.atan2(across * math.copysign(1, ears[0] - nose[0]), up)
    return Reading(float(ears[1]), up, body.shoulder_width, body.breadth, lean, _tilt(body))


def _tilt(body: Body) -> float:
    left, right = body.keypoints[list(EYES), :2]
    across, down = abs(left - right)
    return min(math.atan2(down, across), _MOST_TILT) if body.sees(*EYES) else 0


class Posture:
    def __init__(self) -> None:
        self.slouching = Debounced(POSTURE_FRAMES)
        self.slump: float | None = None
        self._upright: Reading | None = None
        self._chosen = False  # the user said what upright is, so it is not learned
        self._before_resets: deque[tuple[Reading | None, bool]] = deque(maxlen=_UNDOABLE_RESETS)
        self._recent: deque[Reading] = deque(maxlen=_HELD_FRAMES)
        self._elsewhere_since_s: float | None = None
        self._stood_s = -math.inf

    def reset(self) -> None:
        """Take the next steady posture as upright, and keep it."""
        self._before_resets.append((self._upright, self._chosen))
        self._upright, self._chosen = None, True
        self._recent.clear()

    def undo_reset(self) -> None:
        """A restart has lost every baseline, and then there is nothing to go back to."""
        if self._before_resets:
            self._upright, self._chosen = self._before_resets.pop()
            self._elsewhere_since_s = None

    def observe(self, body: Body, now: float) -> bool:
        """Say whether this frame changed `slouching`."""
        self.slump = None
        if is_standing(body):
            self._stood_s = now
        if now - self._stood_s < _SITTING_DOWN_S or (reading := read(body)) is None:
            self._recent.clear()
            return False
        self._recent.append(reading)
        self._forget_if_moved(reading, now)
        self._learn()
        if self._upright is None or not reading.comparable(self._upright):
            return False
        self.slump = reading.slump(self._upright)
        threshold = _RECOVERED if self.slouching.value else SLOUCHING
        return self.slouching.update(self.slump > threshold)

    def pause(self) -> None:
        """The user is away. Their baseline waits for them."""
        self.slouching, self.slump = Debounced(POSTURE_FRAMES), None
        self._elsewhere_since_s = None
        self._recent.clear()

    def _forget_if_moved(self, reading: Reading, now: float) -> None:
        if self._upright is None or reading.comparable(self._upright):
            self._elsewhere_since_s = None
        elif self._elsewhere_since_s is None:
            self._elsewhere_since_s = now
        elif now - self._elsewhere_since_s > _MOVED_FOR_GOOD_S:
            self._upright, self._chosen = None, False

    def _learn(self) -> None:
        if len(self._recent) < (_HELD_FRAMES if self._upright else _FIRST_FRAMES):
            return
        held = Reading(*map(statistics.median, zip(*self._recent, strict=True)))
        if any(abs(reading.drop(held)) > _STEADY for reading in self._recent):
            return
        if self._upright is None or (not self._chosen and _better(held, self._upright)):
            lean = held.lean if self._chosen else min(held.lean, _MOST_UPRIGHT_LEAN)
            self._upright = held._replace(lean=lean)


def _better(held: Reading, upright: Reading) -> bool:
    """The head must be higher too, as a turn of the chair alone makes the neck look longer."""
    return held.comparable(upright) and max(held.drop(upright), held.slump(upright)) < -_TALLER
