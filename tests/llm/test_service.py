import asyncio
import json
import socket
import sys
from contextlib import closing
from subprocess import PIPE

import httpx
import pytest

from schemas.system import Heartbeat
from services.chat.client import Server
from services.chat.endpoint import (
    BACKGROUND_SLOT,
    CONVERSATION_SLOT,
    EMBEDDED_CONTEXT_TOKENS,
    embedded_socket,
)
from services.chat.prompt_cache import PromptCache
from services.foreground.writer import NO_AGREEMENT
from services.llm.service import Llm
from services.runtime.settings import PERSONA, Settings
from tests.harness import PATIENCE_S

MODEL = "smollm2-135m"
CHAT = "/v1/chat/completions"
TEMPLATE_TOKENS = 6  # between a question and its answer


def connect(settings):
    transport = httpx.AsyncHTTPTransport(
        uds=str(embedded_socket(settings)), limits=httpx.Limits(max_keepalive_connections=0)
    )
    return httpx.AsyncClient(transport=transport, base_url="http://llm", timeout=PATIENCE_S)


def question(text, slot=CONVERSATION_SLOT, system=PERSONA, **more):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return {"messages": messages, "id_slot": slot, "max_tokens": 1, "temperature": 0} | more


ENDLESS = question("Count.", stream=True, max_tokens=3000, ignore_eos=True)


async def ask(client, *args, **more):
    return (await client.post(CHAT, json=question(*args, **more))).raise_for_status().json()


@pytest.fixture
async def client(start):
    settings = Settings(llm_model=MODEL)
    probe = await start(Llm, settings)
    assert probe.all(Heartbeat)[-1].state == "ready"
    async with connect(settings) as client:
        yield client


async def test_it_answers_and_stops_by_itself(client):
    (choice,) = (await ask(client, "What is the capital of France?", max_tokens=80))["choices"]
    assert "Paris" in choice["message"]["content"]
    assert choice["finish_reason"] == "stop"


async def test_the_persona_is_cached_before_the_first_turn(client):
    timings = (await ask(client, "Hi"))["timings"]
    assert timings["cache_n"] > len(PERSONA.split()) > timings["prompt_n"]


async def test_neither_slot_evicts_the_other(client):
    turns = [("Tell me about owls.",), ("Sum up: bees dance.", BACKGROUND_SLOT, "You summarise.")]
    for turn in turns:
        await ask(client, *turn)
    for turn in turns:
        assert (await ask(client, *turn))["timings"]["prompt_n"] == 1


async def test_each_slot_refuses_what_it_cannot_hold(client):
    for slot in CONVERSATION_SLOT, BACKGROUND_SLOT:
        reply = await client.post(CHAT, json=question(" owl" * EMBEDDED_CONTEXT_TOKENS, slot))
        assert reply.json()["error"]["n_ctx"] == EMBEDDED_CONTEXT_TOKENS


async def test_a_closed_connection_stops_the_reading_of_a_prompt(client):
    words = 3000
    request = question(" owl" * words, stream=True, return_progress=True)
    async with client.stream("POST", CHAT, json=request) as reply:
        async for line in reply.aiter_lines():
            if line and json.loads(line.removeprefix("data:"))["prompt_progress"]["processed"] > 99:
                break
    # A request waits for its slot, so what this one finds cached is all that was ever read.
    async with client.stream("POST", CHAT, json=request) as reply:
        line = await anext(reply.aiter_lines())
    assert 99 < json.loads(line.removeprefix("data:"))["prompt_progress"]["cache"] < words / 2


async def test_a_closed_connection_stops_a_reply(client):
    async with client.stream("POST", CHAT, json=ENDLESS) as reply:
        await anext(reply.aiter_lines())
    async with asyncio.timeout(PATIENCE_S):
        while (slot := (await client.get("/slots")).json()[CONVERSATION_SLOT])["is_processing"]:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    assert slot["n_prompt_tokens"] < 1000


async def test_a_users_own_file_is_served_over_a_stale_socket_and_cleared_up(store):
    settings = Settings(llm_model=str(store.get(MODEL)))
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(embedded_socket(settings)))
    with closing(Llm(settings, [].append)):
        async with connect(settings) as client:
            assert (await ask(client, "Hi"))["choices"][0]["message"]["content"]
    assert not embedded_socket(settings).exists()


@pytest.mark.parametrize("ending", ["llm.close(); input()", "os._exit(9)"])
async def test_the_server_ends_with_its_service_even_in_the_middle_of_a_reply(store, ending):
    settings = Settings(llm_model=MODEL)
    code = f"""
import os
from services.llm.service import Llm, Settings
llm = Llm(Settings(llm_model={MODEL!r}), print)
print(flush=True); input(); {ending}"""
    service = await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, stdin=PIPE, stdout=PIPE
    )
    try:
        await service.stdout.readline()
        async with connect(settings) as client, client.stream("POST", CHAT, json=ENDLESS) as reply:
            service.stdin.write(b"\n")
            with pytest.raises(httpx.RemoteProtocolError):
                await reply.aread()
    finally:
        await service.communicate(b"\n")


@pytest.mark.parametrize("kept_bytes", [0, 100, 5_000_000])
async def test_a_damaged_file_is_named_with_the_fix(start, store, tmp_path, kept_bytes):
    damaged = tmp_path / "cut.gguf"
    damaged.write_bytes(store.get(MODEL).read_bytes()[:kept_bytes])
    beat = (await start(Llm, Settings(llm_model=str(damaged)))).all(Heartbeat)[-1]
    assert beat.state == "unavailable"
    assert str(damaged) in beat.detail
    assert "Download it again" in beat.detail


@pytest.mark.parametrize(
    ("values", "fix"),
    [
        ({"llm_model": "smolm2-135m"}, f"nearest name is '{MODEL}'"),
        ({"llm_model": "whisper-tiny"}, "not a GGUF file"),
        ({"llm_model": MODEL, "persona": " owl" * 5000}, "keep the persona short"),
    ],
)
async def test_a_bad_setting_is_reported(start, values, fix):
    assert fix in (await start(Llm, Settings(**values))).all(Heartbeat)[-1].detail


async def test_reading_ahead_leaves_only_the_last_word_and_the_template(client):
    cache = PromptCache(Server.of(Settings(llm_model=MODEL), CONVERSATION_SLOT))
    asked = question("What is the name of the longest river in Africa?")
    for words in ("What is the", "What is the name of the longest river in", "What is"):
        await cache.read(question(words)["messages"], None)
    assert cache.unread_tokens == 0
    timings = (await client.post(CHAT, json=asked)).json()["timings"]
    assert timings["prompt_n"] == len((" Africa", "?")) + TEMPLATE_TOKENS


async def test_reading_ahead_counts_what_is_left(client):
    cache = PromptCache(Server.of(Settings(llm_model=MODEL), CONVERSATION_SLOT))
    reading = asyncio.create_task(cache.read(question(" owl" * 2000)["messages"], None))
    async with asyncio.timeout(PATIENCE_S):
        while not cache.unread_tokens:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    reading.cancel()
    assert 1000 < cache.unread_tokens < 2010


async def test_a_model_that_may_not_agree_opens_otherwise(client):
    async def openings(**more):
        order = "Can you book me a taxi? Begin with the word Sure."
        replies = [await ask(client, order, temperature=1, seed=it, **more) for it in range(12)]
        return {reply["choices"][0]["message"]["content"] for reply in replies}

    assert "Sure" in await openings()
    assert "Sure" not in await openings(**NO_AGREEMENT)
