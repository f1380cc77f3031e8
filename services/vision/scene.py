"""Turns the bodies detected in each frame into sightings."""

from schemas.vision import (
    HandRaised,
    PersonCountChanged,
    PoseStateChanged,
    RepetitionCompleted,
    Sighting,
)
from services.vision.body import Body
from services.vision.debounce import Debounced
from services.vision.movements import Squats, hand_is_up
from services.vision.occupancy import Occupancy
from services.vision.posture import Posture
from services.vision.tracking import PERSON_FRAMES, Track

HAND_FRAMES = 2


class Scene:
    def __init__(self) -> None:
        self.room = Occupancy()
        self.posture = Posture()
        self.hand = Debounced(HAND_FRAMES)
        self._squats = Squats()
        self._subject: Track | None = None
        self._pose: PoseStateChanged | None = None
        self._frame_count = 0
        self._latest_s = 0.0

    def observe(self, bodies: list[Body], at_s: float) -> list[Sighting]:
        """Return the sightings that a frame causes. Frames must arrive in time order."""
        self._frame_count += 1
        self._latest_s = at_s
        previous_primary = self.room.primary
        count = self.room.observe(bodies, at_s)
        if self.room.primary is not previous_primary:
            self._pose = None
            self.posture.pause()
        return [
            *filter(None, (count, self._detect_posture_change(at_s))),
            *self._detect_movements(at_s),
        ]

    def reset_posture(self) -> None:
        self.room.claim_seat()
        self.posture.reset()

    def state(self) -> list[Sighting]:
        """Restate the count and the posture. Empty until there are enough frames to count."""
        if self._frame_count < PERSON_FRAMES:
            return []
        count = PersonCountChanged(at_s=self._latest_s, count=len(self.room.people))
        return [s.model_copy(update={"restated": True}) for s in (count, self._pose) if s]

    def _detect_posture_change(self, at_s: float) -> PoseStateChanged | None:
        user = self.room.primary
        if user is None or user.misses or not self.posture.observe(user.body, at_s):
            return None
        self._pose = PoseStateChanged(
            at_s=at_s, state="slouching" if self.posture.slouching.value else "upright"
        )
        return self._pose

    def _detect_movements(self, at_s: float) -> list[Sighting]:
        # Exercise is done away from the desk, perhaps by a user who never sat at it.
        subject = self.room.primary or next(iter(self.room.people), None)
        if subject is not self._subject:
            self._subject, self.hand, self._squats = subject, Debounced(HAND_FRAMES), Squats()
        if subject is None or subject.misses:
            return []
        sightings: list[Sighting] = []
        if self.hand.update(hand_is_up(subject.body)) and self.hand.value:
            sightings.append(HandRaised(at_s=at_s))
        if self._squats.completed(subject.body, at_s):
            sightings.append(RepetitionCompleted(at_s=at_s))
        return sightings
