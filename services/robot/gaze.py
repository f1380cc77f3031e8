"""Which way to face: towards whoever is talking to Deskmate, and nothing else that makes a sound.

The microphone array points at anything like speech, the robot's own voice included. So a reading
counts only inside a segment of the user's speech, and several must agree. A segment that may be
an echo turns the head only once the broker has taken its words for the user's.
"""

import cmath
import math
from collections import deque
from typing import NamedTuple

from schemas import hearing
from schemas.base import Event
from schemas.replies import ReplyCancelled
from services.robot.choreographer import TICK_S
from services.robot.pose import HIGHEST, clamp_around, shortest_rotation

READING_AGE_S = 0.1  # the daemon asks the array this often, and serves what it last got
READINGS = 7
MEMORY_S = 2.0  # an older reading may be of another speaker
MIN_AGREEING = 3
AGREEMENT = 20.0  # degrees; a reading further from the rest is a reflection
DEAD_BAND = 10.0  # degrees
BEHIND = 200.0  # degrees from forward at which it is worth going round the other way


class SoundDirection(NamedTuple):
    at: float
    bearing: float  # degrees to the left of the base's forward


class Gaze:
    inputs = (
        *(hearing.UserStartedSpeaking, hearing.UserPaused),
        *(hearing.UserFinishedSpeaking, hearing.SpeechDismissed, ReplyCancelled),
    )

    def __init__(self) -> None:
        self.face(0)
        self.wants_readings = False
        self._maybe_echo = False
        self._readings: deque[SoundDirection] = deque(maxlen=READINGS)
        self._head_yaws = deque([0.0], maxlen=round(READING_AGE_S / TICK_S))

    def face(self, yaw: float) -> None:
        """Sets the direction to face until someone speaks."""
        self.yaw = self._yaw_of_last_turn = yaw

    def handle(self, event: Event) -> None:
        match event:
            case hearing.UserStartedSpeaking():
                self.wants_readings, self._maybe_echo = True, event.maybe_echo
            case hearing.UserPaused():
                self.wants_readings = False
            case ReplyCancelled():  # the broker took the speech for the user's, not an echo
                self._maybe_echo = False
                self._aim()
            case hearing.UserFinishedSpeaking():
                self._aim()
                self._end_turn()
            case hearing.SpeechDismissed():
                self.yaw = self._yaw_of_last_turn
                self._end_turn()

    def add_head_yaw(self, measured_yaw: float) -> None:
        """Must be called once a tick, as the delay of a reading is counted in ticks."""
        self._head_yaws.append(measured_yaw)

    def add_reading(self, left_of_head: float, now: float) -> None:
        """The array turns with the head, so a reading is added to where the head then was."""
        if not self.wants_readings:
            return
        while self._readings and self._readings[0].at < now - MEMORY_S:
            self._readings.popleft()
        self._readings.append(SoundDirection(now, self._head_yaws[0] + left_of_head))
        if not self._maybe_echo:
            self._aim()

    def _aim(self) -> None:
        bearing = _consensus([reading.bearing for reading in self._readings])
        if bearing is not None and abs(change := shortest_rotation(self.yaw, bearing)) > DEAD_BAND:
            yaw = self.yaw + change
            self.yaw = clamp_around(0, yaw if abs(yaw) < BEHIND else bearing, HIGHEST.yaw)

    def _end_turn(self) -> None:
        self.wants_readings, self._yaw_of_last_turn = False, self.yaw
        self._readings.clear()


def _consensus(bearings: list[float]) -> float | None:
    """The circular mean of the largest group of agreeing bearings, if it is a majority."""
    groups = (
        [it for it in bearings if abs(shortest_rotation(centre, it)) <= AGREEMENT]
        for centre in bearings
    )
    group = max(groups, key=len, default=[])
    if len(group) < MIN_AGREEING or 2 * len(group) <= len(bearings):
        return None
    return math.degrees(cmath.phase(sum(cmath.rect(1, math.radians(it)) for it in group)))
