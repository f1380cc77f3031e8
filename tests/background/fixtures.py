"""The real `background` service, with a search engine and a chat server on loopback."""

import asyncio

import pytest

from schemas.jobs import JobFinished
from services.background.service import Background
from services.chat.endpoint import embedded_socket
from services.runtime.settings import Settings
from tests.background.chat_server import ChatServer
from tests.background.search_server import SearchServer


@pytest.fixture
def web():
    with SearchServer() as server:
        yield server


@pytest.fixture
async def chat(settings):
    """At `url`, and where the embedded server would be."""
    chat = ChatServer()
    local = await asyncio.start_unix_server(chat.serve, embedded_socket(settings))
    remote = await asyncio.start_server(chat.serve, "127.0.0.1", 0)
    chat.url = f"http://127.0.0.1:{remote.sockets[0].getsockname()[1]}/v1"
    yield chat
    local.close()
    remote.close()


@pytest.fixture
def worker(start, web):
    """`probe = await worker()`, then `result = await probe.do(job)`."""

    async def started(engine="serper", **values):
        probe = await start(Background, Settings(**web.settings(engine) | values))

        async def do(request):
            probe.send(request)
            return await probe.expect(JobFinished)

        probe.do = do
        return probe

    return started
