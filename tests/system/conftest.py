import asyncio
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.harness import PATIENCE_S
from tests.web.conftest import browser, page  # noqa: F401

BIN = Path(sys.executable).parent


@pytest.fixture(autouse=True)
def smallest_models(slow, own_home, toy_pose_model, monkeypatch):
    smallest = {
        "ASR_MODEL": "whisper-tiny.en",
        "TRANSLATION_MODEL": "whisper-tiny",
        "LLM_MODEL": "smollm2-135m",
        "POSE_MODEL": toy_pose_model,
        "CAM": "false",
        "PORT": "0",
    }
    for name, value in smallest.items():
        monkeypatch.setenv(f"DESKMATE_{name}", value)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")


class Terminal:
    """Runs commands as a user would, without blocking the test's own servers."""

    def __init__(self):
        self.started = []

    async def start(self, *command, stdin=subprocess.DEVNULL):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.started.append(await asyncio.create_subprocess_exec(*command, stdin=stdin, **pipes))
        return self.started[-1]

    async def run(self, *command, status=0):
        """Runs a command to its end and gives all that it printed."""
        return await self.finish(await self.start(*command), status)

    async def finish(self, process, status=0):
        output = b"".join(await asyncio.wait_for(process.communicate(), 2 * PATIENCE_S)).decode()
        assert process.returncode == status and "Traceback" not in output, output
        return output

    async def read_until(self, stream, text):
        return (await asyncio.wait_for(stream.readuntil(text.encode()), PATIENCE_S)).decode()

    async def ready(self):
        async with asyncio.timeout(PATIENCE_S):
            while True:
                process = await self.start("deskmate", "status", "--json")
                output, _ = await process.communicate()
                if process.returncode == 0:
                    return json.loads(output)
                await asyncio.sleep(1)

    @staticmethod
    def descendants(process):
        return psutil.Process(process.pid).children(recursive=True)

    @staticmethod
    async def gone(processes):
        assert processes
        async with asyncio.timeout(PATIENCE_S):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    while process.status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
                        await asyncio.sleep(0.05)


@pytest.fixture
async def terminal(slow):
    terminal = Terminal()
    yield terminal
    for process in terminal.started:
        if process.returncode is None:
            process.kill()
        await process.wait()
