"""Decides which person in view is the user and which are visitors.

No face is recognised. The user is whoever faces the camera from nearest at the start, or sits
down at the desk while it is free. Someone seen beside the user at the desk never becomes the user.
"""

from schemas.vision import PersonCountChanged
from services.vision.body import Body
from services.vision.tracking import Track, Tracker

_STARTUP_S = 0.6  # whoever shows in the first three frames was there already
_DESK_BREADTH = 0.38  # frame heights: shoulders span 0.5 to 0.7 at a desk, under 0.35 in the room
_SEAT_OVERLAP = 0.5
_SIT_DOWN_S = 0.75  # someone who is still for this long at the desk has sat down and is not passing
_LEARN_SEAT_S = 10.0  # the place where the user stays still for this long becomes the seat
_WALK_TO_SEAT_S = 6.0  # how long a newcomer may yet prove to be the user coming back


class Occupancy:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self.people: list[Track] = []
        self.primary: Track | None = None
        self._first_frame_s: float | None = None
        self._seat: Body | None = None
        self._seat_is_desk = False
        self._visitors: set[Track] = set()
        self._undecided: set[Track] = set()

    def observe(self, bodies: list[Body], now: float) -> PersonCountChanged | None:
        if self._first_frame_s is None:
            self._first_frame_s = now
        self.tracker.update(bodies, now)
        before, self.people = set(self.people), [t for t in self.tracker.tracks if t.confirmed]
        arrived, gone = set(self.people) - before, before - set(self.people)
        already_there = {t for t in arrived if t.first_s - self._first_frame_s < _STARTUP_S}
        left = gone - {self.primary}

        self._choose_primary(already_there)
        self._undecided = (self._undecided | (arrived - already_there)) - {self.primary}
        entered = {t for t in self._undecided if t in gone or not self._may_be_user(t, now)}
        self._undecided -= entered
        if not (entered or left) and len(self.people) == len(before):
            return None
        return PersonCountChanged(
            at_s=now, count=len(self.people), entered=len(entered), left=len(left)
        )

    def claim_seat(self) -> None:
        """Record the user's position as the seat. If no user is known, pick the nearest person."""
        self.primary = self.primary or _nearest(self.people)
        if self.primary:
            self._seat = self.primary.body

    def _choose_primary(self, already_there: set[Track]) -> None:
        if self.primary not in self.people:
            self.primary = None
        self._visitors &= set(self.people)
        others = [t for t in self.people if t is not self.primary and t not in self._visitors]
        if self.primary is None:
            self.primary = _nearest(
                [
                    t
                    for t in others
                    if (t in already_there and t.body.shows_face) or self._is_seated(t)
                ]
            )
        elif not self._seat_is_desk:
            # The first choice was across the room, so prefer someone who stays at the desk.
            at_desk = [t for t in others if _at_desk(t.body) and t.still_s >= _LEARN_SEAT_S]
            self.primary = _nearest(at_desk) or self.primary
        if self.primary is None:
            return
        if self._seat is None or self.primary.still_s >= _LEARN_SEAT_S:
            self._seat = self.primary.body
        self._seat_is_desk |= _at_desk(self.primary.body)
        if self._seat_is_desk and not self.primary.misses:
            self._visitors |= {t for t in others if t is not self.primary and not t.misses}

    def _is_seated(self, track: Track) -> bool:
        in_seat = self._seat is not None and track.body.overlap(self._seat) > _SEAT_OVERLAP
        return track.still_s >= _SIT_DOWN_S and (in_seat or _at_desk(track.body))

    def _may_be_user(self, track: Track, now: float) -> bool:
        expected = self._seat is not None or _at_desk(track.body)
        return self.primary is None and expected and now - track.first_s < _WALK_TO_SEAT_S


def _at_desk(body: Body) -> bool:
    return body.shows_face and body.breadth >= _DESK_BREADTH


def _nearest(tracks: list[Track]) -> Track | None:
    return max(tracks, key=lambda track: track.body.size, default=None)
