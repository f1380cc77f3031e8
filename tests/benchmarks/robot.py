"""How steadily the robot moves during a conversation with the real processes and default models.

python -m tests.benchmarks.robot [PLOT.png]

Ticks are timed where they reach the wire to the makers' daemon. As root, this script raises its
own priority, and no service's; otherwise the figures include its waits for a core. The plot needs
matplotlib.
"""

import asyncio
import itertools
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context

import numpy as np

from schemas.hearing import UserFinishedSpeaking, UserStartedSpeaking
from schemas.replies import PlaybackProgress
from services.cli.harness.bench import QUESTIONS
from services.cli.harness.scripted_session import Cue, run_session, scripted_session
from services.cli.health import connect
from services.robot.pose import Pose
from services.runtime.settings import Settings
from tests.robot.simulator import Wire, simulated, what_is_missing

BEARINGS = (50, -30, 40, 110, 60, 0)  # degrees; the speaker moves after each answer
TURNS = 6
PLOTTED_TURNS = 3


def run_conversation(session):
    asyncio.run(run_session(session, (), print))


async def note_turns(session, wire, turns):
    """Each is the speaker's bearing, and when they began, finished, were answered and had heard."""
    with connect(session.settings.paths, "bench") as bus:
        await bus.join((UserStartedSpeaking, UserFinishedSpeaking, PlaybackProgress))

        async def time_of(kind, finished=False):
            while True:
                it = await bus.receive()
                if isinstance(it.event, kind) and (not finished or it.event.finished):
                    return it.time

        for wire.voice_at in itertools.cycle(BEARINGS):
            began, finished = (
                await time_of(UserStartedSpeaking),
                await time_of(UserFinishedSpeaking),
            )
            answered = await time_of(PlaybackProgress)
            heard = await time_of(PlaybackProgress, finished=True)
            turns.append((wire.voice_at, began, finished, answered, heard))


async def measure(simulator):
    turns = []
    async with Wire(simulator).open() as wire:
        cues = [Cue(question, wait_s=2) for question in QUESTIONS[:TURNS]]
        with (
            scripted_session(Settings(cam=False, robot_url=wire.url), cues) as session,
            ProcessPoolExecutor(1, get_context("spawn")) as apart,  # or it would stall the wire
        ):
            noting = asyncio.create_task(note_turns(session, wire, turns))
            conversation = apart.submit(run_conversation, session)
            with suppress(PermissionError):
                os.nice(-10)  # only now, so that the services do not inherit it
            await asyncio.wrap_future(conversation)
            noting.cancel()
    return wire, turns


def report(wire, turns):
    at = np.array([time for time, _ in wire.targets])
    for name, first, last in (("whole turns", 1, 4), ("while thinking", 2, 3)):
        during = np.any([(turn[first] <= at) & (at <= turn[last]) for turn in turns], axis=0)
        gaps = 1000 * np.diff(at)[during[1:]]
        p50, p99 = np.percentile(gaps, (50, 99))
        print(f"{name}: {len(gaps)} ticks, p50 {p50:.1f}, p99 {p99:.1f}, most {gaps.max():.1f} ms")
    read_at, moved = read_back(wire)
    errors = [np.interp(heard, read_at, moved.yaw) - bearing for bearing, *_, heard in turns]
    print(f"{len(turns)} turns; degrees off the speaker at the end of each: {np.round(errors, 1)}")


def read_back(wire):
    return np.array([time for time, _ in wire.measured]), Pose(*wire.table(wire.measured).T)


def plot(wire, turns, file):
    from matplotlib.figure import Figure

    at, moved = read_back(wire)
    turns, start = turns[:PLOTTED_TURNS], turns[0][1] - 2
    panels = {
        "yaw, °": {"head": moved.yaw, "body": moved.body_yaw},
        "head": {"roll, °": moved.roll, "pitch, °": moved.pitch, "height, mm": moved.z},
        "antennas, °": {"left": moved.left_antenna, "right": moved.right_antenna},
    }
    figure = Figure(figsize=(10, 6), layout="constrained")
    rows = figure.subplots(len(panels), sharex=True)
    shown = (start <= at) & (at <= turns[-1][-1] + 2)
    phases = {"user speaks": "#e3eefa", "thinking": "#fdf0d0", "reply": "#e4f3e2"}
    for axes, (label, lines) in zip(rows, panels.items(), strict=True):
        for name, values in lines.items():
            axes.plot(at[shown] - start, values[shown], label=name, linewidth=1.3)
        for count, (bearing, *times) in enumerate(turns):
            named = axes is rows[0] and not count
            edges = np.subtract(times, start)
            if axes is rows[0]:
                axes.plot(edges, [bearing] * len(edges), "k:", label="speaker" if named else None)
            for span, (name, colour) in zip(itertools.pairwise(edges), phases.items(), strict=True):
                axes.axvspan(*span, color=colour, zorder=0, label=name if named else None)
        axes.set(ylabel=label, xmargin=0)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    rows[-1].set_xlabel("seconds")
    figure.savefig(file, dpi=90)


if __name__ == "__main__":
    if missing := what_is_missing():
        sys.exit(f"This {missing}.")
    with simulated() as simulator:
        wire, turns = asyncio.run(measure(simulator))
    report(wire, turns)
    if sys.argv[1:]:
        plot(wire, turns, sys.argv[1])
