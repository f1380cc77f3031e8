"""The settings that the page can change, and what it is told of them. It is told no secret."""

import re
from dataclasses import asdict, dataclass, field
from typing import Literal

from pydantic import SecretStr

from services.chat.endpoint import EMBEDDED_MODEL
from services.runtime.settings import Settings, read_variables
from services.runtime.settings_sources import SettingsSource, variable

Entry = str | bool | float | None  # of a key, the page learns only whether there is one

HIDDEN_LOGIN = "•••@"
_LOGIN = re.compile(r"(?<=://)[^/]*@")


@dataclass(frozen=True)
class Field:
    key: str
    label: str
    control: Literal["line", "text", "number", "switch", "choice", "secret"] = "line"
    blank: str = ""  # what holds while it is empty, unless the setting has a default to show
    hint: str = ""
    choices: dict[str, str] = field(default_factory=dict)


_DEVICES = {"sound-card": "This machine", "browser": "This page", "robot": "The robot"}
_MODES = {
    "vad": "Always",
    "push-to-talk": "While I hold a key",
    "wake-word": "After the wake phrase",
}

GROUPS = {
    "Character": (
        Field("persona", "Persona", "text", hint="What the model is told before every talk."),
        Field("voice", "Voice", hint="Clear it to choose. A new one is downloaded first."),
        Field("voice_speed", "Speed", "number", hint="From 0.5 to 2."),
        Field("voice_speaker", "Speaker", blank="The first", hint="Of a voice that has several."),
    ),
    "Listening": (
        Field("input", "Listens", "choice", choices=_MODES),
        Field("wake_phrase", "Wake phrase"),
        Field("asr_model", "Recogniser", hint="Clear it to choose."),
        Field("language", "Language", hint="A code, such as en or de."),
    ),
    "Chat model": (
        Field("llm_url", "Server", blank="The embedded one", hint="Any OpenAI-compatible URL."),
        Field("llm_model", "Model", blank=f"{EMBEDDED_MODEL}, or the server's only one"),
        Field("llm_api_key", "Key", "secret", blank="None"),
    ),
    "Devices": (
        Field("device", "Hears and speaks through", "choice", choices=_DEVICES),
        Field("microphone", "Microphone", blank="The system's"),
        Field("loudspeaker", "Loudspeaker", blank="The system's"),
        Field("cam", "Use the camera", "switch"),
        Field(
            "camera",
            "Camera",
            blank="The device's own",
            hint="A number, a video file, `browser` or `robot`.",
        ),
    ),
}
FIELDS = {it.key: it for group in GROUPS.values() for it in group}


def shown(settings: Settings, key: str) -> Entry:
    value: Entry | SecretStr = getattr(settings, key)
    if FIELDS[key].control == "secret" or isinstance(value, SecretStr):
        return bool(value)
    if isinstance(value, str) and FIELDS[key].control == "line":
        return _LOGIN.sub(HIDDEN_LOGIN, value)
    return value


def fixed() -> dict[str, str]:
    """The settings that the file has no say in, each with what set it."""
    return {
        key: source.name if source.overrides else f"`{variable(key)}` in {_place(source)}"
        for source in reversed(read_variables())
        for key in source.values
    }


def _place(source: SettingsSource) -> str:
    return "`.env`" if source.is_dotenv else source.name


def describe(settings: Settings) -> dict[str, list[dict[str, object]]]:
    fixed_by = fixed()

    def entry(it: Field) -> dict[str, object]:
        return asdict(it) | {
            "value": shown(settings, it.key),
            "blank": it.blank or str(Settings.model_fields[it.key].default),
            "fixed_by": fixed_by.get(it.key),
        }

    return {title: [entry(it) for it in group] for title, group in GROUPS.items()}
