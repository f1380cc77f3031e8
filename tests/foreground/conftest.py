import pytest

from schemas.usage import UsageReported
from services.foreground.service import Foreground


@pytest.fixture
async def probe(start, settings, chat_server):
    probe = await start(Foreground, settings.model_copy(update={"llm_url": chat_server.url}))
    await probe.expect(UsageReported)  # of the warm-up
    chat_server.requests.clear()
    return probe
