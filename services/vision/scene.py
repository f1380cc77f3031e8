"""Bodies and a time in, sightings out."""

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
        self._performer: Track | None = None
        self._pose: PoseStateChanged | None = None
        self._frames = 0
        self._latest_s = 0.0

    def observe(self, bodies: list[Body], at_s: float) -> list[Sighting]:
        """Take a frame that is later than the last."""
        self._frames += 1
        self._latest_s = at_s
        was_primary = self.room.primary
        count = self.room.observe(bodies, at_s)
        if self.room.primary is not was_primary:
            self._pose = None
            self.posture.pause()
        return [*filter(None, (count, self._judge_posture(at_s))), *self._follow_movements(at_s)]

    def reset_posture(self) -> None:
        self.room.claim_seat()
        self.posture.reset()

    def state(self) -> list[Sighting]:
        """What stands now. Nothing until enough frames have been seen to count people."""
        if self._frames < PERSON_FRAMES:
            return []
        count = PersonCountChanged(at_s=self._latest_s, count=len(self.room.people))
        return [s.model_copy(update={"restated": True}) for s in (count, self._pose) if s]

    def _judge_posture(self, at_s: float) -> PoseStateChanged | None:
        user = self.room.primary
        if user is None or user.misses or not self.posture.observe(user.body, at_s):
            return None
        self._pose = PoseStateChanged(
            at_s=at_s, state="slouching" if self.posture.slouching.value else "upright"
        )
        return self._pose

    def _follow_movements(self, at_s: float) -> list[Sighting]:
        # Exercise is done away from the desk, perhaps by a user who never sat at it.
        performer = self.room.primary or next(iter(self.room.people), None)
        if performer is not self._performer:
            self._performer, self.hand, self._squats = performer, Debounced(HAND_FRAMES), Squats()
        if performer is None or performer.misses:
            return []
        sightings: list[Sighting] = []
        if self.hand.update(hand_is_up(performer.body)) and self.hand.value:
            sightings.append(HandRaised(at_s=at_s))
        if self._squats.completed(performer.body, at_s):
            sightings.append(RepetitionCompleted(at_s=at_s))
        return sightings
