import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.turn_state import TurnStateChanged
from services.vision.throttle import MAX_FRAME_GAP_S, InferenceThrottle

SPEAKING, PAUSED = TurnStateChanged(user="speaking"), TurnStateChanged(user="paused")


@pytest.mark.parametrize(
    "end", [TurnStateChanged(agent="speaking", reply_id="r"), TurnStateChanged(), SPEAKING]
)
def test_frames_are_skipped_from_a_pause_until_no_answer_is_awaited(end):
    throttle = InferenceThrottle()
    assert throttle.try_acquire(1)
    throttle.handle(PAUSED, 1.1)
    assert not throttle.try_acquire(1.2)
    throttle.handle(TurnStateChanged(agent="thinking", reply_id="r"), 1.25)
    assert not throttle.try_acquire(1.3)
    throttle.handle(end, 1.4)
    assert throttle.try_acquire(1.5)


@given(st.lists(st.booleans(), min_size=20))
def test_no_run_of_pauses_starves_vision(pauses):
    throttle, analysed_at = InferenceThrottle(), 0
    for tick, paused in enumerate(pauses):
        if paused:
            throttle.handle(SPEAKING, tick / 4)
            throttle.handle(PAUSED, tick / 4)
        if throttle.try_acquire(tick / 4):
            analysed_at = tick / 4
        assert tick / 4 - analysed_at < MAX_FRAME_GAP_S
