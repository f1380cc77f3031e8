import asyncio
import ctypes
import os
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from schemas.hearing import UserPaused, UserStartedSpeaking
from schemas.replies import PlaybackProgress, ReplyOpened, ReplyReleased, SpeechAudio
from schemas.system import Heartbeat, Notice
from services.audio.devices import buffering, sound_card, system_defaults
from services.audio.devices.buffering import EXTRA_S, Buffering
from services.audio.devices.sound_card import SoundCard, sound_card_problem
from services.audio.service import Audio
from services.runtime import shell
from services.runtime.settings import Settings
from tests.audio.portaudio import Flags, PortAudio
from tests.harness import PATIENCE_S


@pytest.fixture
def portaudio(slow, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", PortAudio())
    monkeypatch.setattr(sound_card, "STALLED_S", 1)
    monkeypatch.setattr(shell, "RETRY_UNAVAILABLE_S", 0.05)
    return sys.modules["sounddevice"]


@pytest.fixture
def watchful(monkeypatch):
    """Checks the stream more often, and keeps a slow machine from looking like a lost stream."""
    monkeypatch.setattr(sound_card, "WATCH_S", 0.1)
    monkeypatch.setattr(sound_card, "STALLED_S", PATIENCE_S)
    monkeypatch.setattr(sound_card, "PRIMING_FRAMES", 0)


@pytest.fixture
def core_audio(portaudio, monkeypatch):
    """Two functions of macOS, with the C signatures that AudioHardware.h gives them."""
    word, pointer = ctypes.c_uint32, ctypes.c_void_p
    words, leading = ctypes.POINTER(word), (word, ctypes.POINTER(word), word, pointer)

    @ctypes.CFUNCTYPE(ctypes.c_int32, *leading, words, words)
    def get(system, address, _size, _qualifier, size, device):
        selector, scope = address[0].to_bytes(4), address[1].to_bytes(4)
        if (system, scope, size[0]) == (1, b"glob", 4) and selector in (b"dIn ", b"dOut"):
            device[0] = 70 + portaudio.default
        return 0

    framework = SimpleNamespace(
        AudioObjectGetPropertyData=get,
        AudioObjectSetPropertyData=ctypes.CFUNCTYPE(ctypes.c_int32, *leading, word, pointer)(
            lambda *_: 0
        ),
    )
    load = ctypes.CDLL
    monkeypatch.setattr(
        ctypes, "CDLL", lambda it: framework if "CoreAudio" in str(it) else load(it)
    )
    monkeypatch.setattr(system_defaults, "sys", SimpleNamespace(platform="darwin"))
    system_defaults._core_audio.cache_clear()
    yield
    system_defaults._core_audio.cache_clear()


@pytest.fixture
def pactl(slow, tmp_path, monkeypatch):
    """The real PortAudio, with a PulseAudio server of the test's own as its only device."""
    if sys.platform != "linux" or not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio and libasound2-plugins")
    server, alsa = tmp_path / "pulse", tmp_path / "alsa.conf"
    alsa.write_text("pcm.default { type pulse }")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(alsa))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{server}")
    modules = (
        "module-null-sink sink_name=desk rate=48000 norewinds=1",
        "module-null-sink sink_name=headset rate=16000 norewinds=1",
        f"module-native-protocol-unix socket={server} auth-anonymous=1",
    )
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={it}" for it in modules)]
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as pulse:
        while not server.exists():
            assert pulse.poll() is None
            time.sleep(0.05)
        yield lambda *words: subprocess.run(["pactl", *words], check=True)
        pulse.terminate()


async def test_a_card_is_opened_at_its_own_format(portaudio, start, settings, story):
    portaudio.speech = story[:12_000]
    probe = await start(Audio, settings)
    assert portaudio.opened == [(0, 0)]
    await probe.expect(UserPaused)


async def test_a_replugged_card_is_found_by_name(portaudio, start, story):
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
    assert sound_card_problem(settings) is None
    portaudio.plugged = []
    probe = await start(Audio, settings)
    assert probe.seen[-1].detail == sound_card_problem(settings)
    assert "There is no microphone" in probe.seen[-1].detail


@pytest.mark.parametrize("choice", ["hdmi", "7"])
def test_a_wrong_choice_lists_the_right_ones(portaudio, choice):
    fault = sound_card_problem(Settings(loudspeaker=choice))
    assert "DESKMATE_LOUDSPEAKER to one of: 0 (USB Headset)" in fault


def test_missing_portaudio_names_the_package(monkeypatch, tmp_path, settings):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    assert "libportaudio2" in sound_card_problem(settings)


async def test_an_error_in_the_callback_reaches_the_process(portaudio, settings):
    card = SoundCard(settings, print)
    with pytest.raises(ZeroDivisionError):
        await card.run(lambda _: 1 / 0)
    card.close()


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():  # noqa: ASYNC110 (the card's thread brings it about)
            await asyncio.sleep(0.01)


class Running:
    """A card that plays `level`, and keeps what it hears and says."""

    def __init__(self, settings):
        self.notices, self.heard, self.level, self.stall_s = [], [], 0.0, 0
        self.card = SoundCard(settings, lambda notice: self.notices.append(notice.text))

    async def __aenter__(self):
        self.task = asyncio.create_task(self.card.run(self._step))
        return self

    async def __aexit__(self, *_):
        self.task.cancel()
        await asyncio.wait([self.task])
        self.card.close()

    async def for_frames(self, count):
        count += len(self.heard)
        await until(lambda: len(self.heard) >= count)

    def _step(self, microphone):
        self.heard.append(np.abs(microphone).max())
        if len(self.heard) % 20 == 0:
            time.sleep(self.stall_s)
        return np.full_like(microphone, self.level)


async def test_repeated_dropouts_raise_the_buffer_to_a_bound_and_are_reported_once(
    portaudio, settings, watchful, monkeypatch
):
    monkeypatch.setattr(buffering, "MAX_LAG_S", PATIENCE_S)
    portaudio.flags = Flags(output_underflow=True)
    async with Running(settings) as running:
        await until(lambda: running.card.format.output_latency_s == 0.02 + EXTRA_S[-1])
        opened = len(portaudio.opened)
        await running.for_frames(200)
    assert len(portaudio.opened) == opened
    assert running.notices.count(sound_card.BUFFER_RAISED) == 1


async def test_a_raised_buffer_counts_in_what_was_heard(portaudio, start, settings, watchful):
    portaudio.flags = Flags(output_underflow=True)
    probe = await start(Audio, settings)
    await probe.expect(Notice, lambda notice: notice.text == sound_card.BUFFER_RAISED)
    probe.send(ReplyOpened(reply_id="r", turn_id="t"))
    probe.send(SpeechAudio(reply_id="r", pcm=bytes(4800), sample_rate=24_000, last=True))
    probe.send(ReplyReleased(reply_id="r"))
    assert (await probe.expect(PlaybackProgress)).output_latency_s >= 0.02 + EXTRA_S[1]
    assert {beat.state for beat in probe.all(Heartbeat)} <= {"starting", "ready"}


def test_the_slips_of_drifting_clocks_do_not_raise_the_buffer():
    drifting = Buffering()
    for now in range(0, 36_000, 40):  # a 20 ms buffer, and clocks 500 parts in a million apart
        drifting.record_dropout(now)
    assert drifting.extra_s == 0


async def test_with_the_largest_buffer_only_a_long_lag_reopens_the_card(
    portaudio, settings, watchful, monkeypatch
):
    monkeypatch.setattr(buffering, "EXTRA_S", (0.07,))
    portaudio.flags = Flags(output_underflow=True)
    async with Running(settings) as running:
        running.stall_s = 0.5
        await until(lambda: len(portaudio.opened) > 1)
    assert not Buffering().should_reopen(lag_s=0.1)


async def test_harmless_flags_and_an_unchanged_default_leave_the_stream_alone(
    portaudio, core_audio, settings, watchful
):
    portaudio.flags = Flags(input_underflow=True, input_overflow=True, output_overflow=True)
    async with Running(settings) as running:
        await running.for_frames(200)
    assert portaudio.opened == [(0, 0)]


@pytest.mark.parametrize(("microphone", "opened"), [(None, (1, 1)), ("usb", (0, 1))])
async def test_on_macos_a_new_default_is_followed_unless_a_device_is_named(
    portaudio, core_audio, watchful, microphone, opened
):
    async with Running(Settings(microphone=microphone)) as running:
        await running.for_frames(1)
        portaudio.plugged, portaudio.default = ["USB Headset", "AirPods"], 1
        await until(lambda: running.card.loudspeaker == "AirPods")
        await running.for_frames(1)
    assert portaudio.opened == [(0, 0), opened]


async def test_on_macos_a_new_default_may_have_another_rate(portaudio, core_audio, start, settings):
    probe = await start(Audio, settings)
    portaudio.plugged, portaudio.default, portaudio.rate = ["USB Headset", "AirPods"], 1, 24_000
    await probe.expect(Heartbeat, lambda beat: beat.detail == sound_card.ANOTHER_RATE)
    await probe.expect(Heartbeat, lambda beat: beat.state == "ready")
    assert portaudio.opened == [(0, 0), (1, 1)]


async def test_under_pulseaudio_new_defaults_are_followed(pactl, settings):
    pactl("set-default-sink", "desk")
    pactl("set-default-source", "headset.monitor")
    async with Running(settings) as running:
        running.level = 0.5
        await running.for_frames(50)
        assert max(running.heard) == 0
        pactl("set-default-sink", "headset")
        await until(lambda: running.heard[-1] > 0.4)
        pactl("set-default-source", "desk.monitor")
        await until(lambda: max(running.heard[-50:]) == 0)


async def test_under_pulseaudio_a_starved_card_gets_a_larger_buffer(pactl, settings):
    async with Running(settings) as running:
        before, running.stall_s = running.card.format, 0.15
        await until(lambda: sound_card.BUFFER_RAISED in running.notices)
    assert running.card.format.output_latency_s > before.output_latency_s


async def test_a_dead_microphone_is_warned_of_at_the_start(portaudio, start, settings):
    probe = await start(Audio, settings)
    assert "pure silence" in (await probe.expect(Notice)).text


async def test_a_card_that_vanishes_is_not_blamed_on_another_program(portaudio, start, settings):
    def gone(**_):
        raise portaudio.PortAudioError("Illegal combination of I/O devices")

    probe = await start(Audio, settings)
    portaudio.Stream, portaudio.flags = gone, Flags(output_underflow=True)
    lost = await probe.expect(Heartbeat, lambda beat: beat.state == "unavailable")
    assert lost.detail == sound_card.STOPPED
