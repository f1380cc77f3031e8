import socket
import sys

import cv2
import numpy as np
import pytest

from models.atomic_cache import build_once
from models.store import LAYOUT
from schemas.hearing import SPEECH_RATE
from services.audio.devices.microphone_check import microphone_problem
from services.cli.commands.doctor import report, setup
from services.cli.commands.doctor.report import doctor
from services.cli.commands.doctor.sound import check_sound
from services.cli.health import Survey
from services.cli.output import Failure
from services.cli.service_status import ServiceStatus
from services.runtime.settings import Settings
from services.storage.pairing import Admitted, Pairing, write_pairing
from tests.audio.portaudio import PortAudio

HISS = np.random.default_rng(1).standard_normal(5 * SPEECH_RATE) / 3000


@pytest.fixture
def portaudio(slow, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", PortAudio())
    return sys.modules["sounddevice"]


async def found(check, **settings):
    return {finding.subject: finding async for finding in check(Settings(**settings))}


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda sound: 0 * sound, "pure silence"),
        (lambda sound: 0 * sound - 1, "DC level of -100%"),
        (lambda sound: sound / 4 + 0.3, "DC level of +30%"),
        (lambda sound: np.clip(10 * sound, -1, 1), "clips"),
    ],
)
def test_a_broken_microphone_is_told_from_a_sound_one(speak, spoil, fault):
    speech = speak("Good morning, how are you?")
    assert microphone_problem(speech) is microphone_problem(HISS) is None
    assert fault in microphone_problem(spoil(speech))


@pytest.mark.parametrize(
    ("late_frames", "verdict", "text"),
    [(12, "ok", "120 ms late, at -10 dB"), (70, "fault", "700 ms late"), (None, "note", "None")],
)
async def test_the_echo_is_measured(portaudio, late_frames, verdict, text):
    portaudio.speech, portaudio.echo_frames = HISS, late_frames
    findings = await found(check_sound)
    assert findings["microphones"].text == "0 (USB Headset)"
    assert findings["microphone"].verdict == "ok"
    assert findings["echo"].verdict == verdict and text in findings["echo"].text


@pytest.mark.parametrize(("brightness", "text"), [(128, "64 by 48"), (2, "Open its cover")])
async def test_the_camera_must_show_something(brightness, text):
    cv2.imwrite("view.png", np.full((48, 64, 3), brightness, np.uint8))
    assert text in (await found(setup.check_camera, camera="view.png"))["camera"].text


async def test_the_chat_server_is_asked(chat_server):
    check = setup.check_chat
    assert (await found(check, llm_url=chat_server.url))["chat server"].verdict == "ok"
    chat_server.answer = lambda _: (401, {"error": "no"})
    assert "API key" in (await found(check, llm_url=chat_server.url))["chat server"].text


async def test_a_model_that_comes_later_is_no_fault(tmp_path):
    own = dict.fromkeys(("llm_model", "asr_model", "voice"), str(tmp_path))
    for name in ("minilm", "smart-turn", "silero-vad"):
        build_once(tmp_path / LAYOUT / name, lambda folder: (folder / "weights").touch())
    finding = (await found(setup.check_models, models=tmp_path, **own))["models"]
    assert finding.verdict == "note" and "whisper-small" in finding.text


async def test_every_fault_is_reported_with_its_fix(portaudio, tmp_path, capsys):
    portaudio.plugged = []
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        settings = Settings(
            port=taken.getsockname()[1],
            camera="absent.mp4",
            models=tmp_path / "none",
            llm_url=nowhere,
            searxng_url=nowhere,
        )
        with pytest.raises(Failure, match="6 faults"):
            await doctor(settings)
    faults = [line for line in capsys.readouterr().out.splitlines() if line.startswith("fault")]
    fixes = (
        "--device browser",
        "absent.mp4",
        "--port 0",
        "models fetch",
        "is running",
        "Start that",
    )
    assert all(fix in line for fix, line in zip(fixes, faults, strict=True))


async def test_the_devices_of_another_machine_are_not_looked_for_here(settings):
    keys = {"our_secret_key": "a" * 40, "their_public_key": "b" * 40}
    desk = Admitted(name="desk", services=("audio", "vision"), interface="*", port=1, **keys)
    write_pairing(settings.paths, Pairing(admitted=(desk,)))
    findings = await found(report._check_devices, port=0)
    assert [it.verdict for it in findings.values()] == ["note", "note", "ok"]


@pytest.mark.parametrize(("device", "verdict"), [("browser", "note"), ("sound-card", "fault")])
async def test_waiting_for_a_page_to_call_is_no_fault(monkeypatch, device, verdict):
    async def survey(_):
        return Survey({"audio": ServiceStatus(state="unavailable", detail="", pid=1)}, ())

    monkeypatch.setattr(report, "survey", survey)
    monkeypatch.setattr(report.Supervisor, "settings", lambda _: Settings(device=device))
    assert (await found(report._check_running_instance))["audio"].verdict == verdict
