"""Starting, stopping and dying, through the commands that a user has."""

import asyncio
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import pytest

from tests.chat_server import saying
from tests.vision.toy_pose import picture

CONF = Path(__file__).parents[2] / "supervisord.conf"
FREEZE_FIRST_START = """
import pathlib, signal, sys
mark = pathlib.Path(f"{sys.orig_argv[-1]}.froze")
if mark.stem in ("broker", "foreground") and not mark.exists():
    mark.touch()
    signal.raise_signal(signal.SIGSTOP)
"""


@pytest.fixture
def in_text(chat_server, monkeypatch):
    monkeypatch.setenv("DESKMATE_LLM_URL", chat_server.url)
    monkeypatch.setenv("DESKMATE_AUDIO", "false")
    return chat_server


async def test_with_no_microphone_it_names_the_fix_and_answers_piped_lines(
    terminal, chat_server, monkeypatch
):
    chat_server.answer = lambda request: saying("[red]\x1b[2J", request["messages"][-1]["content"])
    monkeypatch.setenv("DESKMATE_MICROPHONE", "no such microphone")
    up = await terminal.start("deskmate", "--llm-url", chat_server.url, stdin=subprocess.PIPE)
    up.stdin.write("\ufeffWhy is snow white?\r\n\r\nAnd why is grass green?".encode())
    up.stdin.close()
    shown = await terminal.read_until(up.stdout, "you> And why is grass green?\ndeskmate>")
    assert "Carrying on in text." in shown and "you> Why is snow white?\ndeskmate>" in shown
    assert "\x1b" not in shown

    said = json.loads(await terminal.run("deskmate", "say", "--json", "Set a timer for 9 minutes"))
    assert (said["action"]["kind"], said["action"]["seconds"]) == ("timer", 540)
    status = await terminal.ready()
    (call,), (row,) = said["calls"], status["triggers"]
    assert (call["tool"], call["result"]["id"]) == ("timer", row["id"])
    assert row["due"] and "9 minutes" in row["description"] and not row["rule"]["repeating"]
    assert (status["alerts"], status["lists"]) == ([], {})
    assert "page" in status["services"]["audio"]["detail"]
    await terminal.run("deskmate", "say", "Pause the timer")
    assert (await terminal.ready())["triggers"][0]["due"] is None
    assert "(paused, 0:0" in await terminal.run("deskmate", "status")
    assert "already running" in await terminal.run("deskmate", status=1)
    chat_server.answer = lambda _: (401, {"error": {"message": "Wrong key."}})
    await terminal.run("deskmate", "say", "Why is the sea salty?", status=1)

    processes = terminal.descendants(up)
    up.terminate()
    await terminal.finish(up)
    await terminal.gone(processes)


async def test_a_frozen_service_shows_in_status_and_is_restarted(terminal, in_text):
    up = await terminal.start("deskmate")
    await terminal.read_until(up.stdout, "Ready")
    foreground = (await terminal.ready())["services"]["foreground"]["pid"]
    os.kill(foreground, signal.SIGSTOP)
    await terminal.run("deskmate", "status", status=1)
    await terminal.read_until(up.stdout, "foreground froze")
    assert await terminal.run("deskmate", "say", "How are you?") == "Hello.\n"

    processes = terminal.descendants(up)
    up.kill()
    await terminal.gone(processes)


async def test_a_frozen_start_is_survived_and_dotenvs_server_gets_no_saved_key(
    terminal, chat_server, settings, monkeypatch, tmp_path
):
    (tmp_path / "sitecustomize.py").write_text(FREEZE_FIRST_START)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    settings.home.mkdir()
    settings.paths.settings_file.write_text('llm_api_key = "sk-saved"')
    (tmp_path / ".env").write_text(f"DESKMATE_LLM_URL={chat_server.url}")
    up = await terminal.start("deskmate", "--no-audio")
    shown = await terminal.read_until(up.stdout, "Ready")
    assert ".env, which sets llm_url" in shown and "is not sent to http://127.0.0.1" in shown
    assert len(list(tmp_path.glob("*.froze"))) == 2
    assert await terminal.run("deskmate", "say", "How are you?") == "Hello.\n"
    assert chat_server.headers and "sk-saved" not in str(chat_server.headers)
    up.terminate()
    await terminal.finish(up)


async def test_typing_at_a_terminal_in_a_home_with_an_awkward_name(terminal, in_text, monkeypatch):
    monkeypatch.setenv("DESKMATE_HOME", "9% ;é")
    ours, theirs = pty.openpty()
    at_terminal = "import os; os.login_tty(0); os.execlp('deskmate', 'deskmate')"
    up = await terminal.start(sys.executable, "-c", at_terminal, stdin=theirs)
    screen = asyncio.StreamReader()
    with open(ours, "r+b", buffering=0) as keyboard:  # noqa: ASYNC230, PTH123
        reader = asyncio.StreamReaderProtocol(screen)
        await asyncio.get_running_loop().connect_read_pipe(lambda: reader, keyboard)
        await terminal.read_until(screen, "you>")
        keyboard.write(b"How are you?\r")
        await terminal.read_until(screen, " ms]")
        assert in_text.requests[-1]["messages"][-1]["content"] == "How are you?"
        processes = terminal.descendants(up)
        keyboard.write(b"\x03")
        await terminal.finish(up)
    os.close(theirs)
    await terminal.gone(processes)


@pytest.fixture
def conf():
    """A copy, as supervisord keeps its socket beside the file, in a path that must be short."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield shutil.copy(CONF, folder)


async def test_the_checkouts_supervisord_conf(terminal, in_text, conf):
    supervisord = await terminal.start("supervisord", "-c", conf)
    before = (await terminal.ready())["services"]
    assert "tts" not in before
    assert "EXITED" in await terminal.run("supervisorctl", "-c", conf, "status", "tts", status=3)
    assert "already running" in await terminal.run("deskmate", status=1)
    await terminal.run("supervisorctl", "-c", conf, "restart", "foreground")
    await terminal.run("deskmate", "restart", "broker")
    after = (await terminal.ready())["services"]
    restarted = {name for name in after if after[name]["pid"] != before[name]["pid"]}
    assert restarted == {"foreground", "broker"}
    assert await terminal.run("deskmate", "say", "How are you?") == "Hello.\n"

    processes = terminal.descendants(supervisord)
    await terminal.run("deskmate", "down")
    await terminal.finish(supervisord)
    await terminal.gone(processes)


async def test_no_service_outlives_a_killed_supervisord(terminal, in_text, conf):
    supervisord = await terminal.start("supervisord", "-c", conf)
    await terminal.ready()
    processes = terminal.descendants(supervisord)
    supervisord.kill()
    await terminal.gone(processes)


async def test_record_then_replay_into_the_services_beside_the_conversation(
    terminal, in_text, settings, tmp_path, monkeypatch
):
    photo = tmp_path / "user.jpg"
    cv2.imwrite(str(photo), picture("upright"))
    monkeypatch.setenv("DESKMATE_CAM", "true")
    monkeypatch.setenv("DESKMATE_CAMERA", str(photo))
    settings.paths.watchers.mkdir(parents=True)
    watcher = settings.paths.watchers / "echo.py"
    watcher.write_text("def on_user_typed(event):\n    return 'I saw that.'\n")
    up = await terminal.start("deskmate")
    await terminal.ready()
    record = await terminal.start("deskmate", "record", "talk")
    await terminal.read_until(record.stderr, "Recording")
    tail = await terminal.start("deskmate", "tail", "person_count", "job_finished", "--json")
    await terminal.read_until(tail.stdout, '"count": 1')
    for kind in ("pie", "bar"):  # twice, as a stray second worker would get every other job
        await terminal.run(
            "deskmate", "say", f"Make a {kind} chart of 3 apples, 5 pears and 8 plums"
        )
        await terminal.read_until(tail.stdout, "job_finished")
    await terminal.run("deskmate", "down")
    for command in (up, record, tail):
        await terminal.finish(command)

    for service in ("watchers", "background", "vision"):
        assert "the same" in await terminal.run("deskmate", "replay", "talk", "--into", service)
