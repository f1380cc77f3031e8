"""What it costs to have `asr` and `tts` on another machine, here another network namespace.

python -m tests.benchmarks.machines      (as root, on Linux)
"""

import asyncio
import subprocess
import sys
import time
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

import numpy as np

from schemas.conversation import TurnTraced
from schemas.system import Heartbeat
from services.cli.harness.bench import QUESTIONS, _hops_ms
from services.cli.harness.scripted_session import Cue, converse, scripted_session
from services.cli.health import connect, until_all_ready
from services.cli.instance import running
from services.runtime.paths import Paths
from services.runtime.settings import Settings
from tests.chat_server import ChatServer, saying
from tests.network import Network

DESKMATE = str(Path(sys.executable).with_name("deskmate"))
ORDER = ("here", "away", "away", "here")  # so that a drift in the machine's speed cancels out
PARTITION_S = 10


@asynccontextmanager
async def paired(network, home):
    async def start(*command):
        return await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)

    inviting = await start("env", f"DESKMATE_HOME={home}", DESKMATE, "pair", "asr", "tts")
    await inviting.stdout.readuntil(b"deskmate join ")
    invitation = (await inviting.stdout.readline()).decode()
    serving = await start(*network.on_other(home / "other"), DESKMATE, "join", invitation)
    try:
        await inviting.wait()
        yield
    finally:
        serving.terminate()
        await serving.wait()


async def recovery_s(network, paths):
    """From the end of a partition until both services are ready."""
    network.cut()
    await asyncio.sleep(PARTITION_S)
    with connect(paths, "recovery") as bus:
        await bus.join([Heartbeat])
        network.mend()
        mended, waiting = time.monotonic(), {"asr", "tts"}
        while waiting:
            if (beat := (await bus.receive()).event).state == "ready":
                waiting.discard(beat.service)
    return time.monotonic() - mended


def status_ms(home):
    times = []
    for _ in range(5):
        began = time.monotonic()
        command = ["env", f"DESKMATE_HOME={home}", DESKMATE, "status"]
        subprocess.run(command, check=True, capture_output=True)
        times.append(1000 * (time.monotonic() - began))
    return np.median(times)


async def talk(network, url, place, traces):
    """Each question's latency in ms, read off the sound. One that was cut in on has none."""
    cues = [Cue(question, wait_s=1) for question in QUESTIONS]
    with scripted_session(Settings(cam=False, llm_url=url), cues) as session:
        home, paths = session.settings.home, session.settings.paths
        pairing = paired(network, home) if place == "away" else nullcontext()
        async with pairing, running(session.settings):
            await until_all_ready(paths)
            exchanges = await converse(session, [TurnTraced], lambda it: traces.append(it.event))
            hops = await _hops_ms(Paths(home / "other") if place == "away" else paths)
            print(f"{place}: to the hub and back, p50 and p99: {np.percentile(hops, [50, 99])} ms")
            print(f"status takes {status_ms(home):.0f} ms")
            if place == "away":
                print(f"ready {await recovery_s(network, paths):.2f} s after a partition")
    return np.array([None if it.overlap_ms else it.latency_ms for it in exchanges], float)


async def main():
    runs, traces = ({place: [] for place in ORDER} for _ in range(2))
    with Network().entered() as network:
        async with ChatServer().running() as server:
            server.answer = lambda _: saying("Yes.")
            for place in ORDER:
                runs[place].append(await talk(network, server.url, place, traces[place]))
                print(np.round(runs[place][-1]), flush=True)
    for place, turns in traces.items():  # waiting for the turn to end could hide a delay in these
        for start, end in (("pause", "transcript"), ("first_text", "first_audio")):
            stages = [it.stages_ms for it in turns if {start, end} <= it.stages_ms.keys()]
            took = [it[end] - it[start] for it in stages]
            print(f"{place}: {start} to {end}, p50 {np.median(took):.0f} ms")
    here, away = (np.concatenate(runs[place]) for place in ("here", "away"))
    added = (away - here)[~np.isnan(away - here)]
    print(
        f"p50 {np.nanmedian(here):.0f} ms here, {np.nanmedian(away):.0f} away. "
        f"Added to the same question: p50 {np.median(added):.1f}, mean {added.mean():.1f} "
        f"± {added.std(ddof=1) / len(added) ** 0.5:.1f} (standard error of {len(added)})"
    )


if __name__ == "__main__":
    asyncio.run(main())
