import os

import pytest

from tests.conftest import MODELS
from tests.robot.simulator import Wire, simulated, what_is_missing


@pytest.fixture(scope="session")
def simulator():
    if missing := what_is_missing():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    for_the_app = {"MODELS": str(MODELS), "AUDIO": "false", "LLM_URL": "http://127.0.0.1:9/v1"}
    with simulated(**{f"DESKMATE_{name}": value for name, value in for_the_app.items()}) as it:
        yield it


@pytest.fixture
async def wire(simulator):
    async with Wire(simulator).open() as wire:
        yield wire
