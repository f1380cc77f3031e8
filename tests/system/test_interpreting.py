"""Live interpreting, by voice, on the real processes and Whisper small."""

import re

import numpy as np
import pytest
import soundfile

# Each clip, and a word that its translation should have. Whisper may miss one.
HINDI = {
    "hi_3847_028.wav": "british",
    "hi_4062_003.wav": "stone",
    "hi_2314_086.wav": "photo|picture",
    "hi_1493_098.wav": "police",
}


async def test_hindi_comes_out_in_english_until_an_english_turn_is_answered(
    terminal, shared, monkeypatch
):
    monkeypatch.delenv("DESKMATE_ASR_MODEL")
    monkeypatch.delenv("DESKMATE_TRANSLATION_MODEL")
    monkeypatch.setenv("DESKMATE_REPLY_TOKENS", "16")
    clips = [soundfile.read(shared / "recordings/foreign" / name) for name in HINDI]
    speech = [np.pad(clip, (0, rate // 2)) for clip, rate in clips]
    soundfile.write("hindi.wav", np.concatenate(speech), clips[0][1])

    demo = ("deskmate", "demo", "--translate", "hindi.wav", "--language", "Hindi")
    shown = await terminal.run(*demo, "--wav", "talk.wav")
    interpreted, afterwards = shown.split("Speak English when you're done.")[1].split("you> ", 1)
    places = [it.start() for word in HINDI.values() if (it := re.search(word, interpreted, re.I))]
    assert len(places) >= len(HINDI) - 1 and places == sorted(places), shown
    assert re.match(r".*France.*\ndeskmate> \S", afterwards), shown

    sound, rate = soundfile.read("talk.wav")
    tenths = abs(sound[: len(sound) // rate * rate]).reshape(-1, rate // 10, 2).max(axis=1)
    assert (tenths > 0.02).all(axis=1).any(), "no English was spoken while the Hindi went on"


@pytest.mark.parametrize(
    ("flags", "fix"),
    [
        (["--translate", "gone.wav"], "There is no file gone.wav"),
        (["--language", "Hindi"], "Add --translate"),
    ],
)
async def test_the_demo_asks_for_a_recording(terminal, flags, fix):
    assert fix in await terminal.run("deskmate", "demo", *flags, status=1)
