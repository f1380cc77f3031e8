"""One contract for every voice, and then what is particular to each."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import pytest
import soxr
from onnx import helper, numpy_helper

from schemas.hearing import SPEECH_RATE
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.whisper import Whisper
from services.text.words import normalise
from services.tts.service import load_voice
from services.tts.voice import Phrase, Voice, Word
from tests.conftest import MODELS

TEXT = "please open the kitchen window before dinner"
WORDS = tuple(
    Word(text, number, "." * (text == "dinner")) for number, text in enumerate(TEXT.split())
)


def load(models=MODELS, **values):
    return load_voice(Settings(_env_file=None, models=models, **values))


def record(voice, *phrases):
    """The samples, and the place in them at which each word ends."""
    samples, ends = np.empty(0, np.float32), {}
    for sound in (sound for phrase in phrases for sound in voice.say(phrase)):
        assert sound.samples.dtype == np.float32
        assert len(sound.samples) <= 2 * voice.sample_rate  # a step that a cancellation waits for
        ends |= {word: len(samples) + at for at, word in sound.word_ends}
        samples = np.concatenate([samples, sound.samples])
    return samples, ends


def steady(voice_file, folder, **changes):
    """A copy of a Piper voice that gives the same samples each time."""
    config = json.loads(Path(f"{voice_file}.json").read_text()) | changes
    config["inference"] |= {"noise_scale": 0, "noise_w": 0}
    copy = folder / "steady.onnx"
    copy.symlink_to(voice_file)
    Path(f"{copy}.json").write_text(json.dumps(config))
    return str(copy)


@dataclass
class Engine:
    name: str
    voice: Voice
    samples: np.ndarray
    ends: dict


@pytest.fixture(
    scope="module", params=["piper", pytest.param("kokoro", marks=pytest.mark.recordings)]
)
def engine(request, voice_file, tmp_path_factory):
    if request.param == "piper":
        name = steady(voice_file, tmp_path_factory.mktemp("voice"))
    else:
        name = str(request.getfixturevalue("shared") / "models/kokoro-af_heart.bin")
    voice = load(voice=name)
    return Engine(name, voice, *record(voice, Phrase(WORDS)))


@pytest.fixture(scope="module")
def hear(store):
    whisper = Whisper(store.get("whisper-base.en"), cache=store)

    def words_in(voice, samples):
        speech = soxr.resample(samples, voice.sample_rate, SPEECH_RATE)
        return normalise(whisper.transcribe(np.pad(speech, (SPEECH_RATE // 3, 0))))

    return words_in


def test_it_says_the_words_at_a_moderate_level(engine, hear):
    assert hear(engine.voice, engine.samples) == TEXT
    assert -25 < 20 * np.log10(engine.samples.std()) < -15
    assert np.abs(engine.samples).max() < 1


def test_what_counts_as_heard_is_what_was_sounded(engine, hear):
    assert list(engine.ends) == [word.end for word in WORDS]
    for count in (4, 5):
        played = engine.samples[: engine.ends[count - 1]]
        assert hear(engine.voice, played).split() == TEXT.split()[:count]


def test_phrases_join_into_the_sentence(engine, hear):
    samples, ends = record(
        engine.voice,
        Phrase(WORDS[:2], after="the"),
        Phrase(WORDS[2:4], WORDS[:2], "window before"),
        Phrase(WORDS[4:], WORDS[2:4]),
    )
    assert hear(engine.voice, samples) == TEXT
    assert list(ends) == list(engine.ends)
    assert len(samples) == pytest.approx(len(engine.samples), rel=0.25)


def test_a_lone_word_is_about_as_loud_as_a_sentence(engine):
    word, _ = record(engine.voice, Phrase((Word("Yes", 4, "."),)))
    assert abs(20 * np.log10(np.abs(word).max() / np.abs(engine.samples).max())) < 9


def test_a_phrase_that_is_dropped_leaves_no_trace_on_the_next(engine):
    yes = Phrase((Word("Yes", 4, "."),))
    before, _ = record(engine.voice, yes)
    next(sound for sound in engine.voice.say(Phrase(WORDS[:5])) if len(sound.samples))
    np.testing.assert_allclose(record(engine.voice, yes)[0], before, atol=1e-4)


@pytest.mark.parametrize("text", ["好", "\N{MODIFIER LETTER TURNED COMMA}", "%"])
def test_any_word_is_got_through(engine, text):
    first, last = Word(text, 1), Word(text, 2, ".")
    assert list(record(engine.voice, Phrase((first,)), Phrase((last,), (first,)))[1]) == [1, 2]


def test_an_overlong_word_starts_to_sound(engine):
    sounds = engine.voice.say(Phrase((Word("7" * 80, 1, "."),)))
    assert next(sound for sound in sounds if len(sound.samples)).samples.any()


def test_speed_shortens_the_speech_and_keeps_it_clear(engine, hear):
    brisk = load(voice=engine.name, voice_speed=1.4)
    samples, ends = record(brisk, Phrase(WORDS))
    assert 1.15 < max(engine.ends.values()) / max(ends.values()) < 1.6
    assert hear(brisk, samples) == TEXT


def test_a_speaker_is_refused_by_a_voice_that_has_but_one(engine):
    with pytest.raises(Unavailable, match="Unset voice_speaker"):
        load(voice=engine.name, voice_speaker="anna")


@pytest.fixture(scope="module")
def duet(voice_file, tmp_path_factory):
    """The speaker comes in where it does in Piper's models: at the durations and in the decoder."""
    folder, model = tmp_path_factory.mktemp("duet"), onnx.load(voice_file)
    graph = model.graph
    # A single-speaker export already uses this name for a constant.
    next(value for value in graph.initializer if value.name == "sid").name = "constant"
    for node in graph.node:
        node.input[:] = ["constant" if name == "sid" else name for name in node.input]
    graph.input.append(helper.make_tensor_value_info("sid", onnx.TensorProto.INT64, [1]))
    graph.initializer.append(numpy_helper.from_array(np.float32([1, 1.5]), "speakers"))
    nodes = [helper.make_node("Gather", ["speakers", "sid"], ["speaker"])]
    (conv_pre,) = (node.output[0] for node in graph.node if "dec.conv_pre.weight" in node.input)
    for node in graph.node:
        if node.op_type == "Ceil" or conv_pre in node.input:
            nodes.append(helper.make_node("Mul", [node.input[0], "speaker"], [f"{node.name}/own"]))
            node.input[0] = f"{node.name}/own"
        nodes.append(node)
    model.graph.CopyFrom(
        helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer)
    )
    onnx.save(model, folder / "duet.onnx")
    (folder / "duet.onnx.json").symlink_to(f"{voice_file}.json")
    voice = steady(folder / "duet.onnx", folder, num_speakers=2, speaker_id_map={"Al": 0, "Bo": 1})
    return lambda speaker: load(folder, voice=voice, voice_speaker=speaker)


def test_a_speaker_is_chosen_by_name_or_number(duet):
    first, by_name, by_number = (record(duet(it), Phrase(WORDS[-2:]))[0] for it in (None, "bo", 1))
    np.testing.assert_array_equal(by_name, by_number)
    assert len(by_name) > 1.2 * len(first)


@pytest.mark.parametrize("speaker", ["Bob", 2, -1])
def test_a_wrong_speaker_is_answered_with_the_right_ones(duet, speaker):
    with pytest.raises(Unavailable, match=r"from 0 to 1.*bo"):
        duet(speaker)


@pytest.mark.parametrize("kind", ["espeak", "text"])
def test_a_piper_voice_of_another_language_is_not_given_english(voice_file, tmp_path, kind):
    voice = load(voice=steady(voice_file, tmp_path, espeak={"voice": "de"}, phoneme_type=kind))
    assert not voice.english
    assert len(record(voice, Phrase((Word("Schön", 1, "."),)))[0]) > voice.sample_rate / 10


@pytest.mark.parametrize(
    ("name", "size", "cause"), [("af_cut.bin", 100, "size"), ("jf_alpha.bin", 522_240, "Japanese")]
)
def test_a_kokoro_voice_that_cannot_be_used_says_why(store, tmp_path, name, size, cause):
    (tmp_path / name).write_bytes(bytes(size))
    with pytest.raises(Unavailable, match=f"{cause}.*DESKMATE_VOICE"):
        load(voice=str(tmp_path / name))
