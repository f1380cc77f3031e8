"""Speech and noise for the tests of hearing: generated, or read from real recordings."""

import json
from dataclasses import dataclass

import numpy as np
import soundfile

from schemas.hearing import SPEECH_RATE

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
MARGIN = SPEECH_RATE // 10
PEAK = 0.35
LINES = {
    "request": (
        "Please open the kitchen window.",
        "Can you make me a large coffee with milk?",
        "Tell me how far away the moon is.",
    ),
    "word": ("Stop.", "Stop!", "Yes.", "No."),
    "backchannel": ("I see.",),
}


@dataclass
class Clip:
    """Speech with a tenth of a second before and after it."""

    samples: np.ndarray
    kind: str
    words: str | None
    name: str


def speech_span(samples):
    """The first and the last sample that is within 30 dB of the peak."""
    return np.flatnonzero(np.abs(samples) > 0.03 * np.abs(samples).max())[[0, -1]]


def _at_speech_level(samples):
    return (samples / np.abs(samples).max() * PEAK).astype(np.float32)


def _cut(samples, start, end):
    return _at_speech_level(np.pad(samples, MARGIN)[start : end + 2 * MARGIN])


def synthesised_clips(speak):
    for kind, lines in LINES.items():
        for line in lines:
            for voice in reversed(VOICES):  # the first clip is not in Deskmate's own voice
                samples = speak(line, voice)
                cut = _cut(samples, *speech_span(samples))
                yield Clip(cut, kind, line.lower().strip(".!?"), f"{voice}: {line}")


def recorded_clips(shared):
    folder = shared / "recordings/speech"
    for row in map(json.loads, (folder / "manifest.jsonl").read_text().splitlines()):
        samples, _ = soundfile.read(folder / row["file"], dtype="float32")
        cut = _cut(samples, *(round(time * SPEECH_RATE) for time in row["speech_s"]))
        yield Clip(cut, row["kind"], row.get("transcript"), row["file"])


def generated_noises():
    """Five seconds each of a fan with mains hum, and of key clicks."""
    random, length = np.random.default_rng(0), 5 * SPEECH_RATE
    fan = np.convolve(random.normal(size=length), np.hanning(40), "same")
    hum = np.sin(2 * np.pi * 100 * np.arange(length) / SPEECH_RATE)
    keys = np.zeros(length)
    keys[random.integers(length, size=30)] = random.uniform(0.3, 1, 30)
    click = random.normal(size=400) * np.exp(-np.arange(400) / 60)
    return {
        "room_background": _at_speech_level(fan + hum),
        "typing": _at_speech_level(np.convolve(keys, click, "same")),
    }


def recorded_noises(shared):
    """Up to five seconds of each noise, by name."""
    files = sorted(shared.glob("recordings/noise/*.wav"))
    return {it.stem: _at_speech_level(soundfile.read(it, 5 * SPEECH_RATE)[0]) for it in files}
