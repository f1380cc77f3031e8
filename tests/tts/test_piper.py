import json
import subprocess
import sys

import numpy as np
import piper
import pytest
from piper import PiperConfig

from services.tts.pauses import PAUSE_S, Pauses
from services.tts.phonemes import Phonemes
from services.tts.piper_voice import PiperVoice
from services.tts.voice import Phrase, Sound, Word

SENTENCE = Phrase((Word("The kettle is on the stove in the kitchen", 42, "."),))


def samples_of(voice, *phrases):
    return np.concatenate([sound.samples for phrase in phrases for sound in voice.say(phrase)])


def test_windows_equal_the_uncut_model(voice_file, store, tmp_path):
    config = json.loads(voice_file.with_suffix(".onnx.json").read_text())
    config["inference"] |= {"noise_scale": 0, "noise_w": 0}
    steady = tmp_path / "steady.onnx"
    steady.symlink_to(voice_file)
    steady.with_suffix(".onnx.json").write_text(json.dumps(config))
    windows = samples_of(PiperVoice(steady, store), SENTENCE)

    uncut = piper.PiperVoice.load(steady)
    phonemes, _ = Phonemes(uncut.config).of([str(SENTENCE.words[0])])
    whole = uncut.phoneme_ids_to_audio(uncut.phonemes_to_ids(phonemes))
    below_knee = np.abs(windows) < 0.8
    gain = np.abs(windows[below_knee]).sum() / np.abs(whole[below_knee]).sum()
    np.testing.assert_allclose(windows[below_knee], gain * whole[below_knee], atol=1e-4)


def test_word_by_word_takes_about_as_long_as_the_whole_sentence(voice):
    texts = ["Many", "warm", "rainy", "mornings", "remain", "in", "early", "May"]
    words = [Word(text, index, "." * (text == "May")) for index, text in enumerate(texts)]
    singly = [
        Phrase((word,), tuple(words[max(0, i - 2) : i]), "".join(texts[i + 1 : i + 2]))
        for i, word in enumerate(words)
    ]
    sounds = [sound for phrase in singly for sound in voice.say(phrase)]
    assert [end for sound in sounds for _, end in sound.word_ends] == list(range(len(words)))
    whole = samples_of(voice, Phrase(tuple(words)))
    assert sum(len(sound.samples) for sound in sounds) == pytest.approx(len(whole), rel=0.25)


@pytest.mark.parametrize("text", ["你好", "नमस्ते", "مرحبا", "ʻ", "9" * 80])  # noqa: RUF001
def test_any_word_is_got_through(voice, text):
    first, last = Word(text, 1), Word(text, 2, ".")
    phrases = [Phrase((first,), after=text[:1]), Phrase((last,), (first,))]
    ends = [end for phrase in phrases for s in voice.say(phrase) for _, end in s.word_ends]
    assert ends == [1, 2]


def test_word_ends_are_found_where_espeak_runs_words_together(voice_file):
    config = PiperConfig.from_dict(json.loads(voice_file.with_suffix(".onnx.json").read_text()))
    phonemes, ends = Phonemes(config).of(["in", "the", "two men"])
    assert phonemes[ends[0]] == "ð"
    assert phonemes[ends[1] : ends[1] + 2] == [" ", "t"]
    assert ends[2] == len(phonemes)


def test_a_warm_start_does_not_import_onnx(voice):
    code = (
        "import sys; from services.tts.service import Settings, load_voice;"
        "load_voice(Settings()); print('onnx' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_silence_is_dropped_at_the_start_and_evened_between_sentences():
    pauses, tone, silence = Pauses(16000), np.full(1280, 0.1), np.zeros(1280)
    first = pauses.trim(Sound(np.concatenate([silence, tone, silence]), ((2560, 5),)))
    assert (len(first.samples), first.word_ends) == (2560, ((1280, 5),))
    assert len(pauses.between_sentences().samples) + len(silence) == round(PAUSE_S * 16000)
    assert len(pauses.trim(Sound(np.concatenate([silence, tone]))).samples) == len(tone)
