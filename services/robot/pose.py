"""Where the robot's parts are, and where they may be."""

from typing import NamedTuple

import numpy as np


class Pose(NamedTuple):
    """Millimetres and degrees, all measured from the base: x is forward, y left and z up."""

    x: float = 0
    y: float = 0
    z: float = 0
    roll: float = 0
    pitch: float = 0  # positive looks down
    yaw: float = 0  # positive looks left
    body_yaw: float = 0
    right_antenna: float = 0  # from upright; negative leans outwards
    left_antenna: float = 0  # from upright; positive leans outwards


# The daemon silently skips a pose that it cannot reach, so the limits are enforced here. The
# angles are within the makers', and the distances just include their sleeping pose.
LOWEST = Pose(-25, -25, -50, -40, -40, -160, -160, -180, -180)
HIGHEST = Pose(25, 25, 20, 40, 40, 160, 160, 180, 180)
MAX_TWIST = 65  # degrees between head and body


def within_limits(pose: Pose) -> Pose:
    pose = Pose(*np.clip(pose, LOWEST, HIGHEST).tolist())
    return pose._replace(yaw=clamp_around(pose.body_yaw, pose.yaw, MAX_TWIST))


def clamp_around(centre: float, value: float, reach: float) -> float:
    """`value`, or as close to it as one gets within `reach` of `centre`."""
    return min(max(value, centre - reach), centre + reach)


def shortest_rotation(start: float, end: float) -> float:
    """The shorter way round, in degrees."""
    return (end - start + 180) % 360 - 180
