import asyncio
import os
import sys

import pytest

from schemas.hearing import UserPaused, UserStartedSpeaking
from schemas.system import Heartbeat, Notice
from services.audio import sound_card
from services.audio.service import Audio
from services.audio.sound_card import SoundCard, sound_card_fault
from services.runtime import shell
from services.runtime.settings import Settings
from tests.audio.portaudio import PortAudio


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
    card = SoundCard(settings, print)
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


async def test_a_dead_microphone_is_warned_of_at_the_start(portaudio, start, settings):
    probe = await start(Audio, settings)
    assert "pure silence" in (await probe.expect(Notice)).text


async def test_a_card_that_vanishes_is_not_blamed_on_another_program(portaudio, start, settings):
    def gone(**_):
        raise portaudio.PortAudioError("Illegal combination of I/O devices")

    probe = await start(Audio, settings)
    portaudio.Stream, portaudio.fault = gone, 1
    lost = await probe.expect(Heartbeat, lambda beat: beat.state == "unavailable")
    assert lost.detail == sound_card.STOPPED
