"""The devices and the app, on the makers' SDK and GStreamer, with PulseAudio as the sound board."""

import asyncio
import json
import os
import subprocess
import sys
import time

import psutil
import pytest
from websockets.asyncio.client import connect

from schemas.system import Heartbeat
from services.audio.service import Audio
from services.runtime.settings import Settings
from tests.harness import PATIENCE_S
from tests.robot.simulator import BIN, ROOT, until


@pytest.fixture
def sound_board(simulator):
    """What is played comes back through the microphone. Gives the environment that finds it."""
    home, server = simulator.home, simulator.home / "pulse.sock"
    (home / ".asoundrc").write_text(
        "pcm.reachymini_audio_sink { type pulse; device board }\n"
        "pcm.reachymini_audio_src { type pulse; device board.monitor }\n"
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "PULSE_SERVER": f"unix:{server}"}
    modules = (
        "module-null-sink sink_name=board rate=16000 norewinds=1",
        f"module-native-protocol-unix socket={server}",
    )
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={it}" for it in modules)]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as pulse:
        while not server.exists():
            assert pulse.poll() is None
            time.sleep(0.05)
        yield environment
        pulse.terminate()


async def with_sdk(what, wire, environment):
    process = await asyncio.create_subprocess_exec(
        *(BIN / "python", "-m", "tests.robot.with_sdk", what),
        env=environment | {"DESKMATE_ROBOT_URL": wire.url, "PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(), PATIENCE_S)
    finally:
        if process.returncode is None:
            process.kill()
    return json.loads(output) if output else errors.decode()


async def test_what_is_played_after_any_silence_comes_back_through_the_microphone(
    wire, sound_board
):
    wire.claims_media = True
    frames = await with_sdk("sound", wire, sound_board)
    print(frames)
    starts = [start for start, _ in frames["played"]]
    for start, next_start in zip(starts, [*starts[1:], float("inf")], strict=True):
        assert any(start < heard < next_start for heard, _ in frames["heard"]), frames


async def test_the_camera_gives_bgr_pictures(wire, sound_board):
    wire.claims_media = True
    picture = await with_sdk("pictures", wire, sound_board)
    assert picture == {"shape": [1080, 1920, 3], "pixel": [0, 0, 255]}


async def test_a_daemon_without_media_is_reported_with_a_cure(wire, sound_board):
    assert "The robot offers no sound. Check" in await with_sdk("sound", wire, sound_board)


@pytest.mark.parametrize(
    ("url", "cure"), [(None, "Set robot_url"), ("http://127.0.0.1:9", "`robot` extra")]
)
async def test_the_device_says_what_it_lacks(start, monkeypatch, url, cure):
    monkeypatch.setitem(sys.modules, "reachy_mini", None)
    probe = await start(Audio, Settings(device="robot", robot_url=url))
    assert cure in probe.all(Heartbeat)[-1].detail


async def test_the_daemon_lists_starts_and_stops_the_app(wire, simulator):
    def ask(method, path):
        return asyncio.to_thread(simulator.request, method, f"/api/apps/{path}")

    assert "deskmate" in [app["name"] for app in await ask("GET", "list-available/installed")]
    async with connect(f"ws{wire.url[4:]}/ws/sdk", max_queue=None, proxy=None):
        await ask("POST", "start-app/deskmate")
        await until(lambda: "offers no camera" in simulator.log or "exited with" in simulator.log)
        assert (await ask("GET", "current-app-status"))["state"] == "running", simulator.log
        await until(lambda: wire.pose[2] > 1.5)  # it breathes
        await until(lambda: wire.pose[2] < -1.5)
        family = psutil.Process(simulator.pid).children(recursive=True)
        services = [process for process in family if "services" in process.cmdline()]
        await ask("POST", "stop-current-app")
    assert services and not [process for process in services if process.is_running()]
    assert "App stopped successfully" in simulator.log and "Traceback" not in simulator.log
