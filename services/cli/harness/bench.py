"""`bench`: measure reply latency, or the CPU and memory that an idle instance uses."""

import asyncio
import itertools
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import psutil
import soundfile

from schemas.codec import Envelope
from schemas.conversation import TurnTraced
from schemas.replies import ReplyFinished, SpeechAudio
from services.cli.harness.capture import Exchange
from services.cli.harness.scripted_session import Cue, run_session, scripted_session
from services.cli.health import connect, until_all_ready
from services.cli.instance import running, scripted_settings
from services.cli.output import Failure, one_line
from services.cli.tasks import run
from services.runtime.paths import Paths
from services.runtime.processes import HUB_HOST
from services.runtime.settings import Settings
from services.speech.engines import recogniser_name, voice_name

QUESTIONS = (
    "What is the capital of Japan?",
    "How many legs does a spider have?",
    "Who wrote Romeo and Juliet?",
    "Give me a good name for a black cat.",
    "Why is the sky blue?",
    "What should I cook tonight with rice and eggs?",
    "I slept badly and I have a long day ahead.",
    "Which is larger, the moon or the earth?",
    "Tell me a short joke.",
    "How do you say thank you in Spanish?",
)
MAX_TURNS = 200
HOPS = 1000
HOP_SPACING_S = 0.002  # lets the processes go idle between hops, as between real events
STARTUP_WAIT_S = 2.0
IDLE_S = 10.0
_SUFFIXES = {f".{name.lower()}" for name in soundfile.available_formats()} | {".opus", ".aif"}


def bench(settings: Settings, folder: Path | None, turns: int | None, system: bool) -> None:
    if system:
        with scripted_session(
            scripted_settings(settings).model_copy(update={"cam": settings.cam}), []
        ) as session:
            run(_system(session.settings))
    else:
        _latency(settings, _recordings(folder) if folder else QUESTIONS, turns)


def _recordings(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".")
    ]
    if not files:
        raise Failure(f"{folder} holds no recordings. Put one request in each WAV, FLAC or MP3.")
    return files


def _latency(settings: Settings, lines: Sequence[str | Path], turns: int | None) -> None:
    turns = len(lines) if turns is None else turns
    if not 1 <= turns <= MAX_TURNS:
        raise Failure(f"A run has 1 to {MAX_TURNS} turns, not {turns}. Choose how many with -n.")
    first, *rest = itertools.islice(itertools.cycle(lines), turns)
    traces: list[TurnTraced] = []

    def handle(envelope: Envelope) -> None:
        match envelope.event:
            case TurnTraced() as trace:
                traces.append(trace)
                print(f"answer {len(traces)}: {trace.latency_ms:.0f} ms", file=sys.stderr)
            case ReplyFinished(error=str(error)):  # the latency of an error reply is meaningless
                raise Failure(error)

    cues = [Cue(first, after="last_step"), *map(Cue, rest)]
    with scripted_session(scripted_settings(settings), cues) as session:
        exchanges = run(run_session(session, [TurnTraced, ReplyFinished], handle))
    print(one_line(f"{recogniser_name(settings)}, {voice_name(settings)}, {_chat_model(settings)}"))
    print(latency_report(exchanges, traces))


def _chat_model(settings: Settings) -> str:
    if not settings.llm_url:
        return f"{settings.embedded_model}, embedded"
    return f"{settings.llm_model or 'the default model'}, {settings.llm_url}"


def latency_report(exchanges: Sequence[Exchange], traces: Sequence[TurnTraced]) -> str:
    """Format the latency percentiles.

    Turns that Deskmate talked over are left out, because that failure would count as a fast reply.
    """
    uninterrupted = [it for it in exchanges if not it.overlap_ms]
    latencies = [it.latency_ms for it in uninterrupted if it.latency_ms is not None]
    summary = (
        f"{len(exchanges)} turns: {len(latencies)} answered, "
        f"{len(exchanges) - len(uninterrupted)} cut in on, "
        f"{len(uninterrupted) - len(latencies)} unanswered."
    )
    if not latencies:
        raise Failure(f"{summary} Check that each recording is one spoken request.")
    stages: dict[str, list[float]] = {}
    for trace in traces:
        for stage, at in trace.stages_ms.items():
            stages.setdefault(stage, []).append(at)
    rows = sorted(stages.items(), key=lambda row: np.median(row[1]))
    rows.append(("first sound, as captured", latencies))
    table = [f"{name:<28}{np.median(ms):>7.0f}{np.percentile(ms, 90):>7.0f}" for name, ms in rows]
    return "\n".join([summary, f"{'ms after the speech ended':<28}{'p50':>7}{'p90':>7}", *table])


async def _system(settings: Settings) -> None:
    async with running(settings):  # start once first, so that the timed start is a warm one
        await until_all_ready(settings.paths)
    started = time.monotonic()
    async with running(settings):
        pids = await until_all_ready(settings.paths)
        print(f"warm start to ready: {time.monotonic() - started:.1f} s")
        await asyncio.sleep(STARTUP_WAIT_S)
        await _print_costs(pids)
        hops = await _hops_ms(settings.paths)
        print(f"bus hop: p50 {np.median(hops):.2f} ms, p99 {np.percentile(hops, 99):.2f} ms")


async def _print_costs(pids: dict[str, int]) -> None:
    services = {name: psutil.Process(pid) for name, pid in pids.items()}
    process_trees = {name: [process, *process.children()] for name, process in services.items()}
    process_trees["supervisord"] = [psutil.Process(services[HUB_HOST].ppid())]
    for process in itertools.chain(*process_trees.values()):
        process.cpu_percent()  # the first call only starts the measurement
    await asyncio.sleep(IDLE_S)
    costs = {
        name: np.sum([(it.cpu_percent(), it.memory_info().rss / 1e6) for it in tree], axis=0)
        for name, tree in process_trees.items()
    }
    costs["all but llm"] = np.sum([cost for name, cost in costs.items() if name != "llm"], axis=0)
    print(f"{'':<14}{'idle % of a core':>18}{'resident MB':>14}")
    for name, (cpu, megabytes) in costs.items():
        print(f"{name:<14}{cpu:>18.1f}{megabytes:>14.0f}")


async def _hops_ms(paths: Paths) -> list[float]:
    """Time 20 ms of audio from being published, through the hub, to being received and decoded."""
    sound = SpeechAudio(reply_id="bench", pcm=bytes(640), sample_rate=16_000)
    hops = []
    with connect(paths, "bench") as bus:
        await bus.join([SpeechAudio])
        for _ in range(HOPS):
            sent = time.perf_counter()
            bus.publish(sound)
            await bus.receive()
            hops.append((time.perf_counter() - sent) * 1000)
            await asyncio.sleep(HOP_SPACING_S)
    return hops
