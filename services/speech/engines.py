"""The tables of speech engines, and the recogniser and voice that the settings select.

To add an engine, write its module in `services/tts/` or `services/asr/` and add a row here. A row
names its loader as text, so that reading a table imports no engine: the launcher reads them to
learn what to download. Setting `language` alone selects both a recogniser and a voice.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from models.catalogue import KOKORO
from models.languages import LANGUAGES
from services.runtime.settings import Settings

MULTILINGUAL_RECOGNISER = "whisper-small"  # base gets about twice as many foreign words wrong
REMOTE_WHISPER = "whisper-1"  # other servers know this name, but OpenAI ends it in February 2027
OPENAI_HOST, OPENAI_RECOGNISER = "api.openai.com", "gpt-transcribe"


@dataclass(frozen=True, kw_only=True)
class VoiceEngine:
    loader: str  # "module:function", called with (voice name, settings, store); returns a `Voice`
    names: str  # a pattern for the values of `voice` that this engine takes, in any case
    english_names: str  # a pattern for how the file names of its English voices begin
    usage: str  # completes "Set DESKMATE_VOICE to ..."
    aliases: Mapping[str, str] = field(default_factory=dict)  # short names, in lower case
    shared_models: tuple[str, ...] = ()  # downloads that every voice of this engine needs


@dataclass(frozen=True, kw_only=True)
class RecogniserEngine:
    loader: str  # "module:function", called with (folder, settings, store); returns a `Recogniser`
    marker_file: str  # a model's folder belongs to this engine if it holds this file
    usage: str  # completes "the folder of ..."
    # Adapts the value of `asr_model` to the language. Returns None to leave the value as it is.
    model_for: Callable[[str, str], str | None] = lambda name, language: None


def _kroko_model(name: str, language: str) -> str | None:
    return f"kroko-{language}" if name.lower() == "kroko" else None


def _whisper_model(name: str, language: str) -> str | None:
    """Replaces an English-only model by a multilingual one when the language is not English."""
    english_only = re.fullmatch(r"(whisper-\w+)\.en", name, re.IGNORECASE)
    if language == "en" or not english_only:
        return None
    return MULTILINGUAL_RECOGNISER if _is_default("asr_model", name) else english_only[1]


# In both tables the first row that matches is used. Piper takes any name, so it comes last.
VOICE_ENGINES = (
    VoiceEngine(
        loader="services.tts.kokoro_voice:load",
        names=rf"{KOKORO}-\w+|.*\.bin",
        english_names=rf"({KOKORO}-)?[ab][fm]_",
        usage="the name of a Kokoro voice or a .bin file",
        aliases={KOKORO: f"{KOKORO}-af_heart"},
        shared_models=(KOKORO,),  # each voice is only a small table of styles for this one model
    ),
    VoiceEngine(
        loader="services.tts.piper_voice:load",
        names=r"(?s).*",
        english_names=r"en_[A-Z]{2}-",
        usage="the name of a Piper voice or an .onnx file with its .onnx.json beside it",
    ),
)
RECOGNISER_ENGINES = (
    RecogniserEngine(
        loader="services.asr.transducer:load",
        marker_file="tokens.txt",
        usage="a streaming transducer",
        model_for=_kroko_model,
    ),
    RecogniserEngine(
        loader="services.asr.engines:WhisperRecogniser",
        marker_file="tokenizer.json",
        usage="a CTranslate2 Whisper",
        model_for=_whisper_model,
    ),
)


def recogniser_name(settings: Settings) -> str:
    """A catalogue name or a folder. With `asr_url`, it is the server's name for its model."""
    name = settings.asr_model.strip()
    if settings.asr_url:
        is_openai = f".{urlsplit(settings.asr_url).hostname}".endswith(f".{OPENAI_HOST}")
        default = OPENAI_RECOGNISER if is_openai else REMOTE_WHISPER
        return default if _is_default("asr_model", name) else name
    adapted = (engine.model_for(name, settings.language) for engine in RECOGNISER_ENGINES)
    return next(filter(None, adapted), name)


def recogniser_engine(folder: Path) -> RecogniserEngine:
    for engine in RECOGNISER_ENGINES:
        if (folder / engine.marker_file).exists():
            return engine
    markers = " nor a ".join(sorted(engine.marker_file for engine in RECOGNISER_ENGINES))
    raise ValueError(f"it has neither a {markers}")


def recogniser_models(settings: Settings) -> list[str]:
    return [] if settings.asr_url else [recogniser_name(settings)]


def voice_name(settings: Settings) -> str:
    name = settings.voice.strip()
    if _is_default("voice", name) and settings.language in LANGUAGES:
        return LANGUAGES[settings.language].voice
    full_names = (engine.aliases.get(name.lower()) for engine in VOICE_ENGINES)
    return next(filter(None, full_names), name)


def voice_engine(name: str) -> VoiceEngine:
    return next(it for it in VOICE_ENGINES if re.fullmatch(it.names, name, re.IGNORECASE))


def voice_models(settings: Settings) -> list[str]:
    name = voice_name(settings)
    return [name, *voice_engine(name).shared_models]


def system_prompt(settings: Settings) -> str:
    """The persona, with an instruction to answer in a language that the voice can speak."""
    if settings.language == "en":
        return settings.persona
    if settings.audio and _is_english_voice(voice_name(settings)):
        return f"{settings.persona} Always answer in English."
    language = LANGUAGES.get(settings.language)
    name = language.name if language else "the user's language"
    return f"{settings.persona} Always answer in {name}."


def _is_english_voice(name: str) -> bool:
    return any(re.match(engine.english_names, Path(name).name) for engine in VOICE_ENGINES)


def _is_default(setting: str, value: str) -> bool:
    return bool(value == Settings.model_fields[setting].default)
