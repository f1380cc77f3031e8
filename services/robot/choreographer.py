"""All of the robot's motion: one pose for each tick, with no clock and no I/O.

Postures are blended into a goal, and each joint follows its goal like a damped spring with a top
speed and acceleration. Only the springs move the robot, so no change of mood or gaze can make it
jump. Time is counted in ticks, so a late tick delays the motion and never leaps ahead.
"""

import math
import random
from enum import Enum, auto

import numpy as np

from services.robot.pose import HIGHEST, Pose, clamp_around, within_limits

TICK_S = 0.02  # the daemon's own control period

# Speeds are per second. The body is the heavy part, and the antennas must keep up with syllables.
TOP_SPEED = Pose(40, 40, 40, 60, 60, 120, 50, 300, 300)
LAG_S = Pose(0.25, 0.25, 0.25, 0.2, 0.2, 0.25, 0.4, 0.08, 0.08)
TOP_ACCELERATION = np.divide(TOP_SPEED, LAG_S) * 2  # twice what it needs to stop at its goal
WAKING_S = 1.5  # the speed limits ramp up over this time, as the start may be far from rest
FADE_S = 0.25  # time constant of the blend between postures
EASY_TWIST = 45  # degrees that the head runs ahead of the body

BREATH_S = 4.5
BREATH = Pose(z=2.5, pitch=-0.8, right_antenna=-2, left_antenna=2)
GLANCE_AFTER_S = (4.0, 9.0)
GLANCE_FOR_S = (0.8, 1.8)
GLANCE_YAW, GLANCE_PITCH = (8.0, 20.0), (-6.0, 4.0)

REST = Pose(right_antenna=-10, left_antenna=10)  # upright antennas shake, say the makers
PARKING_TURN = 70  # degrees: as far as the body gets, and settles, before the process is killed
PARKED_WITHIN = 0.5  # mm or degrees


class Mood(Enum):
    IDLE = auto()
    LISTENING = auto()
    THINKING = auto()
    SPEAKING = auto()


POSTURES = {
    Mood.IDLE: Pose(right_antenna=-22, left_antenna=22),
    Mood.LISTENING: Pose(x=5, z=3, roll=7, pitch=-3, right_antenna=-12, left_antenna=12),
    Mood.THINKING: Pose(x=-3, roll=-6, pitch=-10, yaw=8, right_antenna=-50, left_antenna=12),
    Mood.SPEAKING: Pose(z=2, right_antenna=-14, left_antenna=14),
}
AT_FULL_VOICE = Pose(pitch=3, right_antenna=-35, left_antenna=35)


class Choreographer:
    def __init__(self, measured: Pose, rng: random.Random) -> None:
        self.pose = within_limits(measured)
        self._rng = rng
        self._age_s = 0.0
        self._velocity = np.zeros(len(measured))
        self._posture = np.array(POSTURES[Mood.IDLE], float)
        self._glance = Pose()
        self._glance_changes_in_s = rng.uniform(*GLANCE_AFTER_S)

    def step(self, mood: Mood, gaze: float, loudness: float) -> Pose:
        """`gaze` is the yaw to face, and `loudness` that of its own voice, from 0 to 1."""
        posture = np.add(POSTURES[mood], self._next_glance(mood))
        self._posture += (posture - self._posture) * TICK_S / FADE_S
        breath = math.sin(math.tau * self._age_s / BREATH_S)
        goal = self._posture + np.multiply(BREATH, breath) + np.multiply(AT_FULL_VOICE, loudness)
        return self._follow(_facing(gaze, Pose(*goal)))

    def path_to_rest(self) -> list[Pose]:
        """Every pose from here to a standstill, level and facing as far forward as time allows."""
        rest = _facing(clamp_around(self.pose.body_yaw, 0, PARKING_TURN), REST)
        way = [self._follow(rest)]
        while np.abs([np.subtract(self.pose, rest), self._velocity * LAG_S]).max() > PARKED_WITHIN:
            way.append(self._follow(rest))
        return way

    def _next_glance(self, mood: Mood) -> Pose:
        rng = self._rng
        self._glance_changes_in_s -= TICK_S
        is_due = self._glance_changes_in_s <= 0
        if mood is not Mood.IDLE or (is_due and any(self._glance)):
            self._glance, self._glance_changes_in_s = Pose(), rng.uniform(*GLANCE_AFTER_S)
        elif is_due:
            yaw = rng.choice((-1, 1)) * rng.uniform(*GLANCE_YAW)
            self._glance = Pose(yaw=yaw, pitch=rng.uniform(*GLANCE_PITCH))
            self._glance_changes_in_s = rng.uniform(*GLANCE_FOR_S)
        return self._glance

    def _follow(self, goal: Pose) -> Pose:
        self._age_s += TICK_S
        goal = goal._replace(yaw=clamp_around(self.pose.body_yaw, goal.yaw, EASY_TWIST))
        top = np.multiply(TOP_SPEED, min(1, self._age_s / WAKING_S))
        wanted = np.clip(np.subtract(goal, self.pose) / LAG_S, -top, top)
        # A quarter of the lag is what damps such a spring critically.
        acceleration = (wanted - self._velocity) / np.divide(LAG_S, 4)
        self._velocity += np.clip(acceleration, -TOP_ACCELERATION, TOP_ACCELERATION) * TICK_S
        self.pose = within_limits(Pose(*(self._velocity * TICK_S + self.pose)))
        return self.pose


def _facing(gaze: float, posture: Pose) -> Pose:
    gaze = clamp_around(0, gaze, HIGHEST.body_yaw)
    return within_limits(posture._replace(yaw=gaze + posture.yaw, body_yaw=gaze))
