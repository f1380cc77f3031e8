"""Tracks each person from frame to frame by where they are and how large they look."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from services.vision.body import Body, Point

PERSON_FRAMES = 2  # consecutive frames needed to confirm that someone arrived or left
_HIDDEN_FRAMES = 5  # frames to wait for a person hidden by another: about the time to walk past
_HIDDEN_SHARE = 0.4  # a person is hidden if this share of their box lies inside another's

# How far a detection may be from its track, in body sizes. Someone who walks close to the camera
# covers 0.7 between frames, and their box also grows as they enter the picture.
_REACH = 1.3
_REACH_PER_S = 2.0  # widens the reach when frames were skipped
_WEAK_DETECTION_OVERLAP = 0.3  # a weak detection counts only where someone just was
_STILL_OVERLAP = 0.6  # a person is still while they overlap their resting box this much


@dataclass(eq=False)
class Track:
    number: int
    body: Body
    first_s: float
    seen_s: float
    resting_body: Body
    resting_since_s: float
    hits: int = 1
    misses: int = 0
    velocity: Point = field(default_factory=lambda: np.zeros(2, np.float32))

    @property
    def confirmed(self) -> bool:
        return self.hits >= PERSON_FRAMES

    @property
    def still_s(self) -> float:
        return self.seen_s - self.resting_since_s

    def distance(self, body: Body, now: float) -> float:
        """The cost of matching `body`: its change in size plus its distance from this track.

        The distance is from the last position or the predicted one, whichever is nearer.
        """
        ahead = self.body.centre + self.velocity * (now - self.seen_s)
        moved = min(math.dist(place, body.centre) for place in (self.body.centre, ahead))
        return moved / max(self.body.size, body.size) + abs(math.log(body.size / self.body.size))

    def update(self, body: Body, now: float) -> None:
        self.velocity = (body.centre - self.body.centre) / (now - self.seen_s)
        self.body, self.seen_s = body, now
        self.hits += 1
        self.misses = 0
        if body.overlap(self.resting_body) < _STILL_OVERLAP:
            self.resting_body, self.resting_since_s = body, now


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []  # the longest in view first
        self._numbers = itertools.count(1)

    def update(self, bodies: list[Body], now: float) -> None:
        """Update the tracks from one frame. Frames must arrive in time order."""
        matches = self._match(bodies, now)
        for track in self.tracks:
            if track in matches:
                track.update(matches[track], now)
            else:
                track.misses += 1
        self.tracks = [track for track in self.tracks if track.misses < _max_misses(track, bodies)]
        self.tracks += [
            Track(next(self._numbers), body, now, now, body, now)
            for body in bodies
            if body.certain and body not in matches.values()
        ]

    def _match(self, bodies: list[Body], now: float) -> dict[Track, Body]:
        """Match confident and close pairs first, so whoever sits still keeps their own track."""
        gap_s = now - max((track.seen_s for track in self.tracks), default=now)
        reach = max(_REACH, _REACH_PER_S * gap_s)
        pairs = [
            (track, body)
            for track, body in itertools.product(self.tracks, bodies)
            if track.distance(body, now) < reach
            and (
                body.certain
                or (track.confirmed and body.overlap(track.body) > _WEAK_DETECTION_OVERLAP)
            )
        ]
        pairs.sort(key=lambda pair: (not pair[1].certain, pair[0].distance(pair[1], now)))
        matches: dict[Track, Body] = {}
        for track, body in pairs:
            if track not in matches and body not in matches.values():
                matches[track] = body
        return matches


def _max_misses(track: Track, bodies: list[Body]) -> int:
    if not track.confirmed:
        return 1
    hidden = any(track.body.covered_by(body) > _HIDDEN_SHARE for body in bodies)
    return _HIDDEN_FRAMES if hidden else PERSON_FRAMES
