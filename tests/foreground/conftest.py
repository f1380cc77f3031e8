from contextlib import AsyncExitStack

import pytest

from schemas.usage import UsageReported
from services.foreground.service import Foreground
from tests.foreground.dialogue import dialogue


@pytest.fixture
async def probe(start, settings, chat_server):
    probe = await start(Foreground, settings.model_copy(update={"llm_url": chat_server.url}))
    await probe.expect(UsageReported)  # of the warm-up
    chat_server.requests.clear()
    return probe


@pytest.fixture
async def open_talk(store, settings, chat_server):
    """`talk = await open_talk(fast_path=False)` starts a `Dialogue` with those settings."""
    async with AsyncExitStack() as stack:
        yield lambda **changes: stack.enter_async_context(
            dialogue(settings.model_copy(update=changes), chat_server)
        )


@pytest.fixture
async def by_model(open_talk):
    return await open_talk(fast_path=False)
