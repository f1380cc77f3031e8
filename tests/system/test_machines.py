"""Two machines, each in a network namespace, paired by the commands that a user has."""

import asyncio
import json
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

import psutil
import pytest

from schemas.events import EVENTS
from schemas.hearing import UserPaused, UserStartedSpeaking
from schemas.jobs import JobFinished
from schemas.replies import ReplyHeard, SpeechAudio
from schemas.script import Script, Step
from schemas.system import Heartbeat, Notice
from services.cli.harness.scripted_session import synthesised
from services.cli.health import connect
from tests.harness import PATIENCE_S, Probe
from tests.link.caller import WORDS
from tests.network import MAIN, Network, NoNamespaces

ROOT = Path(__file__).parents[2]
PARTITION_S = 10
YEARS_S = 3 * 365 * 86400
# libfaketime 0.9.10 breaks the call that `time.sleep` makes.
SLEEP = "import select, time; time.sleep = lambda seconds: select.select([], [], [], seconds)"


@pytest.fixture
def network(slow):
    try:
        with Network().entered() as network:
            yield network
    except NoNamespaces as reason:
        pytest.skip(str(reason))


@pytest.fixture
def other(network, terminal, tmp_path):
    """Runs a command on the other machine, which is years ahead, in another time zone."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    uptime = ("unshare", "--time", "--monotonic", str(YEARS_S), "--boottime", str(YEARS_S))
    if not library or subprocess.run([*uptime, "true"], capture_output=True).returncode:
        pytest.skip("needs libfaketime and time namespaces")
    date = {"LD_PRELOAD": library, "FAKETIME": f"+{YEARS_S}", "FAKETIME_DONT_FAKE_MONOTONIC": 1}
    (tmp_path / "sitecustomize.py").write_text(SLEEP)
    date |= {"TZ": "XXX-5:30", "PYTHONPATH": f"{tmp_path}:{ROOT}"}
    yield (*uptime, *network.on_other(tmp_path / "other", **date))
    for process in terminal.started:  # libfaketime tidies up only after an ordinary exit
        for file in Path("/dev/shm").glob(f"*faketime_s*_{process.pid}"):
            file.unlink()


def script_of(settings, **lines):
    """A microphone that says each line once the file of its name exists."""
    steps = [
        Step(wav=synthesised(text, settings), wait_s=0.1, held_for=Path(cue).absolute())
        for cue, text in lines.items()
    ]
    Path("script.json").write_text(Script(steps=steps).model_dump_json())
    return str(Path("script.json").absolute())


def say(cue):
    Path(cue).touch()


async def pair(terminal, other, *services):
    inviting = await terminal.start("deskmate", "pair", *services, "--name", "desktop")
    shown = await terminal.read_until(inviting.stdout, "Waiting")
    (line,) = (line.split() for line in shown.splitlines() if "deskmate join" in line)
    serving = await terminal.start(*other, *line)
    assert "desktop now runs" in await terminal.finish(inviting)
    await terminal.read_until(serving.stdout, f"for {MAIN}")
    assert line[-1] not in psutil.Process(serving.pid).cmdline()
    return serving


async def stop(terminal, *commands):
    for command in commands:
        command.terminate()
        await terminal.finish(command)


async def test_hearing_and_voice_elsewhere_from_pairing_through_a_partition_to_unpairing(
    network, other, terminal, chat_server, settings, tmp_path
):
    lines = {"first": "What is the capital of France?", "lost": "Tell me about elephants."}
    script = script_of(settings, **lines, next="What is the capital of Spain?")
    up = await terminal.start(
        *("env", f"DESKMATE_MICROPHONE_SCRIPT={script}", "deskmate", "--llm-url", chat_server.url)
    )
    await terminal.ready()
    assert network.ports_listened_on() == []
    serving = await pair(terminal, other, "asr", "tts")
    before = (await terminal.ready())["services"]
    assert {name for name in before if before[name]["machine"] == "desktop"} == {"asr", "tts"}
    assert [it for it in terminal.descendants(up) if it.cmdline()[-1:] in (["asr"], ["tts"])] == []
    there = json.loads(await terminal.run(*other, "deskmate", "status", "--json"))["services"]
    assert there.keys() == {"asr", "tts", "link"}

    with connect(settings.paths, "probe") as bus:
        probe = Probe(bus)
        await bus.join(EVENTS.values())
        say("first")
        while not isinstance((envelope := await bus.receive()).event, SpeechAudio):
            pass
        assert abs(envelope.time - time.time()) < YEARS_S / 2
        await probe.expect(ReplyHeard, lambda heard: heard.finished)

        network.cut()
        partition = asyncio.create_task(asyncio.sleep(PARTITION_S))
        say("lost")
        await terminal.read_until(up.stdout, "! asr is unavailable. desktop is out of reach")
        await terminal.read_until(serving.stdout, "! The main machine does not answer")
        assert "out of reach" in await terminal.run("deskmate", "status", status=1)
        assert await terminal.run("deskmate", "say", "How are you?") == "Hello.\n"
        await probe.expect(UserPaused)
        await probe.expect(Heartbeat, lambda beat: beat.state == "unavailable")
        await partition
        network.mend()
        await terminal.ready()
        say("next")
        await probe.expect(ReplyHeard, lambda heard: heard.finished)
        asked = [request["messages"][-1]["content"] for request in chat_server.requests]
        assert "Spain" in asked[-1] and "elephant" not in str(chat_server.requests)

        stranger = (sys.executable, "-m", "tests.link.caller")
        keys = tmp_path / "other/state/machines.json"
        assert await terminal.run(*other, *stranger, keys) == "None\n"
        settings.paths.settings_file.write_text("voice_speed = 1.25")
        assert "ready on desktop" in await terminal.run("deskmate", "restart", "tts")
        await probe.expect(Heartbeat, lambda beat: (beat.service, beat.pid) == ("tts", 0))
        assert WORDS not in probe.all(Notice) and '"voice_speed": 1.25' in keys.read_text()
    after = (await terminal.ready())["services"]
    assert {name for name in after if after[name]["pid"] != before[name]["pid"]} == {"tts"}

    assert (await terminal.run("deskmate", "machines")).split()[:2] == ["desktop", "connected"]
    await terminal.run("deskmate", "unpair", "desktop")
    assert network.ports_listened_on() == []
    home = (await terminal.ready())["services"]
    assert "link" not in home and (home["asr"]["machine"], home["tts"]["machine"]) == (None, None)
    await terminal.run(*other, "deskmate", "unpair")
    await terminal.finish(serving)
    await stop(terminal, up)


async def test_the_microphone_jobs_and_commands_elsewhere_go_by_the_main_machines_clock(
    network, other, terminal, chat_server, settings, monkeypatch
):
    monkeypatch.setenv("DESKMATE_LLM_URL", chat_server.url)
    script = script_of(settings, chart="Make a bar chart of 3 apples and 5 pears.")
    other = (*other, f"DESKMATE_MICROPHONE_SCRIPT={script}")
    serving = await pair(terminal, other, "audio", "background", "foreground")
    up = await terminal.start("deskmate")
    await terminal.ready()
    with connect(settings.paths, "probe") as bus:
        probe = Probe(bus)
        await bus.join(EVENTS.values())
        say("chart")
        # If segments were numbered by the other machine's clock, `audio` would be ignored
        # after it moved back to the main machine.
        assert abs((await probe.expect(UserStartedSpeaking)).segment / 10 - time.time()) < 3600
        assert (await probe.expect(JobFinished)).drawing.series[0].values == (3, 5)
        await probe.expect(ReplyHeard, lambda heard: heard.finished)
    soon = datetime.now() + timedelta(hours=2)  # past, by the other machine's clock
    await terminal.run("deskmate", "say", f"Remind me at {soon:%-I} o'clock to stretch")
    (timer,) = (await terminal.ready())["triggers"]
    assert datetime.fromisoformat(timer["due"]).astimezone().hour == soon.hour
    for name in ("background", "link"):
        (frozen,) = (it for it in terminal.descendants(serving) if it.cmdline()[-1:] == [name])
        frozen.suspend()
        await asyncio.to_thread(frozen.wait, PATIENCE_S)
    await terminal.ready()
    assert "Talk there" in await terminal.run(*other, "deskmate", "say", "Hello", status=1)
    await stop(terminal, up, serving)
