"""A microphone and a loudspeaker as one PortAudio stream, so that both share a clock."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any

import numpy as np

from schemas.system import Notice
from services.audio.devices.base import Device, Format, Step, raise_thread_priority
from services.audio.devices.buffering import Buffering
from services.audio.devices.microphone_check import SAMPLE_S, microphone_problem
from services.audio.devices.system_defaults import Direction, default_device
from services.audio.frames import FRAMES_PER_S
from services.runtime.service import Publish, Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import Samples

log = logging.getLogger(__name__)

# Hz, best first. Those from 24 kHz up carry the whole voice.
RATES = (48_000, 44_100, 32_000, 24_000, 96_000, 88_200, 192_000, 16_000, 8_000)
STALLED_S = 2.0  # a Bluetooth headset can take over a second to switch to its microphone
WATCH_S = 0.5
PRIMING_FRAMES = 10  # some cards flag an underflow in their first buffers, which is not a dropout
MAX_FAILED_STARTS = 3
STOPPED = (
    "The microphone or the loudspeaker stopped. Plug it back in, and Deskmate will find it again."
)
BUFFER_RAISED = (
    "The sound kept dropping out, so its buffer is now larger and answers come slightly later. "
    "If it still stutters, close other programs or choose a smaller model."
)
ANOTHER_RATE = "The new default sound device has another sample rate. It will be ready in a moment."
ROLES: dict[Direction, str] = {"input": "microphone", "output": "loudspeaker"}


def sound_card_problem(settings: Settings) -> str | None:
    """Why no sound card can be used and how to fix that, or None if one can. Records nothing."""
    try:
        _negotiate(_portaudio(), settings)
    except Unavailable as problem:
        return str(problem)
    return None


def device_names(direction: Direction) -> list[str]:
    return _names(_portaudio(), direction)


class SoundCard(Device):
    def __init__(self, settings: Settings, publish: Publish) -> None:
        self._settings, self._publish = settings, publish
        self._step: Step | None = None
        self._error: Exception | None = None
        self._frames, self._dropped_out = 0, False
        self._began_at = 0.0  # when the stream started, calculated from the last priming frame
        self._buffering = Buffering()
        self._choose_devices()
        self._open()

    async def run(self, step: Step) -> None:
        self._step = step
        raise_thread_priority()  # this thread shares the GIL with the audio callback
        failed_starts = 0
        while True:
            await self._run_until_reopen_needed()
            self._stream.close()
            if self._defaults_now() != self._defaults:
                self._switch_to_defaults()
                continue
            failed_starts = 0 if self._frames > PRIMING_FRAMES else failed_starts + 1
            if failed_starts >= MAX_FAILED_STARTS:
                raise Unavailable(STOPPED)
            self._recover_from_dropout()

    def close(self) -> None:
        self._stream.close()

    def _defaults_now(self) -> list[int]:
        """The system's default device for each direction in which the user has named none."""
        followed = [it for it, role in ROLES.items() if not getattr(self._settings, role)]
        return [default_device(direction) for direction in followed]

    def _choose_devices(self) -> None:
        self._defaults = self._defaults_now()  # first, so that no change goes unseen
        self._portaudio = _portaudio()
        self._options = _negotiate(self._portaudio, self._settings)
        microphone, loudspeaker = map(self._portaudio.query_devices, self._options["device"], ROLES)
        self.microphone, self.loudspeaker = str(microphone["name"]), str(loudspeaker["name"])
        self._lowest_latencies_s = (
            microphone["default_low_input_latency"],
            loudspeaker["default_low_output_latency"],
        )
        self._first_frames: list[Samples] | None = []  # None once the microphone has been checked

    def _open(self) -> None:
        raise_thread_priority()  # the sound server's client thread starts now, and inherits it
        try:
            self._stream = self._portaudio.Stream(
                **self._options,
                blocksize=self._options["samplerate"] // FRAMES_PER_S,
                latency=[it + self._buffering.extra_s for it in self._lowest_latencies_s],
                callback=self._exchange,
            )
        except self._portaudio.PortAudioError as error:
            raise _cannot_open(error) from error
        self.format = Format(self._options["samplerate"], *self._stream.latency)
        log.info("opened %r and %r as %s", self.microphone, self.loudspeaker, self.format)

    def _switch_to_defaults(self) -> None:
        self._choose_devices()
        if self._options["samplerate"] != self.format.rate:
            raise Unavailable(ANOTHER_RATE)  # the service is then reloaded at the new rate
        self._open()

    def _recover_from_dropout(self) -> None:
        log.warning("the sound dropped out, so the card is opened afresh")
        was_raised = self._buffering.extra_s
        self._buffering.record_dropout(time.monotonic())
        try:
            self._open()
        # The card was open a moment ago, so no other program can be holding it.
        except Unavailable as error:
            raise Unavailable(STOPPED) from error
        if self._buffering.extra_s and not was_raised:
            self._publish(Notice(text=BUFFER_RAISED))

    async def _run_until_reopen_needed(self) -> None:
        """Returns after a dropout, or when the default device changes."""
        self._frames, self._dropped_out, silent_s = 0, False, 0.0
        try:
            self._stream.start()
        except self._portaudio.PortAudioError as error:
            raise _cannot_open(error) from error
        while True:
            frames = self._frames
            await asyncio.sleep(WATCH_S)
            if self._error:
                raise self._error
            self._check_microphone()
            # On a busy machine PortAudio sometimes gives up on a stream that opens well again.
            if not self._stream.active or self._defaults_now() != self._defaults:
                return
            if self._dropped_out and self._buffering.should_reopen(self._lag_s):
                return
            silent_s = silent_s + WATCH_S if self._frames == frames else 0
            if silent_s >= STALLED_S:
                raise Unavailable(STOPPED)

    @property
    def _lag_s(self) -> float:
        return time.monotonic() - self._began_at - self._frames / FRAMES_PER_S

    def _check_microphone(self) -> None:
        if self._first_frames and len(self._first_frames) >= SAMPLE_S * FRAMES_PER_S:
            sound, self._first_frames = np.concatenate(self._first_frames), None
            if problem := microphone_problem(sound):
                self._publish(Notice(text=problem))

    def _exchange(
        self, recorded: Samples, out: Samples, _count: int, _time: Any, flags: Any
    ) -> None:
        assert self._step
        if self._frames <= PRIMING_FRAMES:
            self._began_at = time.monotonic() - self._frames / FRAMES_PER_S
        self._frames += 1
        # A late callback always starves the loudspeaker. The other flags also rise when ALSA has
        # only one direction ready, and when two devices' clocks drift apart.
        self._dropped_out |= flags.output_underflow and self._frames > PRIMING_FRAMES
        mono = recorded.sum(axis=1)  # an interface often has its microphone on only one channel
        if (first_frames := self._first_frames) is not None:
            first_frames.append(mono)
        try:
            out[:] = self._step(mono)[:, None]
        except Exception as error:  # PortAudio would swallow it
            self._error = error
            raise self._portaudio.CallbackAbort from error


def _portaudio() -> Any:
    try:
        import sounddevice

        # PortAudio lists the devices only as it starts, and would never see a replugged one.
        sounddevice._terminate()
        sounddevice._initialize()
    except OSError as error:
        raise Unavailable(
            "PortAudio is not installed, so there is no sound. Install it with "
            "`sudo apt install libportaudio2` (Fedora and Homebrew call it `portaudio`)."
        ) from error
    return sounddevice


def _negotiate(portaudio: Any, settings: Settings) -> dict[str, Any]:
    """The best rate that both devices take, and the fewest channels that each does."""
    microphone = _find(portaudio, settings.microphone, "input")
    loudspeaker = _find(portaudio, settings.loudspeaker, "output")
    for rate in RATES:
        channels = (
            _fewest_channels(portaudio, microphone, "input", rate),
            _fewest_channels(portaudio, loudspeaker, "output", rate),
        )
        if all(channels):
            devices = microphone["index"], loudspeaker["index"]
            return {"device": devices, "channels": channels, "samplerate": rate}
    raise _cannot_open(f"{microphone['name']!r} and {loudspeaker['name']!r} share no sample rate")


def _find(portaudio: Any, wanted: str | None, direction: Direction) -> Any:
    with suppress(ValueError, OverflowError, portaudio.PortAudioError):
        choice = int(wanted) if wanted and wanted.isdecimal() else wanted
        return portaudio.query_devices(choice, direction)
    role = ROLES[direction]
    present = ", ".join(_names(portaudio, direction))
    if not present:
        raise Unavailable(
            f"There is no {role}. Plug one in, talk through the page (--device browser), "
            "or only type (--no-audio)."
        )
    cause = f"No one {role} matches {wanted!r}" if wanted else f"There is no default {role}"
    raise Unavailable(f"{cause}. Set DESKMATE_{role.upper()} to one of: {present}.")


def _names(portaudio: Any, direction: Direction) -> list[str]:
    return [
        f"{device['index']} ({device['name']})"
        for device in portaudio.query_devices()
        if device[f"max_{direction}_channels"]
    ]


def _fewest_channels(portaudio: Any, device: Any, direction: Direction, rate: int) -> int | None:
    check = getattr(portaudio, f"check_{direction}_settings")
    for channels in (1, 2, device[f"max_{direction}_channels"]):
        with suppress(portaudio.PortAudioError):
            check(device["index"], channels=channels, samplerate=rate)
            return int(channels)
    return None


def _cannot_open(cause: object) -> Unavailable:
    return Unavailable(
        f"The sound card cannot be opened: {cause}. Close any program that holds it, "
        "or choose another with DESKMATE_MICROPHONE and DESKMATE_LOUDSPEAKER."
    )
