"""One contract for every recogniser, and then what is particular to each."""

import asyncio
import json
from dataclasses import dataclass

import jiwer
import numpy as np
import pytest
import sherpa_onnx
import soundfile

from models.store import Store
from schemas.hearing import (
    SPEECH_RATE,
    EndingJudged,
    FinalTranscript,
    PartialTranscript,
    SpeechDismissed,
    UserAudio,
    UserPaused,
)
from schemas.replies import AnnouncementRequested
from schemas.system import Notice
from schemas.usage import UsageReported
from services.asr import engines, service
from services.asr.engines import load_recogniser
from services.asr.open_turn import Purpose
from services.asr.recogniser import Recogniser, RecognitionError
from services.asr.service import Asr
from services.broker.turn_taking.words import reads_finished
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import Samples, to_pcm
from services.speech.whisper import Whisper
from services.text.words import normalise
from tests.asr import toy_transducer
from tests.asr.toy_transducer import tones
from tests.asr.transcription_server import refusal, serving
from tests.conftest import MODELS

SAID = "I want twenty one degrees"
SECOND = np.full(SPEECH_RATE, 0.01, np.float32)


def load(**values):
    return load_recogniser(Settings(_env_file=None, models=MODELS, **values), lambda _: None)


def say(probe, segment, samples):
    probe.send(UserAudio(segment=segment, pcm=to_pcm(samples)))
    probe.send(UserPaused(segment=segment, silence_s=0.05))


@dataclass
class Engine:
    settings: dict
    recogniser: Recogniser
    said: str
    speech: Samples  # ends with its last word

    async def hear(self, speech, purpose=Purpose.FINAL):
        return await self.recogniser.recognise(speech, purpose)


@pytest.fixture(scope="module", params=["whisper", "remote", "short chunks", "Kroko's chunks"])
def engine(request, store, speak, tmp_path_factory):
    if "chunks" in request.param:
        chunk = 128 if "Kroko" in request.param else 32
        settings = {"asr_model": str(toy_transducer.write(tmp_path_factory.mktemp("toy"), chunk))}
        yield Engine(settings, load(**settings), normalise(SAID), tones(SAID))
        return
    said = "please open the kitchen window"
    speech = np.pad(speak(f"{said}."), (SPEECH_RATE // 3, 0))
    speech = speech[: np.flatnonzero(np.abs(speech) > 0.01)[-1]]
    if request.param == "whisper":
        yield Engine({}, load(), said, speech)
    else:
        with serving(Whisper(store.get("whisper-base.en"), cache=store).transcribe) as server:
            yield Engine(server.settings, load(**server.settings), said, speech)


async def test_a_final_reads_as_a_written_sentence(engine):
    text = await engine.hear(engine.speech)
    assert normalise(text) == engine.said
    assert text == text.strip() and not text.isupper()
    assert reads_finished(text)


async def test_silence_has_no_words(engine):
    assert await engine.hear(np.zeros(SPEECH_RATE, np.float32)) == ""


async def test_the_last_word_is_there_wherever_in_a_chunk_the_audio_ends(engine):
    step = 1600 if "asr_model" in engine.settings else 7000  # Whisper has no chunks, and is slow
    for lead in range(0, round(1.3 * SPEECH_RATE), step):
        assert normalise(await engine.hear(np.pad(engine.speech, (lead, 0)))) == engine.said


async def test_a_final_is_the_same_whatever_was_asked_before_or_beside_it(engine):
    half = engine.speech[: len(engine.speech) // 2 + 777]
    await engine.hear(half[::-1].copy(), Purpose.PARTIAL)
    await engine.hear(half, Purpose.PARTIAL)
    await engine.hear(half)
    _, text = await asyncio.gather(engine.hear(half, Purpose.PARTIAL), engine.hear(engine.speech))
    assert normalise(text) == engine.said


async def test_the_service_hears_turn_after_turn_and_counts_the_usage(engine, start):
    probe = await start(Asr, Settings(**engine.settings))
    for segment in (1, 2):
        say(probe, segment, engine.speech)
        assert normalise((await probe.expect(FinalTranscript)).text) == engine.said
        await probe.expect(EndingJudged)
        probe.send(SpeechDismissed(segment=segment, reason="echo"))
    while len(probe.all(UsageReported)) < 2:
        await probe.expect(UsageReported)
    counted_s = sum(report.usage.audio_s for report in probe.all(UsageReported))
    assert counted_s == pytest.approx(2 * len(engine.speech) / SPEECH_RATE)


async def test_a_language_alone_is_enough_for_whisper(store, shared):
    folder = shared / "recordings/foreign"
    rows = map(json.loads, (folder / "manifest.jsonl").read_text().splitlines())
    row = next(row for row in rows if row["file"] == "de_fleurs_4.wav")
    speech = soundfile.read(folder / row["file"], dtype="float32")[0]
    heard = await load(language="de").recognise(speech, Purpose.FINAL)
    assert jiwer.wer(row["transcript"], normalise(heard)) < 0.2


def test_a_language_that_whisper_lacks_is_refused(store):
    with pytest.raises(Unavailable, match=r"does not know the language 'xx'.*Check language"):
        load(language="xx", asr_model="whisper-tiny")


@pytest.mark.usefixtures("slow")  # a transducer is first loaded in a trial process
async def test_a_transducer_decodes_each_chunk_once_however_many_partials(tmp_path, monkeypatch):
    transducer, chunks = load(asr_model=str(toy_transducer.write(tmp_path))), []
    decode = sherpa_onnx.OnlineRecognizer.decode_stream
    monkeypatch.setattr(
        sherpa_onnx.OnlineRecognizer, "decode_stream", lambda *it: chunks.append(decode(*it))
    )
    speech = tones(f"{SAID} {SAID}")
    at_once = await transducer.recognise(speech, Purpose.FINAL)
    chunks_at_once = len(chunks)
    partials = [
        await transducer.recognise(speech[:end], Purpose.PARTIAL)
        for end in range(0, len(speech), 1600)
    ]
    assert await transducer.recognise(speech, Purpose.FINAL) == at_once
    assert len(chunks) == 2 * chunks_at_once
    assert at_once == f"{SAID} {SAID}."
    assert len(set(partials)) > 4
    assert all(at_once.startswith(text) and not reads_finished(text) for text in partials)


@pytest.mark.usefixtures("slow")  # a transducer is first loaded in a trial process
async def test_a_transducer_that_writes_stops_is_believed(tmp_path):
    transducer = load(asr_model=str(toy_transducer.write(tmp_path, written=True)))
    assert await transducer.recognise(tones("want one"), Purpose.FINAL) == "want one"
    assert await transducer.recognise(tones("I want one ."), Purpose.FINAL) == "I want one."


@pytest.mark.usefixtures("slow")  # a transducer is first loaded in a trial process
async def test_tokens_saved_on_windows_give_the_same_words(tmp_path):
    tokens = toy_transducer.write(tmp_path) / "tokens.txt"
    tokens.write_text(tokens.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert await load(asr_model=str(tmp_path)).recognise(tones(SAID), Purpose.FINAL) == f"{SAID}."


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: toy_transducer.write(folder, without="T"), "'T' does not exist"),
        (lambda folder: (folder / "encoder-epoch-1.onnx").write_text("cut"), "sherpa-onnx stopped"),
        (lambda folder: (folder / "joiner-epoch-1.onnx").unlink(), "no joiner.onnx"),
        (lambda folder: (folder / "tokens.txt").write_text("<blk> 0\nA 1\n"), "tokens.txt"),
        (lambda folder: (folder / "tokens.txt").unlink(), "neither"),
    ],
    ids=["metadata", "encoder", "joiner", "another model's tokens", "no tokens"],
)
@pytest.mark.usefixtures("slow")  # a transducer is first loaded in a trial process
def test_a_broken_transducer_names_the_fix_and_does_not_end_the_process(tmp_path, damage, cause):
    damage(toy_transducer.write(tmp_path))
    with pytest.raises(Unavailable, match=f"{cause}.*asr_model"):
        load(asr_model=str(tmp_path))


@pytest.fixture
def server():
    with serving(lambda _, language: f"Words in {language}.") as server:
        yield server


async def test_a_server_is_paid_neither_for_partials_nor_for_a_gap_between_words(
    start, server, monkeypatch
):
    monkeypatch.setattr(service, "METERED_WAIT_S", 1.5)  # however loaded the machine
    probe = await start(Asr, Settings(**server.settings, language="de"))
    probe.send(UserAudio(segment=1, pcm=to_pcm(np.tile(SECOND, 4))))
    await probe.expect(PartialTranscript)  # or the broker would give up on a long speech
    probe.send(UserPaused(segment=1, silence_s=0.05))
    await asyncio.sleep(0.05)
    say(probe, 2, SECOND)
    final = await probe.expect(FinalTranscript)
    assert (final.segment, final.text, server.billed_s) == (2, "Words in de.", [5])


@pytest.mark.parametrize("fault", ["hang up", refusal(503, "Busy"), refusal(429, "Slow down")])
async def test_a_passing_failure_loses_no_words(server, fault):
    server.faults.append(fault)
    assert await load(**server.settings).recognise(SECOND, Purpose.FINAL) == "Words in en."


@pytest.mark.parametrize(
    ("values", "faults", "message"),
    [
        ({"asr_api_key": "sk-wrong"}, [], r"401.*Bearer \*\*\*.*Check asr_api_key"),
        ({"asr_model": "whisper-0"}, [], "404.*does not exist.*Check asr_model"),
        ({}, [refusal(429, "No quota")] * 2, "No quota.*account's quota"),
        ({}, ["hang up"] * 2, "cannot be reached.*asr_url"),
        ({}, [(200, "<html>Sign in</html>")], "no transcript.*asr_url"),
        ({}, [(200, '{"error": {"message": "Overloaded"}}')], "no transcript.*Overloaded"),
    ],
)
async def test_a_failure_names_its_cause_and_fix(server, values, faults, message):
    server.faults += faults
    with pytest.raises(RecognitionError, match=message):
        await load(**server.settings | values).recognise(SECOND, Purpose.FINAL)


async def test_a_server_that_hangs_is_reported_and_never_stalls_a_turn(start, server, monkeypatch):
    monkeypatch.setattr(engines, "REMOTE_TIMEOUT_S", 1.5)
    server.faults += ["hang", refusal(400, "Bad audio")]
    probe = await start(Asr, Settings(**server.settings))
    for segment, text in enumerate(["", "", "Words in en."]):
        say(probe, segment, SECOND)
        assert (await probe.expect(FinalTranscript)).text == text
        probe.send(SpeechDismissed(segment=segment, reason="noise"))
    assert "no answer in 1.5 s" in probe.all(Notice)[0].text
    assert (len(probe.all(Notice)), len(probe.all(AnnouncementRequested))) == (2, 1)


def test_the_cached_graphs_are_the_derived_ones_and_are_not_needed(store, tmp_path):
    (tmp_path / "unwritable").touch()
    folder, speech = store.get("whisper-tiny.en"), np.zeros(SPEECH_RATE, np.float32)
    caches = (Store(tmp_path / "cache"), Store(tmp_path / "unwritable"))
    cached, derived = (Whisper(folder, cache=it).encode(speech).positions for it in caches)
    assert list((tmp_path / "cache").rglob("encoder.onnx"))
    np.testing.assert_array_equal(cached.for_decoder, derived.for_decoder)


async def test_the_successor_of_whisper_is_told_the_language_in_its_own_way(server):
    recogniser = load(**server.settings, asr_model="gpt-transcribe", language="de")
    assert await recogniser.recognise(SECOND, Purpose.FINAL) == "Words in de."
