"""One person in one frame. Lengths are in frame heights, whatever the camera's resolution."""

import math
from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

Point = NDArray[np.float32]  # x to the right, y down

# Indices of the COCO keypoints, left then right.
NOSE: Final = (0,)
EYES: Final = (1, 2)
EARS: Final = (3, 4)
SHOULDERS: Final = (5, 6)
ELBOWS: Final = (7, 8)
WRISTS: Final = (9, 10)
HIPS: Final = (11, 12)
KNEES: Final = (13, 14)
ANKLES: Final = (15, 16)
KEYPOINTS: Final = 17

_MIN_JOINT_CONFIDENCE = 0.5  # below this confidence the model is guessing at a hidden joint
# Shadows and duplicate boxes on one person score up to 0.45. People score 0.7 and more.
_MIN_CERTAIN_SCORE = 0.5
_NECK_PER_BREADTH = 0.6  # ear to shoulder over shoulder width: 0.5 to 0.75 on the recordings


@dataclass(frozen=True, eq=False)
class Body:
    score: float
    box: NDArray[np.float32]  # left, top, right, bottom
    keypoints: NDArray[np.float32]  # KEYPOINTS rows of x, y, confidence

    @property
    def certain(self) -> bool:
        return self.score >= _MIN_CERTAIN_SCORE

    @property
    def centre(self) -> Point:
        return (self.box[:2] + self.box[2:]) / 2

    @property
    def size(self) -> float:
        """The side of a square as large as the box."""
        return float(np.sqrt(np.prod(self.box[2:] - self.box[:2])))

    @property
    def shows_face(self) -> bool:
        """Whether the face is visible, from the front or in profile."""
        return self.sees(*NOSE) and self.at(*EYES) is not None

    @property
    def shoulder_width(self) -> float:
        left, right = self.keypoints[list(SHOULDERS), :2]
        return math.dist(left, right) if self.sees(*SHOULDERS) else 0

    @property
    def breadth(self) -> float:
        """How wide the shoulders would look from the front, whichever way they are turned."""
        ears, shoulders = self.at(*EARS), self.at(*SHOULDERS)
        neck = 0 if ears is None or shoulders is None else math.dist(ears, shoulders)
        return max(self.shoulder_width, neck / _NECK_PER_BREADTH)

    def sees(self, *joints: int) -> bool:
        return bool((self.keypoints[list(joints), 2] >= _MIN_JOINT_CONFIDENCE).all())

    def at(self, *joints: int) -> Point | None:
        """The mean position of the given joints that are visible, or None if none is."""
        seen = [joint for joint in joints if self.sees(joint)]
        return self.keypoints[seen, :2].mean(axis=0) if seen else None

    def overlap(self, other: "Body") -> float:
        """Intersection over union of the boxes."""
        shared = self.covered_by(other) * self.size**2
        return shared / (self.size**2 + other.size**2 - shared)

    def covered_by(self, other: "Body") -> float:
        """The share of this box that lies inside the other body's box."""
        sides = np.minimum(self.box[2:], other.box[2:]) - np.maximum(self.box[:2], other.box[:2])
        return float(np.prod(sides.clip(min=0))) / self.size**2
