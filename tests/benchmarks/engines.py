"""Accuracy, delay and memory of engines as their services load them, each in a new process.

python -m tests.benchmarks.engines recognisers RECORDINGS LANGUAGES MODEL[:30]...
python -m tests.benchmarks.engines voices VOICE...

LANGUAGES is a list such as "de,es". With ":30", Whisper encodes its whole window of 30 s.
"""

import asyncio
import json
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import jiwer
import numpy as np
import psutil
import soxr

from models.store import Store
from schemas.hearing import SPEECH_RATE
from schemas.replies import PlaybackProgress, ReplyFinished, ReplyOpened, ReplyText, SpeechAudio
from services.runtime.processes import limit_thread_pools
from services.runtime.settings import Settings
from services.speech.pcm import from_pcm
from services.text.words import normalise

SHORT_KINDS = ("command", "word", "conversation")
WORD_GAP_S = 0.02
AUDIBLE = 10 ** (-45 / 20)
REPLIES = (
    "That sounds like a good choice for this time of day.",
    "I think the shop on the corner is still open.",
    "Sure, your timer is running now.",
    "The nearest planet to the sun is Mercury.",
    "You could try boiling the rice a little longer.",
    "It will probably rain, so take a coat with you.",
    "Penguins cannot fly, but they swim very well.",
    "Would you like me to read the next paragraph?",
    "A short walk often helps with a stiff back.",
    "No, whales are mammals and have to breathe air.",
)


def apart(measure, *arguments):
    """Each `measure` imports its own engine, so that the memory is that engine's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run, measure, *arguments).result()


def _run(measure, *arguments):
    return asyncio.run(measure(*arguments))


def resident_mb():
    return psutil.Process().memory_info().rss / 1e6


def summary(said, heard, times_s, megabytes):
    said, heard = [normalise(text) for text in said], [normalise(text) for text in heard]
    p50, p90 = 1000 * np.percentile(times_s, [50, 90])
    return (
        f"word errors {jiwer.wer(said, heard):.1%} of {len(' '.join(said).split())}, "
        f"p50 {p50:.0f} ms, p90 {p90:.0f} ms, {megabytes:.0f} MB"
    )


async def recognise(name, clips):
    from services.asr.engines import load_recogniser
    from services.asr.open_turn import Purpose
    from services.speech import whisper

    if name.endswith(":30"):
        whisper.MARGIN_S = whisper.FULL_WINDOW_S
    heard, times_s = [], []
    for language, utterances in clips.items():
        recogniser = None  # or two would be in memory
        settings = Settings(asr_model=name.removesuffix(":30"), language=language)
        recogniser = load_recogniser(settings, lambda _: None)
        for pieces in utterances:
            began = time.perf_counter()
            heard.append(" ".join([await recogniser.recognise(it, Purpose.FINAL) for it in pieces]))
            times_s.append(time.perf_counter() - began)
    return heard, times_s, resident_mb()


def compare_recognisers(recordings, languages, *names):
    from tests.benchmarks.hearing import read, utterances

    store, said, clips = Store(Settings().models), [], {}
    for language in languages.split(","):
        folder = Path(recordings) / ("speech" if language == "en" else "foreign")
        rows = map(json.loads, (folder / "manifest.jsonl").read_text().splitlines())
        if language == "en":
            rows = [row for row in rows if row["kind"] in SHORT_KINDS]
        else:
            rows = [row for row in rows if row["language"] == language]
        said += [row["transcript"] for row in rows]
        clips[language] = [utterances(read(folder / row["file"]), store) for row in rows]
    for name in names:
        print(f"{name}, {len(said)} clips: {summary(said, *apart(recognise, name, clips))}")


async def write(probe, reply_id, text):
    for word in text.split():
        probe.send(ReplyText(reply_id=reply_id, text=f"{word} "))
        await asyncio.sleep(WORD_GAP_S)
    probe.send(ReplyFinished(reply_id=reply_id))


async def play(probe, reply_id, text):
    """The speech, the wait for its first sound, and how long the loudspeaker then ran dry."""
    pieces, first_s, dry_s, made_s, empty_at = [], None, 0.0, 0.0, None

    async def report():
        while True:
            if empty_at:
                played_s = made_s - max(0, empty_at - time.perf_counter())
                probe.send(PlaybackProgress(reply_id=reply_id, played_s=max(0, played_s)))
            await asyncio.sleep(0.1)

    probe.send(ReplyOpened(reply_id=reply_id))
    began = time.perf_counter()
    tasks = [asyncio.create_task(it) for it in (write(probe, reply_id, text), report())]
    while not (piece := await probe.expect(SpeechAudio)).last:
        now, samples = time.perf_counter(), from_pcm(piece.pcm)
        starts_at = max(now, empty_at or now)
        dry_s += starts_at - (empty_at or now)
        if first_s is None and len(audible := np.flatnonzero(np.abs(samples) > AUDIBLE)):
            first_s = starts_at + audible[0] / piece.sample_rate - began
        made_s += len(samples) / piece.sample_rate
        empty_at = starts_at + len(samples) / piece.sample_rate
        pieces.append(samples)
    for task in tasks:
        task.cancel()
    return soxr.resample(np.concatenate(pieces), piece.sample_rate, SPEECH_RATE), first_s, dry_s


async def speak(name):
    from services.tts.service import Tts
    from tests.harness import alone

    async with alone(Tts, Settings(voice=name)) as probe:
        began = time.process_time()
        played = [await play(probe, str(number), text) for number, text in enumerate(REPLIES)]
        return played, time.process_time() - began, resident_mb()


def compare_voices(*names):
    from services.speech.whisper import Whisper

    judge = Whisper(Store(Settings().models).get("whisper-base.en"))
    for name in names:
        played, cpu_s, megabytes = apart(speak, name)
        speeches, firsts_s, dry_s = zip(*played, strict=True)
        heard = [judge.transcribe(np.pad(speech, (SPEECH_RATE // 3, 0))) for speech in speeches]
        speech_s = sum(map(len, speeches)) / SPEECH_RATE
        print(
            f"{name}: {summary(REPLIES, heard, firsts_s, megabytes)}, "
            f"{cpu_s / speech_s:.2f} s of CPU a second, {1000 * sum(dry_s):.0f} ms of gaps in all"
        )


if __name__ == "__main__":
    limit_thread_pools()
    {"recognisers": compare_recognisers, "voices": compare_voices}[sys.argv[1]](*sys.argv[2:])
