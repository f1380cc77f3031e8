"""Runs a conversation with the real pipeline through a scripted microphone, for demo and bench."""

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
from services.cli.commands.models import fetch, fit_to_machine, needed, needed_later, store
from services.cli.harness.capture import FRAME, Capture, Exchange, read_clip
from services.cli.harness.outcomes import TRANSLATION, Expectation, every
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
OUTCOME_TIMEOUT_S = 240  # longer than the broker's timeout for a job
_POLL_INTERVAL_S = 0.5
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

    def done_file(self, number: int) -> Path:
        """The file that is created once all of a cue's expectations are met."""
        return self.settings.home / f"{number}.done"


@contextmanager
def scripted_session(user_settings: Settings, cues: Sequence[Cue]) -> Iterator[ScriptedSession]:
    """Set up a temporary home whose microphone plays the cues, and fetch the models it needs."""
    if not user_settings.audio:
        raise Failure("This needs the audio services. Leave out --no-audio or DESKMATE_AUDIO.")
    with throwaway_home(user_settings) as settings:
        voices = [USER_VOICE] if any(isinstance(cue.speech, str) for cue in cues) else []
        later = needed_later(settings) if any(TRANSLATION in cue.leads_to for cue in cues) else []
        fit_to_machine(settings)
        fetch(settings, [*needed(settings, to_start=True), *later, *voices])
        # The first cue has no reply to wait for, and a final silent cue marks the end.
        if cues:
            cues = [replace(cues[0], after="last_step"), *cues[1:], Cue(None)]
        clips = [_clip(cue.speech, settings) for cue in cues]
        session = ScriptedSession(settings, cues, clips)
        steps: list[Step] = []
        for number, (cue, clip) in enumerate(zip(cues, clips, strict=True)):
            wav = settings.home / f"{number}.wav"
            soundfile.write(wav, clip, RATE, "FLOAT")
            held_for = (
                session.done_file(number - 1) if number and cues[number - 1].leads_to else None
            )
            steps.append(Step(wav=wav, after=cue.after, wait_s=cue.wait_s, held_for=held_for))
        script = settings.home / "script.json"
        script.write_text(Script(steps=tuple(steps)).model_dump_json())
        capture = session.capture if cues else None
        device = {"microphone_script": script, "audio_capture": capture}
        yield ScriptedSession(settings.model_copy(update=device), cues, clips)


def _clip(speech: str | Path | None, settings: Settings) -> Samples:
    if speech is None:
        return _INAUDIBLE
    return read_clip(speech if isinstance(speech, Path) else synthesised(speech, settings))


def synthesised(text: str, settings: Settings, voice: str = USER_VOICE) -> Path:
    """Synthesise `text` deterministically, and return the cached WAV file.

    Piper runs in a subprocess, because espeak crashes if it is started twice in one process.
    """

    def build(folder: Path) -> None:
        deterministic = ["--noise-scale=0", "--noise-w-scale=0", "--volume=0.5"]
        files = [f"--model={cache.get(voice)}", f"--output-file={folder / 'line.wav'}"]
        piper = [sys.executable, "-P", "-m", "piper", *deterministic, *files]
        subprocess.run(piper, input=text.encode(), check=True, capture_output=True)

    digest = hashlib.sha256(f"{voice} {text}".encode()).hexdigest()[:16]
    with store(settings) as cache:
        return cache.derived(f"line-{digest}", build) / "line.wav"


class _Prompter:
    """Delays each cue until the previous cue's expectations are met, even on a slow machine."""

    def __init__(self, session: ScriptedSession, capture: Capture) -> None:
        self.events: list[Event] = []  # the events since the current cue began
        self._session = session
        self._capture = capture
        self._number = -1
        self._said_at = 0.0

    def poll(self, now: float) -> None:
        if self._number < self._capture.clips_started - 1:
            self._number, self._said_at = self._capture.clips_started - 1, now
            self.events = [*every(JobsChanged, self.events)[-1:]]  # a job can outlast its cue
        if self._number < 0 or self._capture.is_in_a_clip():
            self._said_at = now
            return
        cue = self._session.cues[self._number]
        missing = [it.name for it in cue.leads_to if not it.is_met(self.events)]
        if not missing:
            self._session.done_file(self._number).touch()
        elif now - self._said_at > OUTCOME_TIMEOUT_S:
            raise Failure(f'"{cue.speech}" did not lead to {missing[0]} in {OUTCOME_TIMEOUT_S} s.')


async def run_session(
    session: ScriptedSession, kinds: Sequence[type[Event]], handle: Callable[[Envelope], None]
) -> list[Exchange]:
    async with running(session.settings):
        return await converse(session, kinds, handle)


async def converse(
    session: ScriptedSession, kinds: Sequence[type[Event]], handle: Callable[[Envelope], None]
) -> list[Exchange]:
    """Run the conversation, passing events to `handle`, and return one exchange for each cue."""
    paths = session.settings.paths
    capture = Capture(session.capture, session.clips)
    prompter = _Prompter(session, capture)

    async def listen() -> None:
        with connect(paths, "scripted") as bus:
            await bus.join(list({*kinds, *Expectation.inputs}))
            async for envelope in bus:
                if isinstance(envelope.event, Expectation.inputs):
                    prompter.events.append(envelope.event)
                if type(envelope.event) in kinds:
                    handle(envelope)

    async def until_finished() -> None:
        pids, supervisor = await until_all_ready(paths), Supervisor(paths)
        while not capture.all_clips_started():
            prompter.poll(time.monotonic())
            await asyncio.sleep(_POLL_INTERVAL_S)
            for name, info in supervisor.processes().items():
                if info["pid"] != pids[name]:
                    raise Failure(f"{name} crashed: {last_error(paths, name)}")

    await first_to_end(listen(), until_finished())
    return capture.exchanges()
