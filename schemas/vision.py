"""What the camera sees."""

from typing import Literal

from schemas.base import Event


class Sighting(Event):
    at_s: float  # when the deciding frame was captured, from the start of the video
    age_s: float = 0  # how old that frame was when this was sent
    restated: bool = False  # True if this repeats the current state, at the start or on request


class PersonCountChanged(Sighting):
    """People came or went.

    While the primary person is away, a newcomer is in `count` at once, and in `entered` only in a
    later event, when it is clear that they are not taking the seat.
    """

    type: Literal["person_count_changed"] = "person_count_changed"
    count: int
    entered: int = 0  # not counting the primary person
    left: int = 0  # not counting the primary person


class PoseStateChanged(Sighting):
    """The primary person's posture changed."""

    type: Literal["pose_state_changed"] = "pose_state_changed"
    state: Literal["upright", "slouching"]


class HandRaised(Sighting):
    """The primary person, or while there is none the longest in view, put a hand up."""

    type: Literal["hand_raised"] = "hand_raised"


class RepetitionCompleted(Sighting):
    """The primary person, or while there is none the longest in view, finished a squat."""

    type: Literal["repetition_completed"] = "repetition_completed"


class PostureResetRequested(Event):
    """Take the present posture as upright."""

    type: Literal["posture_reset_requested"] = "posture_reset_requested"
    undo: bool = False  # go back to what was upright before the last reset
