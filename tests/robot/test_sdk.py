"""The devices and the app, on the makers' SDK and GStreamer, with PulseAudio as the sound board."""

import asyncio
import json
import os
import subprocess
import time

import psutil
import pytest
from websockets.asyncio.client import connect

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


async def test_what_is_played_comes_back_through_the_microphone(wire, sound_board):
    wire.claims_media = True
    frames = await with_sdk("sound", wire, sound_board)
    print(frames)  # `pytest -rP` shows the round trip
    assert frames["heard"] and frames["heard"][0][0] > frames["played"][0][0]


async def test_the_camera_gives_bgr_pictures(wire, sound_board):
    wire.claims_media = True
    picture = await with_sdk("pictures", wire, sound_board)
    assert picture == {"shape": [1080, 1920, 3], "pixel": [0, 0, 255]}


async def test_a_daemon_without_media_is_reported_with_a_fix(wire, sound_board):
    assert "The robot offers no sound. Check" in await with_sdk("sound", wire, sound_board)


async def test_the_daemon_lists_starts_and_stops_the_app(wire, simulator, store):
    def ask(method, path):
        return asyncio.to_thread(simulator.request, method, f"/api/apps/{path}")

    store.get("minilm")  # where the app runs, nothing can be fetched
    assert "deskmate" in [app["name"] for app in await ask("GET", "list-available/installed")]
    async with connect(f"ws{wire.url[4:]}/ws/sdk", max_queue=None, proxy=None):
        await ask("POST", "start-app/deskmate")
        await until(lambda: "Ctrl-C stops" in simulator.log or "exited with" in simulator.log)
        assert (await ask("GET", "current-app-status"))["state"] == "running", simulator.log
        await until(lambda: abs(wire.pose[-1] - 22) < 3)  # an antenna, in the idle posture
        family = psutil.Process(simulator.pid).children(recursive=True)
        # Unlike `cmdline()`, this passes over a short-lived process that has just ended.
        running = psutil.process_iter(["cmdline"])
        services = [
            it for it in running if it in family and "services" in (it.info["cmdline"] or ())
        ]
        given = services[0].environ()
        assert given["DESKMATE_DEVICE"] == given["DESKMATE_CAMERA"] == "robot"
        await ask("POST", "stop-current-app")
    assert not [process for process in services if process.is_running()]
    assert "App stopped successfully" in simulator.log and "Traceback" not in simulator.log
