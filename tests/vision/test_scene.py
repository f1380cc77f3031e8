"""The scene's decisions about people, posture and movements, tested on stick figures."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from schemas.vision import PersonCountChanged, PoseStateChanged
from services.vision.scene import Scene
from tests.vision.figures import figure

USER, SUNK, FRIEND = figure(), figure(sunk=0.2), figure(x=1.25, breadth=0.25)


class Timeline:
    def __init__(self):
        self.scene, self.now, self.seen = Scene(), 0.0, []

    def show(self, seconds, *bodies):
        for _ in range(round(seconds * 4)):
            self.seen += self.scene.observe(list(bodies), self.now)
            self.now += 0.25
        return self

    @property
    def counts(self):
        counts = [event for event in self.seen if isinstance(event, PersonCountChanged)]
        return [(event.count, event.entered, event.left) for event in counts]

    @property
    def poses(self):
        return [event.state for event in self.seen if isinstance(event, PoseStateChanged)]


def test_people_there_at_the_start_have_not_entered():
    assert Timeline().show(2, USER, FRIEND).counts == [(2, 0, 0)]


def test_a_friend_enters_and_leaves_on_the_second_frame():
    talk = Timeline().show(2, USER).show(0.5, USER, FRIEND).show(0.5, USER)
    assert talk.counts == [(1, 0, 0), (2, 1, 0), (1, 0, 1)]


def test_one_wrong_frame_or_a_faint_shape_changes_nothing():
    talk = Timeline().show(2, USER).show(0.25, USER, FRIEND).show(0.25).show(1, USER)
    talk.show(2, figure(score=0.3), figure(x=1.25, breadth=0.25, score=0.3))
    assert talk.counts == [(1, 0, 0)]


def test_a_friend_passing_behind_the_user_enters_once():
    talk = Timeline().show(2, USER)
    for x in (1.2, 1.05, 0.9, None, None, None, 0.4, 0.25, 0.1):
        talk.show(0.25, USER, *([figure(x, 0.25)] if x else []))
    assert talk.show(1, USER).counts == [(1, 0, 0), (2, 1, 0), (1, 0, 1)]


def test_the_user_walking_back_to_the_seat_is_no_friend():
    talk = Timeline().show(2, USER).show(5)
    for step in np.linspace(0, 1, 12):
        talk.show(0.25, figure(1.25 - 0.6 * step, 0.2 + 0.35 * step))
    assert talk.show(10, USER).counts == [(1, 0, 0), (0, 0, 0), (1, 0, 0)]


def test_the_first_to_sit_down_in_an_empty_room_is_the_user():
    talk = Timeline().show(2).show(8, USER)
    assert (talk.counts, talk.poses) == ([(1, 0, 0)], ["upright"])


def test_someone_who_does_not_take_the_empty_seat_has_entered():
    assert Timeline().show(2, USER).show(2).show(8, FRIEND).counts[2:] == [(1, 0, 0), (1, 1, 0)]


def test_a_nearer_visitor_never_becomes_primary_even_in_the_seat():
    visitor = figure(x=1.2, breadth=0.7, sunk=0.2)
    talk = Timeline().show(2, USER).show(15, visitor, USER)
    assert talk.scene.room.primary.body is USER
    talk.show(2, visitor).show(0.5, figure(x=0.9, breadth=0.6)).show(15, SUNK)
    assert talk.scene.room.primary is None
    assert talk.poses == ["upright"]


def test_someone_across_the_room_at_the_start_yields_to_whoever_takes_the_desk():
    assert Timeline().show(2, FRIEND).show(12, FRIEND, USER).scene.room.primary.body is USER


def test_a_slouch_takes_three_frames_and_never_becomes_upright():
    talk = Timeline().show(2, USER).show(0.5, SUNK).show(1, USER)
    assert talk.poses == ["upright"]
    assert talk.show(0.75, SUNK).poses == ["upright", "slouching"]
    assert talk.show(120, SUNK).poses == ["upright", "slouching"]


def test_starting_out_slouched_does_not_fix_the_baseline():
    assert Timeline().show(30, SUNK).show(3, USER).show(1, SUNK).poses == ["upright", "slouching"]


def test_standing_up_at_the_desk_does_not_raise_the_baseline():
    talk = Timeline().show(3, USER).show(10, figure(sunk=-0.8)).show(5, USER)
    assert talk.poses == ["upright"]


def test_a_reset_takes_the_present_posture_and_keeps_it():
    talk = Timeline().show(3, USER).show(2, SUNK)
    talk.scene.reset_posture()
    talk.show(3, SUNK).show(5, USER).show(3, SUNK)
    assert talk.poses == ["upright", "slouching", "upright"]


def test_undoing_a_reset_brings_back_the_baseline_before_it():
    talk = Timeline().show(3, USER).show(2, SUNK)
    talk.scene.reset_posture()
    talk.show(3, SUNK).scene.posture.undo_reset()
    assert talk.show(2, SUNK).poses == ["upright", "slouching", "upright", "slouching"]


def test_undoing_a_reset_that_was_never_made_changes_nothing():
    talk = Timeline().show(3, USER)
    talk.scene.posture.undo_reset()
    assert talk.show(2, SUNK).poses == ["upright", "slouching"]


def test_from_the_side_a_head_thrust_forward_is_a_slouch():
    talk = Timeline().show(3, figure(profile=12)).show(2, figure(profile=18))
    assert talk.poses == ["upright"]
    assert talk.show(2, figure(profile=35)).poses == ["upright", "slouching"]


def test_from_the_side_a_craned_neck_is_a_slouch_from_the_start():
    assert Timeline().show(3, figure(profile=50)).poses == ["slouching"]


FIGURES = st.builds(
    figure,
    x=st.floats(0, 1.4),
    breadth=st.floats(0.1, 0.8),
    sunk=st.floats(-0.5, 0.5),
    profile=st.none() | st.floats(-80, 80),
    score=st.sampled_from([0.3, 0.9]),
)


@given(st.lists(st.tuples(st.sampled_from([0.25, 0.5, 2]), st.lists(FIGURES, max_size=3))))
def test_whatever_happens_an_emptied_room_counts_nobody(shots):
    talk = Timeline()
    for seconds, bodies in shots:
        talk.show(seconds, *bodies)
        assert talk.scene.room.primary in (None, *talk.scene.room.people)
        assert [(0,), *talk.counts][-1][0] == len(talk.scene.room.people)
    assert [event.count for event in talk.show(0.5).scene.state()] == [0]
