"""The makers' daemon in its simulated mode, and a wire to it that can be watched and cut.

The daemon announces itself, so it runs in a network namespace that has loopback alone, and is
reached through a Unix socket. It has no microphone array: the wire answers for that.
"""

import asyncio
import json
import math
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
from websockets.asyncio.client import unix_connect
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from tests.harness import PATIENCE_S

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("ROBOT_VENV", ROOT / ".venv-robot")) / "bin"
ALONE = ("unshare", "--map-root-user", "--net")
DAEMON = """
ip link set lo up || exit
socat "UNIX-LISTEN:$1,fork" TCP:127.0.0.1:8000,nodelay &
{ "$2" --mockup-sim --no-media --no-nfc --no-wake-up-on-start --dataset-update-interval 0
  kill -KILL 0; } &
read -r _  # until the tests close this pipe, or die
kill -KILL 0
"""
PATH = f"{os.environ['PATH']}:/usr/sbin"


def what_is_missing():
    if not (BIN / "reachy-mini-daemon").exists():
        return f"needs deskmate[robot] in {BIN.parent}, as docs/guide/robot.md says"
    for program in ("unshare", "ip", "socat", "pulseaudio"):
        if not shutil.which(program, path=PATH):
            return f"needs {program}"
    if subprocess.run([*ALONE, "true"], capture_output=True).returncode:
        return "needs leave to make a network namespace"
    return None


@dataclass
class Simulator:
    home: Path
    pid: int = 0

    @property
    def socket(self):
        return str(self.home / "daemon.sock")

    @property
    def log(self):
        return (self.home / "daemon.log").read_text()

    def request(self, method, path):
        with httpx.Client(transport=httpx.HTTPTransport(uds=self.socket, verify=False)) as client:
            response = client.request(method, f"http://localhost{path}", timeout=PATIENCE_S)
        return response.raise_for_status().json()

    def is_running(self):
        with suppress(httpx.TransportError):
            return self.request("GET", "/api/daemon/status")["state"] == "running"


@contextmanager
def simulated(**environment):
    """It starts asleep. An app that it runs inherits `environment`."""
    with tempfile.TemporaryDirectory(prefix="robot-") as home:
        simulator = Simulator(Path(home))
        with (simulator.home / "daemon.log").open("wb") as log:
            daemon = subprocess.Popen(
                [*ALONE, "sh", "-c", DAEMON, "sh", simulator.socket, BIN / "reachy-mini-daemon"],
                env={"PATH": PATH, "HOME": home, "DO_NOT_TRACK": "1"} | environment,
                cwd=home,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,  # so that `kill 0` reaches nothing else
            )
        simulator.pid = daemon.pid
        try:
            deadline = time.monotonic() + PATIENCE_S
            while not simulator.is_running():
                assert daemon.poll() is None and time.monotonic() < deadline, simulator.log
                time.sleep(0.2)
            yield simulator
        finally:
            daemon.communicate()


def _row(matrix, body_yaw, antennas):
    m = np.reshape(matrix, (4, 4))
    angles = math.atan2(m[2, 1], m[2, 2]), -math.asin(m[2, 0]), math.atan2(m[1, 0], m[0, 0])
    return [*1000 * m[:3, 3], *np.degrees([*angles, body_yaw, *antennas])]


class Wire:
    """`targets` and `measured` hold (time, message) pairs; `table` gives them as `Pose` fields."""

    def __init__(self, simulator):
        self.url = ""
        self.targets, self.measured = [], []
        self.voice_at = None  # degrees to the left of the base's forward
        self.readings = 0
        self.claims_media = False
        self.passes_reports = True
        self._simulator = simulator
        self._links = set()

    @staticmethod
    def table(pairs):
        return np.array([_row(it["head"], it["body_yaw"], it["antennas"]) for _, it in pairs])

    @property
    def pose(self):
        return self.table(self.measured[-1:])[0]

    def cut(self):
        for link in self._links:
            link.transport.abort()

    @asynccontextmanager
    async def open(self):
        async with serve(self._relay, "127.0.0.1", 0, process_request=self._answer) as server:
            self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            yield self

    async def _answer(self, link, request):
        if request.path == "/ws/sdk":
            return None
        if request.path == "/api/state/doa" and self.voice_at is not None and self.measured:
            self.readings += 1
            # A line of microphones: 0 is left, pi is right, and behind sounds like in front.
            angle = math.acos(math.sin(math.radians(self.voice_at - self.pose[5])))
            answer = {"angle": angle, "speech_detected": True}
        else:
            answer = await asyncio.to_thread(self._simulator.request, "GET", request.path)
        return link.respond(200, json.dumps(answer))

    async def _relay(self, link):
        self._links.add(link)
        path, uri = self._simulator.socket, "ws://localhost/ws/sdk"
        async with unix_connect(path, uri, compression=None, close_timeout=0.1) as daemon:
            reporting = asyncio.create_task(self._report(daemon, link))
            with suppress(ConnectionClosed):
                async for text in link:
                    if (message := json.loads(text))["type"] == "set_full_target":
                        self.targets.append((time.time(), message))
                    await daemon.send(text)
            reporting.cancel()
        self._links.discard(link)

    async def _report(self, daemon, link):
        joints = None
        with suppress(ConnectionClosed):
            async for text in daemon:
                match message := json.loads(text):
                    case {"head_joint_positions": [body_yaw, *_], "antennas_joint_positions": both}:
                        joints = {"body_yaw": body_yaw, "antennas": both}
                    case {"head_pose": head} if joints:
                        self.measured.append((time.time(), {"head": head} | joints))
                    case {"type": "daemon_status"} if self.claims_media:
                        text = json.dumps(message | {"no_media": False})
                if self.passes_reports:
                    await link.send(text)


async def until(is_so):
    async with asyncio.timeout(PATIENCE_S):
        while not is_so():  # noqa: ASYNC110
            await asyncio.sleep(0.05)
