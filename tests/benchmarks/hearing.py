"""What is taken for a turn by the real voice detector and recogniser, run offline.

python -m tests.benchmarks.hearing RECORDINGS
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

from models.store import Store
from schemas.hearing import SPEECH_RATE, UserAudio
from services.audio.devices.base import Format
from services.audio.duplex import Duplex
from services.broker.turn_taking import words
from services.runtime.settings import Settings
from services.speech import whisper
from services.speech.pcm import from_pcm
from services.text.words import normalise

FRAME = SPEECH_RATE // 100
HISS = 10 ** (-66 / 20)
TURN_GAP_FRAMES = 70


def utterances(samples, store, lead=SPEECH_RATE):
    """What `audio` sends of this sound, with segments that are close together joined."""
    events, found, last = [], [], -TURN_GAP_FRAMES - 1
    duplex = Duplex(Format(SPEECH_RATE), store.get("silero-vad"), 0, events.append)
    padded = np.pad(samples, (lead, SPEECH_RATE - (lead + len(samples)) % FRAME))
    padded += np.random.default_rng(0).normal(0, HISS, len(padded))
    for count, frame in enumerate(padded.astype(np.float32).reshape(-1, FRAME)):
        duplex.step(frame)
        for piece in (event for event in events if isinstance(event, UserAudio)):
            if count - last > TURN_GAP_FRAMES:
                found.append([])
            found[-1].append(from_pcm(piece.pcm))
            last = count
        events.clear()
    return [np.concatenate(pieces) for pieces in found]


def turns(samples, store, model, lead=SPEECH_RATE):
    heard = map(model.transcribe, utterances(samples, store, lead))
    return [normalise(text) for text in heard if text and not words.is_noise(text)]


def read(file):
    return soundfile.read(file, dtype="float32")[0]


def check(folder, store):
    model = whisper.Whisper(store.get(Settings().asr_model), cache=store)
    noises = {file.stem: turns(read(file), store, model) for file in folder.glob("noise/*.wav")}
    print(f"turns from {len(noises)} noises:", {name: it for name, it in noises.items() if it})
    hello = read(folder / "speech/phone_turn00.wav")
    heard = [turns(hello, store, model, SPEECH_RATE + 37 * offset) for offset in range(50)]
    print(f'"Hello?" heard {heard.count(["hello"])} times of 50, as a turn {sum(map(bool, heard))}')


if __name__ == "__main__":
    check(Path(sys.argv[1]), Store(Settings().models))
