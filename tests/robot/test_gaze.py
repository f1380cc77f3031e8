import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.hearing import SpeechDismissed, UserFinishedSpeaking, UserPaused, UserStartedSpeaking
from schemas.replies import ReplyCancelled
from services.robot.gaze import Gaze

SPEECH = UserStartedSpeaking(segment=1)
MAYBE_ECHO = UserStartedSpeaking(segment=1, maybe_echo=True)
PAUSED = UserPaused(segment=1, silence_s=0.1)
FINISHED = UserFinishedSpeaking(segment=1, text="Hello.")
CUT_OFF = ReplyCancelled(reply_id="r")


def dismissed(reason):
    return SpeechDismissed(segment=1, reason=reason)


def yaw_after(*happenings, head=0):
    """A number is a reading, in degrees to the left of the head."""
    gaze = Gaze()
    gaze.face(head)
    for count, happening in enumerate(happenings):
        for _ in range(5):
            gaze.add_head_yaw(head)
        if isinstance(happening, int | float):
            gaze.add_reading(happening, 0.1 * count)
        else:
            gaze.handle(happening)
    return gaze.yaw


@pytest.mark.parametrize(
    ("happenings", "yaw"),
    [
        pytest.param((SPEECH, 38, 40, 42), 40, id="speech"),
        pytest.param((40, 40, 40, 40, FINISHED), 0, id="no speech"),
        pytest.param((SPEECH, PAUSED, 40, 40, 40, FINISHED), 0, id="in a pause"),
        pytest.param((SPEECH, 40, PAUSED, SPEECH, 40, 40), 40, id="across a pause"),
        pytest.param((SPEECH, 40, 40), 0, id="too few readings"),
        pytest.param((SPEECH, 40, -70, 40, 40), 40, id="a reflection"),
        pytest.param((SPEECH, 40, -70, 0, -70, 80, 40, 40), 0, id="scattered"),
        pytest.param((SPEECH, 8, 9, 8, 9), 0, id="dead band"),
        pytest.param((MAYBE_ECHO, 40, 40, 40), 0, id="perhaps an echo"),
        pytest.param((MAYBE_ECHO, 40, 40, 40, dismissed("echo"), CUT_OFF), 0, id="an echo"),
        pytest.param((MAYBE_ECHO, 40, 40, 40, CUT_OFF), 40, id="a barge-in"),
        pytest.param((MAYBE_ECHO, 40, 40, 40, PAUSED, FINISHED), 40, id="a quick answer"),
        pytest.param(
            (SPEECH, 30, 30, 30, FINISHED, SPEECH, -50, -50, -50, dismissed("noise")),
            30,
            id="back after a noise",
        ),
    ],
)
def test_it_faces_only_what_is_surely_the_user(happenings, yaw):
    assert yaw_after(*happenings) == pytest.approx(yaw)


def test_a_reading_is_relative_to_the_head():
    assert yaw_after(SPEECH, -20, -20, -20, head=70) == pytest.approx(50)


def test_a_reading_taken_while_turning_goes_with_where_the_head_then_was():
    gaze = Gaze()
    gaze.handle(SPEECH)
    for tick in range(20):
        gaze.add_head_yaw(3 * tick)
        if tick % 5 == 4:
            gaze.add_reading(70 - 3 * (tick - 5), tick / 50)
    assert gaze.yaw == pytest.approx(70, abs=4)


def test_old_readings_are_forgotten():
    gaze = Gaze()
    gaze.handle(SPEECH)
    for now in (0, 0.1, 9):
        gaze.add_reading(40, now)
    assert gaze.yaw == 0


def test_bearings_on_both_sides_of_its_back_average_to_its_back():
    assert yaw_after(SPEECH, 55, 65, 62, 66, head=120) == 160
    assert yaw_after(SPEECH, -55, -65, -62, -66, head=-120) == -160


def test_it_goes_round_the_other_way_to_someone_well_past_its_back():
    assert yaw_after(SPEECH, 70, 70, 70, head=160) == pytest.approx(-130)


EVENTS = st.sampled_from([MAYBE_ECHO, PAUSED, dismissed("echo"), dismissed("backchannel")])


@given(st.lists(EVENTS | st.sampled_from([-60, 45, 50]), max_size=40))
def test_nothing_that_may_be_an_echo_turns_it_until_the_broker_says_so(happenings):
    assert yaw_after(*happenings, head=20) == 20
