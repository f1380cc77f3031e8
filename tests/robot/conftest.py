import pytest

from tests.conftest import MODELS
from tests.robot.simulator import Wire, simulated, what_is_missing


@pytest.fixture(scope="session")
def simulator(slow):
    if missing := what_is_missing():
        pytest.skip(missing)
    with simulated(  # these are for the app, which is to load as little as it can
        DESKMATE_MODELS=str(MODELS),
        DESKMATE_AUDIO="false",
        DESKMATE_CAM="false",
        DESKMATE_LLM_URL="http://127.0.0.1:9/v1",
    ) as simulator:
        yield simulator


@pytest.fixture
async def wire(simulator):
    async with Wire(simulator).open() as wire:
        yield wire
