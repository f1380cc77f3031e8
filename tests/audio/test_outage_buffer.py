import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from services.audio.outage_buffer import RESENT_FRAMES, OutageBuffer

QUIET = np.zeros(1, np.float32)


def holding(sounds):
    """Frames of one sample. Gives the buffer and the microphone frames that it passed on."""
    sounds, heard = itertools.chain(sounds, itertools.repeat(0)), []

    def step(microphone):
        heard.append(microphone[0])
        return np.array([next(sounds)], np.float32)

    return OutageBuffer(step, 1), heard


@settings(max_examples=30)
@given(
    lead_in=st.integers(0, 200),
    breaks=st.lists(st.tuples(st.integers(0, 120), st.integers(1, 300)), max_size=6),
    in_flight=st.integers(0, RESENT_FRAMES),
)
def test_no_break_loses_a_frame_of_the_reply(lead_in, breaks, in_flight):
    reply = range(1, 300)
    hold, _ = holding([*[0] * lead_in, *reply])
    played = []
    for connected, away in breaks:
        sent = [hold.exchange(QUIET)[0] for _ in range(connected)]
        played += sent[: max(0, connected - in_flight)]
        for _ in range(away):
            hold.wait(expected_back=True)
    played += [hold.exchange(QUIET)[0] for _ in range(600)]
    assert list(dict.fromkeys(filter(None, played))) == list(reply)


def test_with_nothing_to_say_time_goes_on_and_nothing_is_sent_again():
    hold, heard = holding([])
    for _ in range(100):
        hold.wait(expected_back=True)
    hold.exchange(QUIET + 1)
    assert heard == [0] * 100 + [1]


def test_a_page_that_comes_much_later_hears_nothing_stale():
    hold, _ = holding([1] * 20)
    for _ in range(10):
        hold.exchange(QUIET)
    for _ in range(10):
        hold.wait(expected_back=False)
    assert not any(hold.exchange(QUIET)[0] for _ in range(100))
