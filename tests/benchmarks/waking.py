"""How often the wake phrase wakes it, and other talk does, with the real ear and spotter offline.

python -m tests.benchmarks.waking RECORDINGS said|unsaid|alike PHRASE [SEED]
"""

import itertools
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr
from piper import PiperVoice, SynthesisConfig

from models.store import Store
from schemas.hearing import SPEECH_RATE
from services.audio.frames import FRAME
from services.audio.wake_word.spotter import WakeWordSpotter
from services.runtime.settings import Settings
from services.speech.whisper import Whisper
from services.text.words import normalise
from tests.audio.room import Room, listening, silence

VOICES = ("ljspeech", "kristin", "john", "bryce", "norman")
SPEEDS = (0.85, 1, 1.2)
NOISES = ("kitchen", "rain", "room_background", "typing", "train", "jazz_guitar")
NOISE_DB = -15
REQUESTS = (
    "what time is it?",
    "set a timer for ten minutes.",
    "tell me a story.",
    "how far away is the moon?",
    "is it going to rain today?",
    "stop.",
    "search for train tickets.",
)
# Alone, with a pause, in one breath, and in the middle of other talk.
FORMS = (("", ".", False), ("", ",", True), ("", "", True), ("I will ask about that, ", ",", True))
ALIKE = (
    *("My desk is made of oak.", "Hey, that's great.", "Hey classmate, come here."),
    *("They just made it.", "Hey, it's checkmate.", "The estimate was too high."),
    *("Okay, compute the total.", "My computer is slow.", "Hey, does it matter?"),
    *("Hello, is anybody there?", "He is my deskmate at school.", "Hey Dave, wait."),
)


@dataclass
class Line:
    samples: np.ndarray
    phrase_end: int  # in samples
    request: str
    name: str


def read(file):
    channels, rate = soundfile.read(file, dtype="float32", always_2d=True)
    return soxr.resample(channels[:, 0], rate, SPEECH_RATE)


def say(voice, head, tail, speed):
    """The samples, and where the head ends in them."""
    first, rest = ([*itertools.chain(*voice.phonemize(text))] for text in (head, tail))
    sounds = [*first, *" " * bool(rest and first[-1] != " "), *rest]
    samples, lengths = voice.phoneme_ids_to_audio(
        voice.phonemes_to_ids(sounds), SynthesisConfig(length_scale=1 / speed), True
    )
    spoken = len("".join(first).rstrip(" ,."))
    end = lengths[: 2 + 2 * spoken].sum() * SPEECH_RATE // voice.config.sample_rate
    samples = soxr.resample(samples, voice.config.sample_rate, SPEECH_RATE)
    return samples * np.float32(0.3 / np.abs(samples).max()), int(end)


def voices(store, seed):
    onnxruntime.set_seed(seed)
    for name in VOICES:
        yield name, PiperVoice.load(store.get(f"en_US-{name}-medium"), include_alignments=True)


def placed(samples, folder, random):
    """Close by, in noise, in a room, or both; with a second before it and after it."""
    noisy, ringing = random.integers(2, size=2)
    level, where = samples.std(), []
    samples = np.pad(samples, SPEECH_RATE)
    if ringing:
        file = random.choice(sorted(folder.glob("rir/*.wav")))
        response = read(file)
        response = response[max(0, np.abs(response).argmax() - 16) :][:SPEECH_RATE]
        wet = np.convolve(samples, response)[: len(samples)]
        samples = wet * samples.std() / wet.std()
        where.append(file.stem)
    if noisy:
        where.append(random.choice(NOISES))
        noise = np.resize(read(folder / f"noise/{where[-1]}.wav"), len(samples))
        samples = samples + noise * level / noise.std() * 10 ** (NOISE_DB / 20)
    return samples.astype(np.float32), " ".join(where) or "close"


def lines(phrase, folder, store, seed):
    random = np.random.default_rng(seed)
    for name, voice in voices(store, seed):
        for speed, (before, mark, asks) in itertools.product(SPEEDS, FORMS):
            request = random.choice(REQUESTS) if asks else ""
            samples, end = say(voice, before + phrase + mark, request, speed)
            samples, where = placed(samples, folder, random)
            label = f"{name} x{speed} {where}: {before}{phrase}{mark} {request}"
            yield Line(samples, SPEECH_RATE + end, request, label)


class Timed:
    def __init__(self, spotter):
        self.spotter, self.seconds = spotter, []

    def search(self, search):
        began = time.perf_counter()
        finding = self.spotter.search(search)
        self.seconds.append(time.perf_counter() - began)
        return finding


def overhear(samples, store, spotter):
    room = Room(store.get("silero-vad"), listening=listening("wake-word"), spotter=spotter)
    room.say(np.r_[samples, silence(0.6)])
    return room


def said(phrase, folder, store, spotter, seed):
    recogniser = Whisper(store.get(Settings().asr_model), cache=store)
    woken, right, unaided, total = [], 0, 0, 0
    for line in lines(phrase, folder, store, seed):
        total += 1
        room = overhear(line.samples, store, spotter)
        if room.woke_at is None:
            print("slept through", line.name)
            continue
        woken.append(10 * (room.woke_at - line.phrase_end / FRAME))
        turn = recogniser.transcribe(room.sent) if len(room.sent) else ""
        right += normalise(turn) == normalise(line.request)
        exact = recogniser.transcribe(line.samples[line.phrase_end :]) if line.request else ""
        unaided += normalise(exact) == normalise(line.request)
        if normalise(turn) not in (normalise(line.request), normalise(exact)):
            print(f"heard {turn!r} of", line.name)
    print(
        f"woke {len(woken)} of {total}, p50 {np.median(woken):.0f} ms after the phrase; the turn "
        f"was word for word in {right}, and in {unaided} when cut where the synthesiser says"
    )


def unsaid(clips, store, spotter):
    total, seconds, woken = 0, 0, []
    for name, samples in clips:
        total, seconds = total + 1, seconds + len(samples) / SPEECH_RATE
        if overhear(np.r_[silence(0.5), samples], store, spotter).woke_at is not None:
            woken.append(name)
    print(f"woke {len(woken)} times in {total} clips of {seconds:.0f} s in all:", woken)
    print(f"searching took {sum(spotter.seconds) / seconds:.0%} of that time")


def main(folder, task, phrase, seed="0"):
    folder, settings = Path(folder), Settings(wake_phrase=phrase)
    store, spotter = Store(settings.models), Timed(WakeWordSpotter(settings))
    if task == "said":
        said(phrase, folder, store, spotter, int(seed))
    elif task == "unsaid":
        files = sorted(folder.glob("speech/*.wav")) + sorted(folder.glob("noise/*.wav"))
        unsaid(((file.stem, read(file)) for file in files), store, spotter)
    else:
        spoken = ((name, voice, text) for name, voice in voices(store, int(seed)) for text in ALIKE)
        unsaid(((f"{n}: {t}", say(v, t, "", 1)[0]) for n, v, t in spoken), store, spotter)
    print(f"{len(spotter.seconds)} searches, p50 {1000 * np.median(spotter.seconds):.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
