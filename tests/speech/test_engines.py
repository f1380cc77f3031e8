import pytest

from models.catalogue import find
from models.languages import LANGUAGES
from services.broker.turn_taking.endpointing import DANGLING_S, FINISHED_S, Endpointing
from services.runtime.processes import PROCESSES
from services.runtime.settings import PERSONA, Settings
from services.speech.engines import recogniser_name, system_prompt

SERVER = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("values", "downloads"),
    [
        ({}, "whisper-base.en en_US-ljspeech-medium"),
        ({"language": "de"}, "whisper-small de_DE-thorsten-medium"),
        (
            {"language": "DE-at", "asr_model": "whisper-tiny.en"},
            "whisper-tiny de_DE-thorsten-medium",
        ),
        ({"language": "fr", "asr_model": "Kroko"}, "kroko-fr fr_FR-siwis-medium"),
        ({"language": "es", "voice": "kokoro-ef_dora"}, "whisper-small kokoro-ef_dora kokoro"),
        ({"asr_url": SERVER, "voice": "Kokoro"}, "kokoro-af_heart kokoro"),
    ],
)
def test_one_line_of_settings_names_all_that_must_be_downloaded(values, downloads):
    settings = Settings(**values, translation_url=SERVER)
    names = [*PROCESSES["asr"].models(settings), *PROCESSES["tts"].models(settings)]
    assert [find(name).name for name in names if name != "smart-turn"] == downloads.split()


def test_a_server_gets_the_name_as_it_is():
    settings = Settings(asr_url=SERVER, asr_model="whisper-small.en", language="de")
    assert recogniser_name(settings) == "whisper-small.en"


@pytest.mark.parametrize(
    ("host", "model"),
    [
        ("api.openai.com", "gpt-transcribe"),
        ("eu.api.openai.com", "gpt-transcribe"),
        ("localhost", "whisper-1"),
    ],
)
def test_a_server_is_asked_by_default_for_a_model_that_it_still_has(host, model):
    assert recogniser_name(Settings(asr_url=f"https://{host}/v1")) == model


def test_every_default_voice_is_of_its_language():
    assert all(find(it.voice).name.startswith(f"{code}_") for code, it in LANGUAGES.items())
    assert LANGUAGES["en"].voice == Settings().voice


@pytest.mark.parametrize(
    ("values", "added"),
    [
        ({}, ""),
        ({"language": "de"}, " Always answer in German."),
        ({"language": "de", "voice": "kokoro"}, " Always answer in English."),
        ({"language": "ja"}, " Always answer in English."),
        ({"language": "ja", "audio": False}, " Always answer in the user's language."),
    ],
)
def test_replies_are_in_a_language_that_the_voice_can_speak(values, added):
    assert system_prompt(Settings(**values)) == PERSONA + added


def test_a_german_sentence_that_ends_on_an_english_article_is_not_waited_for():
    text = "Mach das Licht an."
    assert Endpointing(in_english=True).silence_needed(text, 0.9) == DANGLING_S
    assert Endpointing(in_english=False).silence_needed(text, 0.9) == FINISHED_S
