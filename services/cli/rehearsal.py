"""A talk with the real pipeline through a scripted microphone, for the demo and the benchmark."""

import asyncio
import hashlib
import wave
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile

from schemas.base import Event
from schemas.codec import Envelope
from schemas.script import Script, Step
from services.audio.file_device import RATE
from services.cli.capture import FRAME, Capture, Exchange, read_clip
from services.cli.control import Supervisor
from services.cli.health import connect, until_all_ready
from services.cli.instance import running, throwaway_home
from services.cli.logs import last_words
from services.cli.output import Failure
from services.cli.tasks import first_to_end
from services.cli.weights import fetch, needed, store
from services.runtime.pcm import Samples
from services.runtime.settings import Settings

USER_VOICE = "en_US-john-medium"
QUIET_S = 1.5  # longer than any pause inside a reply
_LOOK_S = 0.5
_INAUDIBLE: Samples = np.full(FRAME, 2**-14, np.float32)


@dataclass(frozen=True)
class Cue:
    """What the user says, and when. With no `speech` they only wait for Deskmate to speak."""

    speech: str | Path | None  # words to synthesise, or a recording
    after: Literal["last_step", "reply_began", "reply_ended"] = "reply_ended"
    wait_s: float = QUIET_S


@dataclass(frozen=True)
class Stage:
    settings: Settings
    clips: list[Samples]

    @property
    def capture(self) -> Path:
        return self.settings.home / "capture.wav"


@contextmanager
def staged(user: Settings, cues: Sequence[Cue]) -> Iterator[Stage]:
    """A throwaway home with a microphone that will say the cues. Fetches what that needs."""
    if not user.audio:
        raise Failure("This needs the audio services. Leave out --no-audio or DESKMATE_AUDIO.")
    with throwaway_home(user) as settings:
        voices = [USER_VOICE] if any(isinstance(cue.speech, str) for cue in cues) else []
        fetch(settings, [*needed(settings, to_start=True), *voices])
        cues = [*cues, Cue(None)] if cues else []  # its mark in the capture shows that all is over
        clips = [_clip(cue.speech, settings) for cue in cues]
        steps = []
        for number, (cue, clip) in enumerate(zip(cues, clips, strict=True)):
            wav = settings.home / f"{number}.wav"
            soundfile.write(wav, clip, RATE, "FLOAT")
            steps.append(Step(wav=wav, after=cue.after, wait_s=cue.wait_s))
        script = settings.home / "script.json"
        script.write_text(Script(steps=tuple(steps)).model_dump_json())
        capture = Stage(settings, clips).capture if cues else None
        device = {"microphone_script": script, "audio_capture": capture}
        yield Stage(settings.model_copy(update=device), clips)


def _clip(speech: str | Path | None, settings: Settings) -> Samples:
    if speech is None:
        return _INAUDIBLE
    return read_clip(speech if isinstance(speech, Path) else synthesised(speech, settings))


def synthesised(text: str, settings: Settings) -> Path:
    def build(folder: Path) -> None:
        from piper import PiperVoice, SynthesisConfig

        same_each_time = SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.5)
        with wave.open(str(folder / "line.wav"), "wb") as file:
            PiperVoice.load(cache.get(USER_VOICE)).synthesize_wav(text, file, same_each_time)

    digest = hashlib.sha256(f"{USER_VOICE} {text}".encode()).hexdigest()[:16]
    with store(settings) as cache:
        return cache.derived(f"line-{digest}", build) / "line.wav"


async def perform(
    stage: Stage, kinds: Sequence[type[Event]], take: Callable[[Envelope], None]
) -> list[Exchange]:
    """Hold the talk. Gives one exchange for each cue, and the events on the way to `take`."""
    paths = stage.settings.paths
    capture = Capture(stage.capture, stage.clips)

    async def listen() -> None:
        with connect(paths, "rehearsal") as bus:
            await bus.join(kinds)
            async for envelope in bus:
                take(envelope)

    async def until_over(supervisor: Supervisor) -> None:
        pids = await until_all_ready(paths)
        while not capture.all_said():
            await asyncio.sleep(_LOOK_S)
            for name, info in supervisor.processes().items():
                if info["pid"] != pids[name]:
                    raise Failure(f"{name} crashed: {last_words(paths, name)}")

    async with running(stage.settings) as supervisor:
        await first_to_end(listen(), until_over(supervisor))
    return capture.exchanges()
