"""The service, tested over HTTP and WebSocket with no browser."""

import json
import logging
import socket
import stat
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from schemas.hearing import MAX_TYPED_CHARACTERS, UserTyped
from schemas.preview import PreviewFrame, PreviewRequested
from schemas.replies import AnnouncementRequested
from schemas.system import Heartbeat, Notice, StateRequested
from services.storage.page_key import read_key
from services.web.connection import LOCKED_OUT
from services.web.server import MAX_MESSAGE_BYTES
from services.web.service import MAX_PAGES, Web
from tests.harness import alone
from tests.web.samples import address_of


@pytest.fixture(autouse=True)
def no_chart_js(any_port, monkeypatch):
    monkeypatch.setenv("DESKMATE_CHART_JS", "absent.js")


@pytest.fixture
async def probe(start, settings):
    return await start(Web, settings)


@pytest.fixture
async def address(probe):
    return await address_of(probe)


def connect_to(address, **options):
    options.setdefault("origin", address.rstrip("/"))
    return connect(f"ws{address.removeprefix('http')}ws", proxy=None, **options)


@pytest.fixture
def opened(address, settings):
    @asynccontextmanager
    async def open_line():
        async with connect_to(address) as connection:
            await connection.send(read_key(settings.paths).token)
            await connection.recv()
            yield connection

    return open_line


async def say(connection, type_, **fields):
    await connection.send(json.dumps({"type": type_, **fields}))


async def next_with(connection, panel):
    for _ in range(20):
        await say(connection, "shown")
        if panel in (changed := json.loads(await connection.recv())):
            return changed[panel]
    raise AssertionError(f"no {panel} came")


async def test_only_its_own_host_and_origin_are_answered(address):
    async with httpx.AsyncClient(trust_env=False) as client:
        page = await client.get(address)
        assert page.status_code == 200
        assert page.headers["content-security-policy"].startswith("default-src 'none'")
        assert page.headers["referrer-policy"] == "no-referrer"
        assert "set-cookie" not in page.headers
        rebound = {"Host": f"other.example:{urlsplit(address).port}"}
        for headers in (rebound, {"Origin": "http://other.example"}, {"Origin": "null"}):
            assert (await client.get(address, headers=headers)).status_code == 403
        assert (await client.get(f"{address}%2e%2e/service.py")).status_code == 404


@pytest.mark.parametrize("origin", [None, "http://other.example", "http://127.0.0.1"])
async def test_another_origin_gets_no_connection(address, origin):
    with pytest.raises(InvalidStatus, match="403"):
        await connect_to(address, origin=origin)


@pytest.mark.parametrize("token", ["", "wrong", "clé", b"bytes"])
async def test_a_wrong_token_learns_nothing(address, token):
    async with connect_to(address) as connection:
        await connection.send(token)
        with pytest.raises(ConnectionClosed) as closed:
            await connection.recv()
    assert closed.value.rcvd.code == LOCKED_OUT


async def test_the_token_is_private_and_reaches_no_log_or_event(probe, opened, settings, caplog):
    with caplog.at_level(logging.DEBUG):
        async with opened():
            await address_of(probe)
    token = read_key(settings.paths).token
    ours = [it.getMessage() for it in caplog.records if it.name != "websockets.client"]
    assert token[:12] not in f"{ours} {probe.seen}"
    assert stat.S_IMODE((settings.paths.state / "page.json").stat().st_mode) == 0o600


async def test_a_restart_keeps_the_port_and_token_unless_the_key_is_damaged(settings):
    async def key_of_a_run():
        async with alone(Web, settings):
            return read_key(settings.paths)

    first = await key_of_a_run()
    assert await key_of_a_run() == first
    (settings.paths.state / "page.json").write_text('{"token": ""}')
    assert (await key_of_a_run()).token not in ("", first.token)


async def test_a_port_in_use_is_reported_and_taken_once_free(start, settings):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        probe = await start(Web, settings.model_copy(update={"port": port}))
        beat = probe.all(Heartbeat)[-1]
    assert beat.state == "unavailable"
    assert f"port {port}" in beat.detail and "--port 0" in beat.detail
    await probe.expect(Heartbeat, lambda beat: beat.state == "ready")
    assert await address_of(probe) == f"http://127.0.0.1:{port}/"


async def test_a_page_can_ask_only_for_what_a_page_does(probe, opened):
    async with opened() as connection:
        for message in (
            "not JSON",
            AnnouncementRequested(text="Hello").model_dump_json(),
            json.dumps({"type": "user_typed", "turn_id": "t", "text": "a" * 8001}),
        ):
            await connection.send(message)
            refusal = await next_with(connection, "refusal")
        assert str(MAX_TYPED_CHARACTERS) in refusal
        await say(connection, "user_typed", turn_id="t", text="é" * MAX_TYPED_CHARACTERS)
        assert (await probe.expect(UserTyped)).text == "é" * MAX_TYPED_CHARACTERS
    assert not probe.all(AnnouncementRequested)


async def test_a_message_that_is_too_big_ends_only_its_connection_and_nothing_is_uploaded(
    probe, opened
):
    async with opened() as connection, opened() as other:
        await connection.send("a" * (MAX_MESSAGE_BYTES + 1))
        with pytest.raises(ConnectionClosed, match="too big"):
            await next_with(connection, "refusal")
        await say(other, "user_typed", turn_id="t", text="Still here.")
        await probe.expect(UserTyped)
    async with httpx.AsyncClient() as client:
        assert (await client.post(await address_of(probe), content=b"a")).status_code == 405


async def test_a_stuck_page_holds_up_no_other_and_then_gets_only_the_present(probe, opened):
    async with opened() as stuck, opened() as lively:
        for count in range(10):
            probe.send(Notice(text=str(count)))
            assert (await next_with(lively, "notices"))[-1] == str(count)
        assert (await next_with(stuck, "notices"))[-1] == "9"


async def test_a_frame_goes_only_to_the_page_that_asked(probe, opened):
    async with opened() as watching, opened() as other:
        await say(watching, "preview_requested")
        await probe.expect(PreviewRequested)
        probe.send(StateRequested())  # as a restarted vision service does
        await probe.expect(PreviewRequested)
        probe.send(PreviewFrame(jpeg=b"one"), PreviewFrame(jpeg=b"two"), Notice(text="done"))
        assert await next_with(watching, "frame") == "data:image/jpeg;base64,b25l"
        await address_of(probe)
        await say(other, "shown")
        changed = json.loads(await other.recv())
        assert "notices" in changed and "frame" not in changed


async def test_one_page_too_many_is_told_why(opened):
    async with AsyncExitStack() as pages:
        for _ in range(MAX_PAGES):
            await pages.enter_async_context(opened())
        with pytest.raises(ConnectionClosed, match="Close one"):
            await pages.enter_async_context(opened())
