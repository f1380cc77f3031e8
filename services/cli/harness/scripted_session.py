"""A talk with the real pipeline through a scripted microphone, for the demo and the benchmark."""

import asyncio
import hashlib
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile

from schemas.base import Event
from schemas.codec import Envelope
from schemas.jobs import JobsChanged
from schemas.script import Script, Step
from services.audio.devices.file import RATE
from services.cli.commands.models import fetch, needed, store
from services.cli.harness.capture import FRAME, Capture, Exchange, read_clip
from services.cli.harness.outcomes import Expectation, every
from services.cli.health import connect, until_all_ready
from services.cli.instance import running, throwaway_home
from services.cli.output import Failure
from services.cli.tasks import first_to_end
from services.runtime.crash_backoff import last_error
from services.runtime.settings import Settings
from services.runtime.supervisor import Supervisor
from services.speech.pcm import Samples

USER_VOICE = "en_US-john-medium"
QUIET_S = 1.5  # longer than any pause inside a reply
OUTCOME_LIMIT_S = 240  # longer than the broker gives a job
_LOOK_S = 0.5
_INAUDIBLE: Samples = np.full(FRAME, 2**-14, np.float32)


@dataclass(frozen=True)
class Cue:
    """What the user says, and when."""

    speech: str | Path | None  # words to synthesise, a recording, or a silent mark
    after: Literal["last_step", "reply_began", "reply_ended"] = "reply_ended"
    wait_s: float = QUIET_S
    leads_to: Sequence[Expectation] = ()  # the next cue waits for these


@dataclass(frozen=True)
class ScriptedSession:
    settings: Settings
    cues: Sequence[Cue]
    clips: list[Samples]

    @property
    def capture(self) -> Path:
        return self.settings.home / "capture.wav"

    def go_ahead(self, number: int) -> Path:
        """The file that is made once a cue has led to all that it should."""
        return self.settings.home / f"{number}.done"


@contextmanager
def staged(user: Settings, cues: Sequence[Cue]) -> Iterator[ScriptedSession]:
    """A throwaway home with a microphone that will say the cues. Fetches what that needs."""
    if not user.audio:
        raise Failure("This needs the audio services. Leave out --no-audio or DESKMATE_AUDIO.")
    with throwaway_home(user) as settings:
        voices = [USER_VOICE] if any(isinstance(cue.speech, str) for cue in cues) else []
        fetch(settings, [*needed(settings, to_start=True), *voices])
        if cues:  # the first has no reply to wait for, and a last mark shows that all is over
            cues = [replace(cues[0], after="last_step"), *cues[1:], Cue(None)]
        clips = [_clip(cue.speech, settings) for cue in cues]
        stage = ScriptedSession(settings, cues, clips)
        steps: list[Step] = []
        for number, (cue, clip) in enumerate(zip(cues, clips, strict=True)):
            wav = settings.home / f"{number}.wav"
            soundfile.write(wav, clip, RATE, "FLOAT")
            held_for = stage.go_ahead(number - 1) if number and cues[number - 1].leads_to else None
            steps.append(Step(wav=wav, after=cue.after, wait_s=cue.wait_s, held_for=held_for))
        script = settings.home / "script.json"
        script.write_text(Script(steps=tuple(steps)).model_dump_json())
        capture = stage.capture if cues else None
        device = {"microphone_script": script, "audio_capture": capture}
        yield ScriptedSession(settings.model_copy(update=device), cues, clips)


def _clip(speech: str | Path | None, settings: Settings) -> Samples:
    if speech is None:
        return _INAUDIBLE
    return read_clip(speech if isinstance(speech, Path) else synthesised(speech, settings))


def synthesised(text: str, settings: Settings, voice: str = USER_VOICE) -> Path:
    """The same samples each time. In a process of its own, as espeak crashes if started twice."""

    def build(folder: Path) -> None:
        steady = ["--noise-scale=0", "--noise-w-scale=0", "--volume=0.5"]
        files = [f"--model={cache.get(voice)}", f"--output-file={folder / 'line.wav'}"]
        piper = [sys.executable, "-P", "-m", "piper", *steady, *files]
        subprocess.run(piper, input=text.encode(), check=True, capture_output=True)

    digest = hashlib.sha256(f"{voice} {text}".encode()).hexdigest()[:16]
    with store(settings) as cache:
        return cache.derived(f"line-{digest}", build) / "line.wav"


class _Prompter:
    """Holds each cue back until the one before has had its outcomes, however slow the machine."""

    def __init__(self, stage: ScriptedSession, capture: Capture) -> None:
        self.events: list[Event] = []  # since the present cue began
        self._stage = stage
        self._capture = capture
        self._number = -1
        self._said_at = 0.0

    def look(self, now: float) -> None:
        if self._number < self._capture.begun - 1:
            self._number, self._said_at = self._capture.begun - 1, now
            self.events = [*every(JobsChanged, self.events)[-1:]]  # a job outlasts its cue
        if self._number < 0 or self._capture.is_in_a_clip():
            self._said_at = now
            return
        cue = self._stage.cues[self._number]
        missing = [it.name for it in cue.leads_to if not it.is_in(self.events)]
        if not missing:
            self._stage.go_ahead(self._number).touch()
        elif now - self._said_at > OUTCOME_LIMIT_S:
            raise Failure(f'"{cue.speech}" did not lead to {missing[0]} in {OUTCOME_LIMIT_S} s.')


async def perform(
    stage: ScriptedSession, kinds: Sequence[type[Event]], take: Callable[[Envelope], None]
) -> list[Exchange]:
    async with running(stage.settings):
        return await converse(stage, kinds, take)


async def converse(
    stage: ScriptedSession, kinds: Sequence[type[Event]], take: Callable[[Envelope], None]
) -> list[Exchange]:
    """Hold the talk. Gives one exchange for each cue, and the events on the way to `take`."""
    paths = stage.settings.paths
    capture = Capture(stage.capture, stage.clips)
    prompter = _Prompter(stage, capture)

    async def listen() -> None:
        with connect(paths, "rehearsal") as bus:
            await bus.join(list({*kinds, *Expectation.inputs}))
            async for envelope in bus:
                if isinstance(envelope.event, Expectation.inputs):
                    prompter.events.append(envelope.event)
                if type(envelope.event) in kinds:
                    take(envelope)

    async def until_over() -> None:
        pids, supervisor = await until_all_ready(paths), Supervisor(paths)
        while not capture.all_said():
            prompter.look(time.monotonic())
            await asyncio.sleep(_LOOK_S)
            for name, info in supervisor.processes().items():
                if info["pid"] != pids[name]:
                    raise Failure(f"{name} crashed: {last_error(paths, name)}")

    await first_to_end(listen(), until_over())
    return capture.exchanges()
