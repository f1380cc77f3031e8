"""Detects a raised hand and a squat, measured against the person's own size."""

import math

from services.vision.body import ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS, Body

# A wrist's offset from the middle of the shoulders, in units of `Body.breadth`.
_SHOULDER_HEIGHT = -0.15  # a hand held up beside the shoulder has its wrist at -0.1 to 0.05
_BESIDE = 0.5  # a hand at the chest, the chin or the mouth is less far to the side than this
_OVERHEAD = 0.8
_UPRIGHT_FOREARM = math.radians(45)  # arms held out for balance are not a raised hand

# The thigh's height over the trunk's length: 0.8 standing, 0.25 to 0.4 deep in a squat.
_STANDING = 0.68
_SQUATTING = 0.5
_MAX_SQUAT_S = 8.0  # someone who stays down longer sat down


def hand_is_up(body: Body) -> bool:
    """False unless the face is visible: from behind, the model guesses where the wrists are."""
    return body.shows_face and any(
        _arm_is_raised(body, *arm) for arm in zip(ELBOWS, WRISTS, strict=True)
    )


def _arm_is_raised(body: Body, elbow: int, wrist: int) -> bool:
    shoulders, hand, joint = body.at(*SHOULDERS), body.at(wrist), body.at(elbow)
    if shoulders is None or hand is None or not body.breadth:
        return False
    if joint is not None:
        sideways, rise = joint - hand
        if math.atan2(rise, abs(sideways)) < _UPRIGHT_FOREARM:
            return False
    out, up = (shoulders - hand) / body.breadth
    return bool(up > (_SHOULDER_HEIGHT if abs(out) > _BESIDE else _OVERHEAD))


def is_standing(body: Body) -> bool:
    """False when the legs are out of sight."""
    return (_thigh_height(body) or 0) > _STANDING


def _thigh_height(body: Body) -> float | None:
    shoulders, hips, knees = body.at(*SHOULDERS), body.at(*HIPS), body.at(*KNEES)
    if shoulders is None or hips is None or knees is None:
        return None
    return float(knees[1] - hips[1]) / math.dist(shoulders, hips)


class Squats:
    def __init__(self) -> None:
        self._stood_s = -math.inf
        self._went_down = False

    def completed(self, body: Body, now: float) -> bool:
        """Return whether this frame ends a squat: standing, down, and standing again."""
        if is_standing(body):
            done = self._went_down and now - self._stood_s < _MAX_SQUAT_S
            self._stood_s, self._went_down = now, False
            return done
        height = _thigh_height(body)
        self._went_down |= height is not None and height < _SQUATTING
        return False
