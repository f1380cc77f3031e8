"""No test machine has a card to unplug, so `sounddevice` is replaced from its documentation."""

import asyncio
import os
import sys
import threading

import numpy as np
import pytest
import soxr

from schemas.hearing import SPEECH_RATE, UserPaused, UserStartedSpeaking
from schemas.system import Heartbeat
from services.audio import sound_card
from services.audio.service import Audio
from services.audio.sound_card import SoundCard, sound_card_fault
from services.runtime import shell
from services.runtime.settings import Settings


class PortAudio:
    """Its devices take only 48 kHz stereo, and are listed only when it is initialised."""

    class PortAudioError(Exception):
        pass

    class CallbackAbort(Exception):
        pass

    def __init__(self):
        self.plugged, self.opened, self.fault = ["USB Headset"], [], 0
        self.speech, self.unplug_after_speech = np.zeros(0), False

    def _terminate(self):
        self._listed = None

    def _initialize(self):
        self._listed = [
            {"index": index, "name": name, "max_input_channels": 2, "max_output_channels": 2}
            for index, name in enumerate(self.plugged)
        ]

    def query_devices(self, device=None, kind=None):
        if kind is None:
            return self._listed
        for found in self._listed:
            if device in (None, found["index"]) or str(device).lower() in found["name"].lower():
                return found
        raise (ValueError if isinstance(device, str) else self.PortAudioError)(device)

    def check_input_settings(self, device, channels, samplerate):
        if (channels, samplerate) != (2, 48_000):
            raise self.PortAudioError("Invalid sample rate")

    check_output_settings = check_input_settings

    def Stream(self, device, channels, samplerate, blocksize, latency, callback):
        for index, count in zip(device, channels, strict=True):
            self.check_input_settings(index, count, samplerate)
        self.opened.append(device)
        return Stream(self, blocksize, callback)


class Stream(threading.Thread):
    latency = (0.01, 0.02)
    active = True

    def __init__(self, portaudio, size, callback):
        super().__init__(daemon=True)
        self._portaudio, self._size, self._callback = portaudio, size, callback
        self._closed = threading.Event()

    def run(self):
        mono = np.r_[np.zeros(9600), soxr.resample(self._portaudio.speech, SPEECH_RATE, 48_000)]
        while not self._closed.wait(0.002):
            frame, mono = mono[: self._size], mono[self._size :]
            if len(frame) < self._size and self._portaudio.unplug_after_speech:
                self._portaudio.unplug_after_speech = False
                return
            frame = np.pad(frame, (0, self._size - len(frame)))
            heard = np.column_stack((0 * frame, frame)).astype(np.float32)
            try:
                self._callback(heard, np.empty_like(heard), self._size, None, self._portaudio.fault)
            except PortAudio.CallbackAbort:
                return

    def close(self):
        self._closed.set()
        self.join()


@pytest.fixture
def portaudio(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", PortAudio())
    monkeypatch.setattr(os, "setpriority", lambda *_: None)  # later tests would inherit it
    monkeypatch.setattr(sound_card, "STALLED_S", 1)
    monkeypatch.setattr(shell, "RETRY_UNAVAILABLE_S", 0.05)
    return sys.modules["sounddevice"]


async def test_fault_31_a_card_is_opened_at_its_own_format(portaudio, start, settings, story):
    portaudio.speech = story[:12_000]
    probe = await start(Audio, settings)
    assert portaudio.opened == [(0, 0)]
    await probe.expect(UserPaused)


async def test_fault_32_a_replugged_card_is_found_by_name(portaudio, start, story):
    portaudio.speech, portaudio.unplug_after_speech = story[:8000], True
    probe = await start(Audio, Settings(microphone="usb"))
    cut = await probe.expect(UserStartedSpeaking)
    portaudio.plugged = ["Webcam", "USB Headset"]
    lost = await probe.expect(Heartbeat, lambda beat: beat.state == "unavailable")
    assert "Plug it back in" in lost.detail
    assert (await probe.expect(UserStartedSpeaking)).segment > cut.segment
    assert cut.segment in [pause.segment for pause in probe.all(UserPaused)]
    assert portaudio.opened[-1] == (1, 0)


async def test_with_no_card_the_service_and_the_early_check_say_the_same(
    portaudio, start, settings
):
    assert sound_card_fault(settings) is None
    portaudio.plugged = []
    probe = await start(Audio, settings)
    assert probe.seen[-1].detail == sound_card_fault(settings)
    assert "There is no microphone" in probe.seen[-1].detail


@pytest.mark.parametrize("choice", ["hdmi", "7"])
def test_a_wrong_choice_lists_the_right_ones(portaudio, choice):
    fault = sound_card_fault(Settings(loudspeaker=choice))
    assert "DESKMATE_LOUDSPEAKER to one of: 0 (USB Headset)" in fault


def test_missing_portaudio_names_the_package(monkeypatch, tmp_path, settings):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    assert "libportaudio2" in sound_card_fault(settings)


async def test_an_error_in_the_callback_reaches_the_process(portaudio, settings):
    card = SoundCard(settings)
    with pytest.raises(ZeroDivisionError):
        await card.run(lambda _: 1 / 0)
    card.close()


async def test_a_dropout_opens_the_card_afresh(portaudio, start, settings):
    probe = await start(Audio, settings)
    portaudio.fault = 1
    async with asyncio.timeout(60):
        while len(portaudio.opened) < 2:
            await probe.expect(Heartbeat)
    assert {beat.state for beat in probe.all(Heartbeat)} <= {"starting", "ready"}
