"""Detects slouching: sitting lower than the baseline, the best posture that the user has held.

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
_TILT_WEIGHT = 0.6  # compensates for the height that the head loses when tipped sideways

_FIRST_BASELINE_FRAMES = 4  # frames needed for the first baseline
_NEW_BASELINE_FRAMES = 8  # frames needed to replace it; a shift in the chair takes fewer
_MIN_IMPROVEMENT = 0.03  # breadths: more than the ears' jitter
_MAX_DRIFT = 0.15  # breadths that the head may wander while a baseline is taken

_PROFILE = 0.6  # shoulder width over breadth, below which the view is from the side
_MAX_UPRIGHT_LEAN = math.radians(25)  # a neck further forward is not upright for anyone
_MAX_TILT = math.radians(45)
_SITTING_DOWN_S = 4.0  # a squat or a few steps out of the picture take less

# Beyond these the person stood up, or the chair or the camera was moved. The deepest slouch
# recorded is 0.27 breadths lower and 0.7 times the size.
_MAX_RISE, _MAX_DROP, _MAX_ZOOM = 0.6, 0.9, 1.7
_FORGET_BASELINE_S = 30.0

_UNDOABLE_RESETS = 20


class PostureReading(NamedTuple):
    ears_y: float
    neck: float  # height of the ears above the shoulders
    width: float  # of the shoulders, as seen
    breadth: float
    lean: float  # radians that the neck leans the way the face points
    tilt: float  # radians that the head is tipped towards a shoulder

    @property
    def from_side(self) -> bool:
        return self.width < _PROFILE * self.breadth

    def drop(self, upright: "PostureReading") -> float:
        return (self.ears_y - upright.ears_y) / upright.breadth

    def comparable(self, upright: "PostureReading") -> bool:
        return (
            -_MAX_RISE < self.drop(upright) < _MAX_DROP
            and 1 / _MAX_ZOOM < self.breadth / upright.breadth < _MAX_ZOOM
            and (upright.from_side or self.width > 0)
        )

    def slump(self, upright: "PostureReading") -> float:
        if upright.from_side:
            bend = (math.sin(self.lean) - math.sin(upright.lean)) * upright.neck / upright.breadth
        else:
            bend = _NECK_WEIGHT * (upright.neck / upright.width - self.neck / self.width)
            bend -= _TILT_WEIGHT * (1 - math.cos(self.tilt))
        return self.drop(upright) + bend


def read(body: Body) -> PostureReading | None:
    """None if this frame says nothing about how someone sits."""
    nose, ears, shoulders = body.at(*NOSE), body.at(*EARS), body.at(*SHOULDERS)
    if nose is None or ears is None or shoulders is None or hand_is_up(body):
        return None
    across, up = (float(length) for length in shoulders - ears)
    lean = math.atan2(across * math.copysign(1, ears[0] - nose[0]), up)
    return PostureReading(float(ears[1]), up, body.shoulder_width, body.breadth, lean, _tilt(body))


def _tilt(body: Body) -> float:
    left, right = body.keypoints[list(EYES), :2]
    across, down = abs(left - right)
    return min(math.atan2(down, across), _MAX_TILT) if body.sees(*EYES) else 0


class Posture:
    def __init__(self) -> None:
        self.slouching = Debounced(POSTURE_FRAMES)
        self.slump: float | None = None
        self._baseline: PostureReading | None = None
        self._set_by_user = False  # the user said what upright is, so it is not learned
        self._before_resets: deque[tuple[PostureReading | None, bool]] = deque(
            maxlen=_UNDOABLE_RESETS
        )
        self._recent: deque[PostureReading] = deque(maxlen=_NEW_BASELINE_FRAMES)
        self._moved_since_s: float | None = None
        self._stood_s = -math.inf

    def reset(self) -> None:
        """Take the next steady posture as upright, and keep it."""
        self._before_resets.append((self._baseline, self._set_by_user))
        self._baseline, self._set_by_user = None, True
        self._recent.clear()

    def undo_reset(self) -> None:
        """Restore the baseline from before the last reset. After a restart there is none."""
        if self._before_resets:
            self._baseline, self._set_by_user = self._before_resets.pop()
            self._moved_since_s = None

    def observe(self, body: Body, now: float) -> bool:
        """Return whether this frame changed `slouching`."""
        self.slump = None
        if is_standing(body):
            self._stood_s = now
        if now - self._stood_s < _SITTING_DOWN_S or (reading := read(body)) is None:
            self._recent.clear()
            return False
        self._recent.append(reading)
        self._forget_if_moved(reading, now)
        self._update_baseline()
        if self._baseline is None or not reading.comparable(self._baseline):
            return False
        self.slump = reading.slump(self._baseline)
        threshold = _RECOVERED if self.slouching.value else SLOUCHING
        return self.slouching.update(self.slump > threshold)

    def pause(self) -> None:
        """Clear the current state when the user leaves, but keep the baseline for their return."""
        self.slouching, self.slump = Debounced(POSTURE_FRAMES), None
        self._moved_since_s = None
        self._recent.clear()

    def _forget_if_moved(self, reading: PostureReading, now: float) -> None:
        if self._baseline is None or reading.comparable(self._baseline):
            self._moved_since_s = None
        elif self._moved_since_s is None:
            self._moved_since_s = now
        elif now - self._moved_since_s > _FORGET_BASELINE_S:
            self._baseline, self._set_by_user = None, False

    def _update_baseline(self) -> None:
        if len(self._recent) < (_NEW_BASELINE_FRAMES if self._baseline else _FIRST_BASELINE_FRAMES):
            return
        held = PostureReading(*map(statistics.median, zip(*self._recent, strict=True)))
        if any(abs(reading.drop(held)) > _MAX_DRIFT for reading in self._recent):
            return
        if self._baseline is None or (
            not self._set_by_user and _is_more_upright(held, self._baseline)
        ):
            lean = held.lean if self._set_by_user else min(held.lean, _MAX_UPRIGHT_LEAN)
            self._baseline = held._replace(lean=lean)


def _is_more_upright(held: PostureReading, upright: PostureReading) -> bool:
    """The head must be higher too, as a turn of the chair alone makes the neck look longer."""
    return (
        held.comparable(upright)
        and max(held.drop(upright), held.slump(upright)) < -_MIN_IMPROVEMENT
    )
