"""How good and how quick interpreting is, on a folder of recordings with a manifest.

python -m tests.benchmarks.interpreting quality|lag FOLDER
"""

import asyncio
import json
import sys
from pathlib import Path

import numpy as np
import soundfile
from sacrebleu import corpus_chrf

from models.store import Store
from schemas.hearing import SPEECH_RATE, UserAudio, UserPaused
from schemas.replies import PlaybackProgress, ReplyText
from schemas.translation import TranslateModeChanged, TranslationChunk
from services.asr.phrases import Phrases
from services.asr.translators import LocalTranslator
from services.audio.devices.base import Format
from services.audio.duplex import Duplex
from services.cli.harness.scripted_session import Cue, run_session, scripted_session
from services.runtime.processes import LOCAL_TRANSLATOR
from services.runtime.settings import Settings
from services.speech import whisper
from services.speech.pcm import from_pcm

FRAME = SPEECH_RATE // 100
SPEECH_S = 180


def phrases_of(samples, store):
    """Cut as they are live: by the real voice detector, then at the pauses."""
    events, phrases = [], Phrases()
    duplex = Duplex(Format(SPEECH_RATE), store.get("silero-vad"), 0, events.append)
    frames = np.pad(samples, (SPEECH_RATE, 2 * SPEECH_RATE - len(samples) % FRAME))
    for count, frame in enumerate(frames.reshape(-1, FRAME)):
        now = count / 100
        duplex.step(frame)
        while events:
            match events.pop(0):
                case UserAudio() as piece:
                    phrases.add(piece.segment, from_pcm(piece.pcm), now)
                case UserPaused() as pause:
                    phrases.pause(now - pause.silence_s)
        phrases.tick(now)
        yield from iter(phrases.take, None)


def quality(folder, rows):
    store = Store(Settings().models)
    clips = [(soundfile.read(folder / row["file"], dtype="float32")[0], row) for row in rows]
    store.get(LOCAL_TRANSLATOR)
    live, english = [], 0
    translators = {}
    for samples, row in clips:
        if row["language"] not in translators:
            translators = {row["language"]: LocalTranslator(Settings(), row["language"])}
        translate = translators[row["language"]].translate
        said = [asyncio.run(translate(phrase.speech)) for phrase in phrases_of(samples, store)]
        english += sum(phrase.language == "en" and bool(phrase.text) for phrase in said)
        live.append(" ".join(phrase.text for phrase in said))
    references = [[row["translation"] for row in rows]]
    print(f"by phrase: chrF {corpus_chrf(live, references).score:.1f}, {english} taken for English")

    whisper.MARGIN_S = whisper.FULL_WINDOW_S
    model = whisper.Whisper(store.get(LOCAL_TRANSLATOR), threads=2, cache=store)
    whole = [model.decode(model.encode(x), row["language"], "translate").text for x, row in clips]
    print(f"whole clips, 30 s window: chrF {corpus_chrf(whole, references).score:.1f}")


def lag(folder, rows):
    cues, spoken_s = [Cue("Please translate everything I say into English.", "last_step")], 0
    for row in rows:
        if spoken_s < SPEECH_S:
            cues.append(Cue(folder / row["file"], "last_step" if spoken_s else "reply_ended", 0.7))
            spoken_s += soundfile.info(folder / row["file"]).duration
    Store(Settings().models).get(LOCAL_TRANSLATOR)
    seen = []
    kinds = (TranslationChunk, TranslateModeChanged, ReplyText, PlaybackProgress)
    with scripted_session(Settings(cam=False, port=0, llm_model="smollm2-135m"), cues) as session:
        asyncio.run(run_session(session, kinds, seen.append))

    def first(kind, since, where):
        later = (it for it in seen if it.time >= since and isinstance(it.event, kind))
        return next((it for it in later if where(it.event)), None)

    lags = []
    for chunk in (it for it in seen if isinstance(it.event, TranslationChunk) and it.event.text):
        text = first(
            ReplyText, chunk.time, lambda event, chunk=chunk: chunk.event.text in event.text
        )
        sound = text and first(
            PlaybackProgress,
            text.time,
            lambda event, text=text: event.reply_id == text.event.reply_id,
        )
        if sound:
            lags.append(chunk.event.lag_s + sound.time - chunk.time)
    modes = [it.event.on for it in seen if isinstance(it.event, TranslateModeChanged)]
    thirds = ", ".join(f"{np.median(third):.2f}" for third in np.array_split(lags, 3))
    print(f"{spoken_s:.0f} s of speech, {len(lags)} phrases, still interpreting: {modes[-1]}")
    print(f"p50 {np.median(lags):.2f} s, p90 {np.percentile(lags, 90):.2f} s; by thirds {thirds}")


if __name__ == "__main__":
    folder = Path(sys.argv[2]).resolve()
    rows = [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]
    {"quality": quality, "lag": lag}[sys.argv[1]](folder, rows)
