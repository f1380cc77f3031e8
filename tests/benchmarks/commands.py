"""Times each command and feature as users call it, at its usual size and at ten times that.

python -m tests.benchmarks.commands [ROW...] [--camera VIDEO] [--foreign RECORDING...]
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
from playwright.async_api import expect

from models.store import LAYOUT
from schemas.hearing import UserPaused
from schemas.script import Script, Step
from schemas.translation import TranslationChunk
from schemas.triggers import Timer, Trigger
from services.audio.devices.file import RATE
from services.broker.saved_state import SavedState
from services.cli.commands.say import ask, typed
from services.cli.harness.capture import read_clip
from services.cli.health import connect, survey, until_all_ready
from services.runtime.processes import wanted
from services.runtime.settings import Settings
from services.runtime.supervisor import POLL_S, Supervisor
from tests.benchmarks.conversations import DESKMATE, store
from tests.caller import chromium, open_tab
from tests.harness import PATIENCE_S

SCALES = (1, 10)
# The usual sizes. Ten times the triggers, and the logs, is all that is ever kept.
TURNS, TRIGGERS, TALKS, LOG_KB, RECORDED_TURNS, CHART_ROWS, PHRASE_S = 100, 10, 20, 500, 5, 2, 2
REPEATS = 3  # of what is quick; the median is shown
COUNTRIES = ("Peru", "Kenya", "Japan")
PREAMBLE = "I have been reading an old atlas today. "  # as long as the question
GOODS = "apples pears plums figs limes dates grapes melons lemons peaches beans peas leeks onions"
GOODS += " carrots turnips oats rice wheat barley"
CONFIRMATION_S = 4  # for Deskmate to say that it will interpret


class Trial:
    """One home, filled to a scale. Each row is a method."""

    def __init__(self, folder, scale, options):
        self.scale, self.options = scale, options
        self.settings = Settings(home=folder / f"x{scale}")
        self.paths = self.settings.paths
        self.recording = folder / f"x{scale}.recording"
        self.seconds = defaultdict(list)
        self.cue = self.paths.state / "speak"
        self.environment = os.environ | {
            "DESKMATE_HOME": str(self.settings.home),
            "DESKMATE_MICROPHONE_SCRIPT": str(self._script()),
        }

    def _script(self):
        """A microphone that is silent, bar one foreign phrase on cue."""
        steps, script = [], self.settings.home / "script.json"
        if self.options.foreign:
            speech = np.concatenate([_spoken(read_clip(it)) for it in self.options.foreign])
            wav = script.with_suffix(".wav")
            soundfile.write(wav, np.resize(speech, PHRASE_S * self.scale * RATE), RATE)
            steps.append(Step(wav=wav, held_for=self.cue, wait_s=0))
        script.write_text(Script(steps=steps).model_dump_json())
        return script

    def fill(self):
        for number in range(TALKS * self.scale):
            store(self.settings, f"{number:04}", TURNS)
        store(self.settings, "long", TURNS * self.scale)
        due, rule = datetime.now(UTC) + timedelta(hours=1), Timer(seconds=3600)
        names = [f"timer {number}" for number in range(TRIGGERS * self.scale)]
        rows = [Trigger(id=name, rule=rule, description=name, due=due) for name in names]
        SavedState(triggers=rows).save(self.paths)
        line = "2027-01-01 09:00:00,000 INFO services.runtime.shell: ready\n"
        for process in wanted(self.settings):
            log = self.paths.logs / f"{process.name}.log"
            log.write_text(line * (1000 * LOG_KB * self.scale // len(line)))

    @contextmanager
    def timing(self, label):
        began = time.perf_counter()
        yield
        self.note(label, time.perf_counter() - began)

    def note(self, label, seconds):
        self.seconds[label].append(seconds)
        print(f"x{self.scale} {label}: {seconds:.3f} s", file=sys.stderr)

    async def spawn(self, *words, **options):
        usual = {"env": self.environment, "stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        return await asyncio.create_subprocess_exec(DESKMATE, *words, **usual | options)

    async def run(self, *words):
        command = await self.spawn(*words, stdout=subprocess.PIPE)
        output, _ = await command.communicate()
        if command.returncode:
            sys.exit(f"`deskmate {words[0]}` failed. {output.decode()}")

    async def time(self, label, *words, repeats=REPEATS):
        for _ in range(repeats):
            with self.timing(label):
                await self.run(*words)

    @asynccontextmanager
    async def instance(self, label, *flags, **variables):
        up = await self.spawn("up", *flags, env=self.environment | variables)
        try:
            with self.timing(label):
                while not Supervisor(self.paths).answers():
                    if up.returncode is not None:
                        sys.exit("Deskmate did not start.")
                    await asyncio.sleep(POLL_S)
                await until_all_ready(self.paths)
            yield
        finally:
            with suppress(ProcessLookupError):
                up.terminate()
            await up.wait()

    async def record(self, trials):
        """One talk, of which each trial's recording holds as much as its scale asks."""
        recorders = [
            await self.spawn("record", it.recording, stderr=subprocess.PIPE) for it in trials
        ]
        for recorder in recorders:
            await recorder.stderr.readline()
        await asyncio.sleep(1)  # for a heartbeat from everyone
        for (before, scale), recorder in zip(pairwise((0, *SCALES)), recorders, strict=True):
            for _ in range(RECORDED_TURNS * (scale - before)):
                await ask(self.paths, typed("What timers are set?"))
                await asyncio.sleep(0.1)  # the answer begins to sound
            recorder.terminate()
            await recorder.communicate()

    async def help(self):
        await self.time("`--help`", "--help")

    async def tools(self):
        await self.time("`tools`", "tools")

    async def conversations(self):
        for words in (["list"], ["search", "after 49"], ["show", "long"]):
            await self.time(f"`conversations {words[0]}`", "conversations", *words)

    async def logs(self):
        await self.time("`logs`", "logs")

    async def replay(self):
        await self.time("`replay --into broker`", "replay", self.recording, "--into", "broker")

    async def first(self):
        """With the weights fetched, but nothing yet made from them."""
        if self.scale == 1:
            (cache := self.settings.home / "models" / LAYOUT).mkdir(parents=True)
            for model in (self.settings.models / LAYOUT).glob("[!.]*"):
                if model.name != "derived":
                    (cache / model.name).symlink_to(model)
            async with self.instance("First start", DESKMATE_MODELS=str(cache.parent)):
                pass

    async def start(self):
        async with self.instance("Start"):
            pass

    async def resume(self):
        """Timed as the instance for the rows below starts."""

    async def status(self):
        await self.time("`status`", "status", repeats=2 * REPEATS - 1)

    async def page(self):
        link = (await survey(self.paths)).page
        async with chromium() as profile:
            for _ in range(REPEATS):
                async with await profile.browser.new_context() as uncached:
                    tab = await uncached.new_page()
                    with self.timing("Page load"):
                        await tab.goto(link)
                        await _shown(tab, "#turns .assistant")
                        await _shown(tab, "#triggers li", TRIGGERS * self.scale)

    async def say(self):
        await self.time("`say`, a command", "say", "What time is it?")
        for country in COUNTRIES:
            text = f"{PREAMBLE * (self.scale - 1)}In a word, what is the capital of {country}?"
            await self.time("`say`, a question", "say", text, repeats=1)

    async def chart(self):
        goods = GOODS.split()[: CHART_ROWS * self.scale]
        async with chromium() as profile:
            tab = await open_tab(profile, (await survey(self.paths)).page)
            await _shown(tab, "#health li")
            for drawn in range(1, REPEATS + 1):
                rows = (f"{name} {value}" for value, name in enumerate(goods, drawn + 1))
                with self.timing("Chart"):
                    await self.run("say", f"Plot {', '.join(rows)}.")
                    await _shown(tab, "#charts canvas", drawn)
            await expect(tab.locator("#charts tbody tr")).to_have_count(REPEATS * len(goods))

    async def restart(self):
        for name in Supervisor(self.paths).processes():
            await self.time(f"`restart {name}`", "restart", name, repeats=1)
            await until_all_ready(self.paths)

    async def translation(self):
        await self.run("say", "Please translate everything I say into English.")
        await asyncio.sleep(CONFIRMATION_S)
        with connect(self.paths, "benchmark") as bus:
            await bus.join([UserPaused, TranslationChunk])
            self.cue.touch()
            over = time.time() + PHRASE_S * self.scale
            async with asyncio.timeout(PATIENCE_S):
                self.note("Translation", await _last_lag_s(bus, over))

    async def down(self):
        await self.time("`down`", "down", repeats=1)


ALONE = ("help", "tools", "conversations", "logs", "replay", "first", "start")
LIVE = ("resume", "status", "page", "say", "chart", "restart", "translation", "down")


def _spoken(clip):
    """Less the quiet at each end."""
    (loud,) = np.nonzero(np.abs(clip) > np.abs(clip).max() / 10)
    return clip[loud[0] : loud[-1]]


async def _shown(tab, selector, count=1):
    """Looks at each frame, where `expect` would look ever more seldom."""
    enough = "([selector, count]) => document.querySelectorAll(selector).length >= count"
    await tab.wait_for_function(enough, arg=[selector, count], timeout=1000 * PATIENCE_S)


async def _last_lag_s(bus, over):
    """From the last pause of speech that is `over` by then, to the English of what it ended."""
    paused_at, told_to, lag_s = 0, -1, None
    while time.time() < over + 1 or told_to < paused_at - 0.2:
        with suppress(TimeoutError):
            envelope = await asyncio.wait_for(bus.receive(), 0.1)
            match envelope.event:
                case UserPaused(silence_s=silence_s):
                    paused_at = envelope.time - silence_s
                case TranslationChunk(lag_s=lag_s):
                    told_to = envelope.time - lag_s
    return lag_s


async def measure(folder, rows, options):
    trials = [Trial(folder, scale, options) for scale in SCALES]
    if rows & {"replay", "start", *LIVE}:
        empty = Trial(folder, 0, options)
        async with empty.instance("warming the caches"):
            if "replay" in rows:
                await empty.record(trials)
    for trial in trials:
        trial.fill()
        for row in filter(rows.__contains__, ALONE):
            await getattr(trial, row)()
        if rows.intersection(LIVE):
            async with trial.instance("Start with `--resume`", "--resume", "long"):
                for row in filter(rows.__contains__, LIVE):
                    await getattr(trial, row)()
    return [trial.seconds for trial in trials]


def table(usual, tenfold):
    yield "| Seconds | Usual | Ten times |\n|---|---|---|"
    for label in usual:
        cells = (
            f"{statistics.median(it[label]):.2f}" if it[label] else "" for it in (usual, tenfold)
        )
        yield f"| {label} | {' | '.join(cells)} |"


def main():
    known = (*ALONE, *LIVE)
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of: {' '.join(known)}")
    parser.add_argument("--camera", type=Path, help="a video; without one, vision is off")
    parser.add_argument("--foreign", type=Path, nargs="+", help="speech to translate")
    options = parser.parse_args()
    rows = set(options.rows) or {it for it in known if options.foreign or it != "translation"}
    if rows - set(known) or ("translation" in rows and not options.foreign):
        parser.error(f"the rows are {', '.join(known)}, and translation needs --foreign")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile its source
    os.environ["DESKMATE_PORT"] = "0"
    os.environ |= (
        {"DESKMATE_CAMERA": str(options.camera)} if options.camera else {"DESKMATE_CAM": "false"}
    )
    with tempfile.TemporaryDirectory() as folder:
        print(*table(*asyncio.run(measure(Path(folder), rows, options))), sep="\n")


if __name__ == "__main__":
    main()
