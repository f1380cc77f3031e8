"""`python -m tests.benchmarks.mixed`: whether any of 100 typed turns leaves the model a backlog.

Each turn is sent a second after the reply before it, and timed to the first text of its own reply.
"""

import asyncio
import random
import tempfile
import time

import numpy as np

from schemas.jobs import JobFinished
from schemas.replies import ReplyFinished, ReplyText
from services.cli.commands.say import typed
from services.cli.harness.bench import QUESTIONS
from services.cli.health import connect, until_all_ready
from services.cli.instance import running
from services.runtime.settings import Settings
from tests.background.search_server import SearchServer

TURNS, PAUSE_S = 100, 1
SEARCHES = {30: "Search for the population of Lisbon.", 70: "Look up human reaction times."}
COMMANDS = (
    *(f"Set a timer for {hours} hours." for hours in (2, 3, 4)),
    "Remind me tomorrow at 9 am to call the dentist.",
    "What time is it?",
    "What timers do I have?",
    "Remember that my bike is blue.",
    "Turn off the kitchen lights.",
)


def script():
    """Runs of commands between runs of questions, and a question straight after each search."""
    chance, turns = random.Random(0), []
    while len(turns) < TURNS:
        turns += chance.choices(COMMANDS, k=chance.randint(1, 9))
        turns += chance.choices(QUESTIONS, k=chance.randint(1, 9))
    for place, search in SEARCHES.items():
        turns[place : place + 2] = search, chance.choice(QUESTIONS)
    return turns[:TURNS]


async def until(bus, *kinds):
    while not isinstance(event := (await bus.receive()).event, kinds):
        pass
    return event


async def time_turn(bus, text):
    began = time.monotonic()
    bus.publish(typed(text))
    await until(bus, ReplyText)
    waited_s = time.monotonic() - began
    if text in SEARCHES.values():
        await until(bus, JobFinished)
    await until(bus, ReplyFinished)
    return waited_s


async def main(settings):
    async with running(settings):
        await until_all_ready(settings.paths)
        with connect(settings.paths, "bench") as bus:
            await bus.join((ReplyText, ReplyFinished, JobFinished))
            timed = []
            for text in script():
                await asyncio.sleep(PAUSE_S)
                timed.append((await time_turn(bus, text), text))
                print(f"{timed[-1][0]:5.2f} s  {text}", flush=True)
    median = np.median([seconds for seconds, text in timed if text in QUESTIONS])
    longest, slowest = max(timed)
    print(f"Median question {median:.2f} s. Longest {longest / median:.2f} times that: {slowest}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, SearchServer() as server:
        fixed = {"home": home, "audio": False, "cam": False, "port": 0}
        asyncio.run(main(Settings(**fixed, **server.settings("searxng"))))
