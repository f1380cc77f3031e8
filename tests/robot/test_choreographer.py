import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.robot.choreographer import (
    POSTURES,
    REST,
    TICK_S,
    TOP_ACCELERATION,
    TOP_SPEED,
    Choreographer,
    Mood,
)
from services.robot.daemon import CLOSING_S
from services.robot.pose import HIGHEST, LOWEST, MAX_TWIST, Pose, within_limits
from services.runtime.lifetime import STOP_WAIT_S

ASLEEP = Pose(x=-21, z=-44, pitch=24, right_antenna=-175, left_antenna=175)

any_pose = st.builds(Pose, *[st.floats(-400, 400)] * len(Pose._fields))
scenes = st.lists(
    st.tuples(st.sampled_from(Mood), st.floats(-400, 400), st.floats(0, 1), st.integers(1, 120)),
    max_size=8,
)


def dance(dancer, mood, seconds, gaze=0, loudness=0):
    """Each field holds the joint's values, one for each tick."""
    ticks = range(round(seconds / TICK_S))
    return Pose(*np.transpose([dancer.step(mood, gaze, loudness) for _ in ticks]))


def choreograph(start, scenes, seed):
    dancer = Choreographer(start, random.Random(seed))
    poses = [dancer.pose]
    for *cue, ticks in scenes:
        poses += [dancer.step(*cue) for _ in range(ticks)]
    return poses, dancer.path_to_rest()


@pytest.fixture
def dancer():
    dancer = Choreographer(REST, random.Random(1))
    dance(dancer, Mood.IDLE, 2)
    return dancer


@settings(max_examples=40)
@given(any_pose, scenes, st.integers())
def test_from_anywhere_it_keeps_to_its_limits_and_speeds_and_parks_in_time(start, scenes, seed):
    danced, parking = choreograph(start, scenes, seed)
    poses = np.array(danced + parking)
    joints = Pose(*poses.T)
    assert (poses >= LOWEST).all() and (poses <= HIGHEST).all()
    assert np.abs(joints.yaw - joints.body_yaw).max() <= MAX_TWIST + 1e-9
    assert (np.abs(np.diff(poses, axis=0)) <= np.multiply(TOP_SPEED, TICK_S) + 1e-9).all()
    assert parking[-1]._replace(yaw=0, body_yaw=0) == pytest.approx(REST, abs=0.5)
    assert len(parking) * TICK_S + CLOSING_S < STOP_WAIT_S


@settings(max_examples=40)
@given(scenes, st.integers())
def test_no_change_of_state_jolts_it(scenes, seed):
    danced, parking = choreograph(ASLEEP, scenes, seed)
    speeds = np.diff([ASLEEP, *danced, *parking, parking[-1]], axis=0) / TICK_S
    assert (np.abs(np.diff(speeds, axis=0)) / TICK_S <= TOP_ACCELERATION + 1e-6).all()


def test_it_wakes_from_where_it_lies_and_slowly():
    dancer = Choreographer(ASLEEP, random.Random(1))
    assert dancer.step(Mood.SPEAKING, 90, 1) == pytest.approx(ASLEEP, abs=0.1)
    assert dance(dancer, Mood.IDLE, 0.5).z[-1] < -39
    assert dance(dancer, Mood.IDLE, 3).z[-1] == pytest.approx(0, abs=3)


@pytest.mark.parametrize("mood", [Mood.LISTENING, Mood.THINKING, Mood.SPEAKING])
def test_each_mood_fades_into_its_posture(dancer, mood):
    before, moved = dancer.pose, np.array(dance(dancer, mood, 2))
    assert moved[:, 0] == pytest.approx(before, abs=1)
    assert moved[:, -1] == pytest.approx(POSTURES[mood], abs=2.6)  # it breathes meanwhile


def test_when_idle_it_breathes_and_glances_about_with_its_head_alone(dancer):
    moved = dance(dancer, Mood.IDLE, 60)
    assert 4 < np.ptp(moved.z) < 6
    assert moved.yaw.min() < -5 and moved.yaw.max() > 5
    assert np.median(np.abs(moved.yaw)) < 1
    assert not moved.body_yaw.any()


def test_it_does_not_glance_away_from_someone_who_speaks(dancer):
    assert np.abs(dance(dancer, Mood.LISTENING, 30).yaw).max() < 1


def test_the_head_turns_first_and_the_body_follows_with_no_overshoot(dancer):
    moved = dance(dancer, Mood.LISTENING, 4, gaze=60)
    assert np.argmax(moved.yaw > 55) < 0.7 * np.argmax(moved.body_yaw > 55)
    assert (moved.yaw[-1], moved.body_yaw[-1]) == pytest.approx((60, 60), abs=0.5)
    assert max(moved.yaw.max(), moved.body_yaw.max()) < 60.5


def test_the_antennas_keep_up_with_syllables(dancer):
    dance(dancer, Mood.SPEAKING, 1)
    for _ in range(4):
        loud = dance(dancer, Mood.SPEAKING, 0.12, loudness=1)
        quiet = dance(dancer, Mood.SPEAKING, 0.12)
    assert loud.left_antenna[-1] - quiet.left_antenna[-1] > 10
    assert loud.right_antenna == pytest.approx(-loud.left_antenna)


def test_it_parks_facing_forward_if_there_is_time(dancer):
    dance(dancer, Mood.THINKING, 3, gaze=-60)
    assert dancer.path_to_rest()[-1] == pytest.approx(REST, abs=0.5)


def test_the_limits_are_inside_the_makers():
    wild = within_limits(Pose(roll=90, pitch=-90, yaw=-179, body_yaw=179))
    assert (wild.roll, wild.pitch, wild.body_yaw, wild.yaw) == (40, -40, 160, 160 - 65)
