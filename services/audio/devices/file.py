"""A device made of files: a script supplies the microphone, and a WAV records both sides."""

import asyncio
import itertools
import time
import wave
from collections.abc import Generator
from pathlib import Path

import numpy as np
import soundfile
import soxr
from pydantic import ValidationError

from schemas import script
from schemas.base import Event
from schemas.system import Heartbeat, ServiceState
from services.audio.devices.base import Device, Format, Step
from services.audio.frames import FRAMES_PER_S, frames, power
from services.runtime.service import Unavailable
from services.speech.pcm import Samples, to_pcm

RATE = 24_000  # Hz: the lowest that has whole frames and carries the whole voice
AUDIBLE = power(-45)
NEEDED = frozenset({"broker", "asr", "tts", "foreground"})
MAX_SCRIPT_S = 3600  # of speech, which is held in memory
MAX_CAPTURE = frames(12 * 3600)  # a WAV ends at 4 GB
_SILENCE = np.zeros(RATE // FRAMES_PER_S, np.float32)

# Yields frames for the microphone, and is told after each whether the loudspeaker sounded.
MicrophoneFrames = Generator[Samples, bool, None]


class FileDevice(Device):
    format = Format(RATE)

    def __init__(self, script_file: Path, capture: Path | None) -> None:
        self._microphone_frames = play_script(script_file)
        self._states: dict[str, ServiceState] = {}
        self._begun = False
        self._capture: wave.Wave_write | None = None
        if capture:
            try:
                self._file = capture.open("wb", buffering=0)
            except OSError as error:
                raise Unavailable(
                    f"{capture} cannot be written: {error.strerror}. Choose another audio_capture."
                ) from error
            # `wave` updates the header at each write, so the file is valid however the process
            # ends.
            self._capture = wave.Wave_write(self._file)
            self._capture.setparams((2, 2, RATE, 0, "NONE", ""))
            self._capture.writeframes(b"")

    def handle(self, event: Event) -> None:
        if isinstance(event, Heartbeat):
            self._handle_heartbeat(event)

    def _handle_heartbeat(self, beat: Heartbeat) -> None:
        """The script begins once the needed services are ready and no other is still starting.

        A service that is unavailable, such as `vision` without a camera, is not waited for.
        """
        self._states[beat.service] = beat.state
        needed = NEEDED | ({"llm"} & self._states.keys())
        self._begun |= "starting" not in self._states.values() and all(
            self._states.get(name) == "ready" for name in needed
        )

    async def run(self, step: Step) -> None:
        start = time.monotonic()
        microphone = next(self._microphone_frames)
        for count in itertools.count(1):
            await asyncio.sleep(start + count / FRAMES_PER_S - time.monotonic())
            loudspeaker = step(microphone)
            if self._begun:
                if self._capture and count < MAX_CAPTURE:
                    self._capture.writeframes(to_pcm(np.column_stack((microphone, loudspeaker))))
                microphone = self._microphone_frames.send(bool(np.mean(loudspeaker**2) > AUDIBLE))

    def close(self) -> None:
        if self._capture:
            self._capture.close()
            self._file.close()


def play_script(script_file: Path) -> MicrophoneFrames:
    """Reads the script and its WAV files now, so that an error in them is reported at once."""
    try:
        plan = script.Script.model_validate_json(script_file.read_text(encoding="utf-8-sig"))
        files = [script_file.parent / step.wav for step in plan.steps]
        if sum(soundfile.info(file).duration for file in files) > MAX_SCRIPT_S:
            raise ValueError(f"it has over {MAX_SCRIPT_S} s of speech")
        return _script_frames(plan, [_read(file) for file in files])
    except (OSError, ValueError, soundfile.SoundFileError) as error:
        raise Unavailable(
            f"The microphone script {script_file} cannot be used: {_cause(error)}. "
            "Fix it, or unset microphone_script."
        ) from error


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
    return str(error).rstrip(".")


def _read(file: Path) -> Samples:
    channels, rate = soundfile.read(file, dtype="float32", always_2d=True)
    samples = soxr.resample(channels.mean(axis=1), rate, RATE)
    return np.pad(samples, (0, -len(samples) % len(_SILENCE))).reshape(-1, len(_SILENCE))


def _script_frames(plan: script.Script, clips: list[Samples]) -> MicrophoneFrames:
    yield _SILENCE  # repeated until the other services are ready
    for step, clip in zip(plan.steps, clips, strict=True):
        yield from _await_cue(step, plan.patience_s)
        for frame in clip:  # noqa: UP028 (an array cannot be sent to)
            yield frame
    while True:
        yield _SILENCE


def _await_cue(step: script.Step, patience_s: float) -> MicrophoneFrames:
    if step.after != "last_step":
        for _ in range(frames(patience_s)):
            if (yield _SILENCE):
                break
    while step.held_for and not step.held_for.exists():
        yield _SILENCE
    waited = 0
    while waited < frames(step.wait_s):
        sounded = yield _SILENCE
        waited = 0 if sounded and step.after == "reply_ended" else waited + 1
