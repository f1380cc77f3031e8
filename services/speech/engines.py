"""Which recogniser and which voice the settings ask for. `language` alone is enough to set both."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from models.catalogue import KOKORO
from models.languages import LANGUAGES
from services.runtime.settings import Settings

MULTILINGUAL_RECOGNISER = "whisper-small"  # base gets about twice as many foreign words wrong
REMOTE_WHISPER = "whisper-1"  # other servers know this name, but OpenAI ends it in February 2027
OPENAI_HOST, OPENAI_RECOGNISER = "api.openai.com", "gpt-transcribe"

_ENGLISH_WHISPER = re.compile(r"(whisper-\w+)\.en", re.IGNORECASE)
_ENGLISH_VOICE = re.compile(r"en_[A-Z]{2}-|(kokoro-)?[ab][fm]_")


def recogniser_name(settings: Settings) -> str:
    """A catalogue name or a folder; with `asr_url`, the server's name for its model."""
    name = settings.asr_model.strip()
    is_default = name == Settings.model_fields["asr_model"].default
    if settings.asr_url:
        is_openai = f".{urlsplit(settings.asr_url).hostname}".endswith(f".{OPENAI_HOST}")
        default = OPENAI_RECOGNISER if is_openai else REMOTE_WHISPER
        return default if is_default else name
    if name.lower() == "kroko":
        return f"kroko-{settings.language}"
    if settings.language != "en" and (english_only := _ENGLISH_WHISPER.fullmatch(name)):
        return MULTILINGUAL_RECOGNISER if is_default else english_only[1]
    return name


def recogniser_models(settings: Settings) -> list[str]:
    return [] if settings.asr_url else [recogniser_name(settings)]


def voice_name(settings: Settings) -> str:
    name = settings.voice.strip()
    if name == Settings.model_fields["voice"].default and settings.language in LANGUAGES:
        return LANGUAGES[settings.language].voice
    return f"{KOKORO}-af_heart" if name.lower() == KOKORO else name


def is_kokoro(voice: str) -> bool:
    """A Kokoro voice is a small table of styles for the one model."""
    return bool(re.fullmatch(rf"{KOKORO}-\w+|.*\.bin", voice, re.IGNORECASE))


def voice_models(settings: Settings) -> list[str]:
    voice = voice_name(settings)
    return [voice, KOKORO] if is_kokoro(voice) else [voice]


def system_prompt(settings: Settings) -> str:
    """The persona, told to answer in a language that the voice can speak."""
    if settings.language == "en":
        return settings.persona
    if settings.audio and _ENGLISH_VOICE.match(Path(voice_name(settings)).name):
        return f"{settings.persona} Always answer in English."
    language = LANGUAGES.get(settings.language)
    name = language.name if language else "the user's language"
    return f"{settings.persona} Always answer in {name}."
