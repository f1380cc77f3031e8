"""A short run of `scripts/chaos`."""

from services.runtime.settings import Settings
from tests.chaos.faults import Fault, survive
from tests.chaos.subject import subject


async def test_the_conversation_outlives_its_broker_with_nothing_lost():
    async with subject(Settings(cam=False)) as it:
        await survive(it, Fault("freeze", "broker", "speaking", "timer"))
        assert [turn.role for turn in it.record()][-2:] == ["user", "assistant"]
