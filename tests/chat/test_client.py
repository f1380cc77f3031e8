import asyncio
import queue
import socket

import pytest
from pydantic import SecretStr

from services.chat.client import Chat, Server
from services.chat.errors import ChatError, ContextFull
from services.chat.nearby import suggestions
from services.cli.commands import up
from services.cli.commands.doctor.setup import check_chat
from services.runtime.settings import Settings
from tests.chat_server import HANG, data, delta, saying

QUESTION = [{"role": "user", "content": "Hi"}]


async def ask(chat_server, chat=None, **server):
    said = []
    chat = chat or Chat(Server(chat_server.url, None, **server), lambda _: None)
    await chat.complete(QUESTION, 50, said.append)
    return "".join(said)


async def test_fields_that_a_server_refuses_are_dropped_for_good(chat_server):
    def strict(request):
        for name in ("chat_template_kwargs", "reasoning_effort", "max_tokens"):
            if name in request:
                return 400, {"error": {"message": f"Unsupported parameter: '{name}'."}}
        return saying("Fine.")

    chat_server.answer = strict
    chat = Chat(Server(chat_server.url, None), lambda _: None)
    assert await ask(chat_server, chat) == "Fine."
    chat_server.requests.clear()
    await ask(chat_server, chat)
    (request,) = chat_server.requests
    assert (request["model"], request["max_completion_tokens"]) == ("only", 50)


async def test_a_busy_server_is_tried_once_more(chat_server):
    chat_server.answer = lambda _: (429, {"error": {"code": "rate_limit_exceeded"}})
    with pytest.raises(ChatError, match=r"429.*quota"):
        await ask(chat_server)
    assert len(chat_server.requests) == 2


async def test_a_bad_key_is_named_but_not_shown(chat_server):
    chat_server.answer = lambda _: (401, {"error": {"message": "Wrong key: hunter2"}})
    with pytest.raises(ChatError, match="Check the API key") as error:
        await ask(chat_server, key=SecretStr("hunter2"))
    assert chat_server.headers[0]["authorization"] == "Bearer hunter2"
    assert "hunter2" not in str(error.value)


async def test_with_several_models_the_user_must_choose(chat_server):
    chat_server.models = ["big", "small"]
    with pytest.raises(ChatError, match=r"--llm-model.*big, small"):
        await ask(chat_server)


async def test_an_overflow_is_told_apart(chat_server):
    chat_server.answer = lambda _: (400, {"error": {"type": "exceed_context_size_error"}})
    with pytest.raises(ContextFull):
        await ask(chat_server)


async def test_a_silent_server_times_out(chat_server):
    chat_server.answer = lambda _: [": ping\n\n", HANG]
    with pytest.raises(ChatError, match="llm_timeout_s"):
        await ask(chat_server, timeout_s=0.3)


async def test_missing_counts_are_estimated(chat_server):
    usage = {"prompt_tokens": None, "completion_tokens": 7}
    chat_server.answer = lambda _: [delta("stop", content="Hi."), data(usage=usage)]
    reports = []
    await ask(chat_server, Chat(Server(chat_server.url, None), reports.append))
    assert (reports[0].usage.prompt_tokens, reports[0].usage.completion_tokens) == (6, 7)


@pytest.mark.parametrize(
    ("models", "advice"),
    [
        (["nomic-embed-text", "big:cloud", "small:1b"], "start with `{} small:1b`."),
        (["$(odd) name"], "start with `{} '$(odd) name'`."),
        ([], "give it a chat model, then start with `{} NAME`."),
    ],
)
async def test_a_server_on_this_machine_is_pointed_out(chat_server, models, advice):
    chat_server.models = models
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        ports = {"LM Studio": deaf.getsockname()[1], "Ollama": chat_server.port}
        _, finding = [it async for it in check_chat(Settings(local_chat_ports=ports))]
    advice = advice.format(f"--llm-url {chat_server.url} --llm-model")
    assert finding.text == f"Ollama is running on this machine. To use it, {advice}"
    assert not chat_server.requests


async def test_the_start_points_it_out_during_the_download(chat_server, monkeypatch):
    shown = queue.Queue()

    def download(*_):
        while "Ollama is running" not in shown.get(timeout=60):
            pass
        raise InterruptedError

    monkeypatch.setattr(up, "show", lambda *lines: shown.put(str(lines)))
    monkeypatch.setattr(up, "fetch", download)
    settings = Settings(audio=False, local_chat_ports={"Ollama": chat_server.port})
    with pytest.raises(InterruptedError):
        await asyncio.to_thread(up.up, settings)


@pytest.mark.parametrize("chosen", [{"llm_model": "smollm2-135m"}, {"llm_url": "http://127.0.0.1"}])
def test_no_server_is_looked_for_once_a_model_is_set(chosen):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ports = {"Ollama": listener.getsockname()[1]}
        assert not list(suggestions(Settings(local_chat_ports=ports, **chosen)))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
