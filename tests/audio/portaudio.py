"""No test machine has a card to unplug, so `sounddevice` is replaced from its documentation."""

import threading
from collections import deque
from typing import NamedTuple

import numpy as np
import soxr

from schemas.hearing import SPEECH_RATE


class Flags(NamedTuple):
    input_underflow: bool = False
    input_overflow: bool = False
    output_underflow: bool = False
    output_overflow: bool = False


class PortAudio:
    """Devices take only stereo at one rate. The devices and the default are read at start-up."""

    class PortAudioError(Exception):
        pass

    class CallbackAbort(Exception):
        pass

    def __init__(self):
        self.plugged, self.opened, self.flags = ["USB Headset"], [], Flags()
        self.default, self.rate = 0, 48_000
        self.echo_frames = None  # how late the loudspeaker is heard, if at all
        self.speech, self.unplug_after_speech = np.zeros(0), False

    def _terminate(self):
        self._listed = None

    def _initialize(self):
        both = {"max_input_channels": 2, "max_output_channels": 2}
        both |= {"default_low_input_latency": 0.01, "default_low_output_latency": 0.02}
        self._default = self.default
        self._listed = [
            {"index": index, "name": name, **both} for index, name in enumerate(self.plugged)
        ]

    def query_devices(self, device=None, kind=None):
        if kind is None:
            return self._listed
        device = self._default if device is None else device
        for found in self._listed:
            if device == found["index"] or str(device).lower() in found["name"].lower():
                return found
        raise (ValueError if isinstance(device, str) else self.PortAudioError)(device)

    def check_input_settings(self, device, channels, samplerate):
        if (channels, samplerate) != (2, self.rate):
            raise self.PortAudioError("Invalid sample rate")

    check_output_settings = check_input_settings

    def Stream(self, device, channels, samplerate, blocksize, latency, callback):
        for index, count in zip(device, channels, strict=True):
            self.check_input_settings(index, count, samplerate)
        self.opened.append(device)
        return Stream(self, blocksize, latency, callback)


class Stream(threading.Thread):
    active = True

    def __init__(self, portaudio, size, latency, callback):
        super().__init__(daemon=True)
        self.latency = latency
        self._portaudio, self._size, self._callback = portaudio, size, callback
        self._closed = threading.Event()

    def run(self):
        mono = np.r_[np.zeros(9600), soxr.resample(self._portaudio.speech, SPEECH_RATE, 48_000)]
        echo = deque([0] * (self._portaudio.echo_frames or 0))
        while not self._closed.wait(0.002):
            frame, mono = mono[: self._size], mono[self._size :]
            if len(frame) < self._size and self._portaudio.unplug_after_speech:
                self._portaudio.unplug_after_speech = False
                return
            frame = np.pad(frame, (0, self._size - len(frame)))
            frame = frame + (0.33 * echo.popleft() if echo else 0)
            heard = np.column_stack((0 * frame, frame)).astype(np.float32)
            out = np.zeros_like(heard)
            try:
                self._callback(heard, out, self._size, None, self._portaudio.flags)
            except PortAudio.CallbackAbort:
                return
            if self._portaudio.echo_frames:
                echo.append(out[:, 0])

    def close(self):
        self._closed.set()
        self.join()
