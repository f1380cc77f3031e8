from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from services.link.lease import LEASE_S, PULSE_S, Lease

DATE = datetime(2027, 1, 1, tzinfo=UTC)
STEP_S = PULSE_S / 4  # exact in binary, so that no rounding decides a case
skews = st.integers(-(10**9), 10**9)


def exchange(delays, skew_s):
    """Two ends pulse over an ordered line. Yields each pulse's age, and whether it was taken."""
    skew = (0, skew_s)
    leases = [Lease(now) for now in skew]
    lines = ([], [])
    for step, delay in enumerate(delays):
        now = step * STEP_S
        for end, lease in enumerate(leases):
            own_now = now + skew[end]
            while lines[end] and lines[end][0][0] <= now:
                _, sent, pulse = lines[end].pop(0)
                yield now - sent, lease.holds(own_now)
                lease.renew(pulse, own_now)
            if step % 4 == end:
                lines[1 - end].append((now + delay, now, lease.pulse(own_now, DATE)))


@given(st.lists(st.sampled_from([0, 0, 0, 0, 0.5, 1, 2, 3, 5]), min_size=60, max_size=200), skews)
def test_nothing_older_than_a_lease_is_taken_whatever_the_clocks(delays, skew_s):
    assert all(age < LEASE_S for age, taken in exchange(delays, skew_s) if taken)


@given(st.lists(st.floats(0, 0.5), min_size=60, max_size=200), skews)
def test_a_slow_network_keeps_the_lease(delays, skew_s):
    outcomes = [taken for _, taken in exchange(delays, skew_s)]
    assert outcomes and all(outcomes)


def test_a_connection_that_falls_ever_further_behind_is_given_up_though_it_is_never_silent():
    *_, (age, taken) = exchange([step * STEP_S / 2 for step in range(200)], 0)
    assert age > LEASE_S and not taken
