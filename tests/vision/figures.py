"""Stick figures, as the detector would report them."""

import math

import numpy as np

from services.vision import body as joints
from services.vision.body import Body


def figure(x=0.65, breadth=0.55, sunk=0.0, profile=None, score=0.9):
    """Head and shoulders. `profile` is the neck's lean in degrees, seen from the side."""
    points = np.zeros((joints.KEYPOINTS, 3), np.float32)
    lean, y = math.radians(profile or 0), 0.7 + sunk * breadth
    head_x, head_y = x + 0.6 * breadth * math.sin(lean), y - 0.6 * breadth * math.cos(lean)
    spread = breadth * (1 if profile is None else 0.1)
    points[0] = head_x + (0 if profile is None else 0.2 * breadth), head_y, 1
    for pair, (middle, height), half in (
        (joints.EYES, (head_x, head_y), 0.1),
        (joints.EARS, (head_x, head_y), 0.2),
        (joints.SHOULDERS, (x, y), 0.5),
    ):
        points[list(pair)] = [(middle + side * half * spread, height, 1) for side in (1, -1)]
    box = [x - 0.6 * breadth, y - breadth, x + 0.6 * breadth, y + 0.5 * breadth]
    return Body(score, np.array(box, np.float32), points)
