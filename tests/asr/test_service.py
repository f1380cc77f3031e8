import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jiwer
import numpy as np
import pytest
import soundfile

from schemas.hearing import (
    SPEECH_RATE,
    EndingJudged,
    FinalTranscript,
    PartialTranscript,
    SpeechDismissed,
    UserAudio,
    UserPaused,
)
from schemas.translation import TranslateModeChanged, TranslationChunk, TranslationFailed
from services.asr.service import Asr
from services.broker.turn_taking.words import is_noise
from services.runtime.processes import LOCAL_TRANSLATOR
from services.speech.pcm import to_pcm
from services.speech.whisper import Whisper
from services.text.words import normalise
from tests.benchmarks.hearing import turns
from tests.clips import VOICES, speech_span
from tests.tiers import BOTH_TIERS

LOOK_BACK = np.zeros(SPEECH_RATE // 3, np.float32)
SENTENCES = (
    "The library on the corner opens late on Thursdays, so we usually walk there after dinner "
    "and come home with more books than we can carry.",
    "When the storm had passed, the farmers went out to look at the fields, and found that "
    "the river had taken most of the lower fence.",
    "My sister repairs old clocks in a small room above the bakery, where everything smells "
    "of fresh bread until the middle of the afternoon.",
    "If the morning train is late again, we will miss the meeting, and somebody will have to "
    "explain the whole plan over the telephone.",
)


@pytest.fixture(scope="module")
def whisper(store):
    return Whisper(store.get("whisper-base.en"), cache=store)


@pytest.fixture
def recording(shared):
    def read(name):
        return soundfile.read(shared / "recordings" / f"{name}.wav", dtype="float32")[0]

    return read


@pytest.fixture(params=BOTH_TIERS)
def utterance(request, speak):
    """`utterance(text, name, end_s)` gives speech that ends with its last word.

    It is the text as Piper says it, or the named recording of the same words up to `end_s`.
    """

    def synthesised(text, name, end_s):
        samples = speak(text, VOICES[1])
        return np.concatenate([LOOK_BACK, samples[: speech_span(samples)[1]]])

    def recorded(text, name, end_s):
        return request.getfixturevalue("recording")(name)[: round(end_s * SPEECH_RATE)]

    return synthesised if request.param == "generated" else recorded


def say(probe, segment, samples):
    probe.send(UserAudio(segment=segment, pcm=to_pcm(samples)))
    probe.send(UserPaused(segment=segment, silence_s=0.05))


@pytest.mark.parametrize("gain", [1, 0.03])
def test_single_words_are_heard_however_quiet(whisper, clips, gain):
    words = [clip for clip in clips if clip.kind == "word"]
    words = words[:: 1 + len(words) // 16]
    speech = [np.concatenate([LOOK_BACK, clip.samples * np.float32(gain)]) for clip in words]
    heard = [normalise(whisper.transcribe(samples)) for samples in speech]
    assert all(heard)
    assert sum(it.words not in text for it, text in zip(words, heard, strict=True)) <= 1, heard


@pytest.mark.parametrize("offset", [0, 53, 160, 271])
def test_the_last_word_is_whole_when_the_audio_ends_with_it(whisper, utterance, offset):
    speech = utterance("Set a timer for 30 seconds.", "speech/ha_set_a_timer_for_30_seconds", 2.13)
    assert normalise(whisper.transcribe(speech[offset:])).endswith("seconds")


@pytest.mark.parametrize("name", ["person_sneeze_1-26143-A", "person_sneeze_1-29680-A"])
def test_a_sneeze_has_no_words(whisper, recording, name):
    sneeze = recording(f"noise/{name}")[:SPEECH_RATE]
    heard = whisper.transcribe(np.concatenate([LOOK_BACK, sneeze]))
    assert not heard or is_noise(heard)


def test_a_minute_of_noise_and_then_thank_you_is_one_turn(whisper, store, speak, noises):
    noise = np.resize(noises["room_background"], 60 * SPEECH_RATE)
    noise += np.resize(noises["typing"], len(noise))
    sound = np.concatenate([noise, LOOK_BACK, speak("Thank you.")])
    assert turns(sound, store, whisper) == ["thank you"]


async def test_a_turn_gets_partials_a_final_and_a_verdict_on_its_ending(
    start, settings, utterance, speak
):
    probe = await start(Asr, settings)
    speech = utterance("Make me a drip coffee.", "speech/order_05ae073e", 1.85)
    probe.send(UserAudio(segment=1, pcm=to_pcm(speech[:-8000])))
    assert "make me" in normalise((await probe.expect(PartialTranscript)).text)
    say(probe, 1, speech[-8000:])
    assert normalise((await probe.expect(FinalTranscript)).text) == "make me a drip coffee"
    assert (await probe.expect(EndingJudged)).probability > 0.5

    probe.send(SpeechDismissed(segment=1, reason="echo"))
    say(probe, 2, np.concatenate([LOOK_BACK, speak("What time is it?")]))
    assert normalise((await probe.expect(FinalTranscript)).text) == "what time is it"


async def test_a_turn_of_two_minutes_stays_whole(start, settings, speak):
    probe = await start(Asr, settings)
    sentences = [
        (np.concatenate([LOOK_BACK, speak(text, voice)]), normalise(text))
        for voice in 2 * VOICES
        for text in SENTENCES
    ]
    sentences += sentences[:1]
    assert sum(len(samples) for samples, _ in sentences) > 120 * SPEECH_RATE
    for segment, (samples, _) in enumerate(sentences):
        say(probe, segment, samples)
    final = await probe.expect(FinalTranscript, lambda final: final.segment == len(sentences) - 1)
    assert jiwer.wer(" ".join(said for _, said in sentences), normalise(final.text)) < 0.2


async def test_english_is_recognised_as_english_while_translating(start, settings, speak, store):
    store.get("whisper-tiny")
    probe = await start(Asr, settings.model_copy(update={"translation_model": "whisper-tiny"}))
    probe.send(TranslateModeChanged(on=True))
    say(probe, 1, np.concatenate([LOOK_BACK, speak("What time is it?")]))
    chunk = await probe.expect(TranslationChunk)
    assert (chunk.language, normalise(chunk.text)) == ("en", "what time is it")


async def test_it_translates_in_order_and_tells_english_apart(start, settings, recording, store):
    store.get(LOCAL_TRANSLATOR)
    probe = await start(Asr, settings)
    probe.send(TranslateModeChanged(on=True))
    chunks = []
    for segment, name in enumerate(["foreign/de_fleurs_0", "speech/ha_what_time_is_it"]):
        say(probe, segment, recording(name)[: 10 * SPEECH_RATE])
        chunks.append(await probe.expect(TranslationChunk))
    assert [chunk.language for chunk in chunks] == ["de", "en"]
    assert "the" in normalise(chunks[0].text).split()
    assert normalise(chunks[1].text) == "what time is it"


class AudioRoutes(BaseHTTPRequestHandler):
    """A translation's language is always English, whatever was spoken."""

    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"]))
        good = b'filename="speech.wav"' in form and self.headers["Authorization"] == "Bearer key"
        self.send_response(200 if good else 401)
        self.end_headers()
        english = {"language": "english", "text": "Good day."}
        spoken = {"language": "german", "text": "Guten Tag."}
        self.wfile.write(json.dumps(english if "translations" in self.path else spoken).encode())


@pytest.fixture
def remote(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), AudioRoutes) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {"translation_url": f"http://127.0.0.1:{server.server_port}/v1"}
        server.shutdown()


async def test_a_remote_server_can_translate(start, settings, remote):
    probe = await start(Asr, type(settings)(**remote, translation_api_key="key"))
    probe.send(TranslateModeChanged(on=True))
    say(probe, 1, LOOK_BACK)
    chunk = await probe.expect(TranslationChunk)
    assert (chunk.language, chunk.text) == ("german", "Good day.")


@pytest.mark.parametrize(
    ("model", "fix"), [("whisper-large-v3-turbo", "cannot translate"), ("whisper-1", "api_key")]
)
async def test_a_server_that_cannot_translate_ends_the_mode(start, settings, remote, model, fix):
    probe = await start(Asr, type(settings)(**remote, translation_model=model))
    probe.send(TranslateModeChanged(on=True))
    for segment in range(3):
        say(probe, segment, LOOK_BACK)
        ending = await probe.expect(TranslationChunk | TranslationFailed)
        if isinstance(ending, TranslationFailed):
            break
    assert fix in ending.error
