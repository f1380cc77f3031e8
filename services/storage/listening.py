"""The input mode and mute that the user chose while running, saved so that they survive a crash."""

from pathlib import Path
from typing import Literal

from schemas.base import Value
from schemas.listening import InputMode
from services.runtime.files import write_private
from services.runtime.paths import Paths
from services.runtime.settings import Settings


class ListeningChoice(Value):
    version: Literal[1] = 1
    setting: InputMode  # the `input` setting at the time; a change to it discards `mode`
    mode: InputMode
    muted: bool


def load_choice(settings: Settings) -> tuple[ListeningChoice, str | None]:
    """Returns the choice, and a warning for the user if the file could not be read."""
    file = _file(settings.paths)
    default = ListeningChoice(setting=settings.input, mode=settings.input, muted=False)
    try:
        saved = _read(settings.paths)
    except FileNotFoundError:
        return default, None
    except (OSError, ValueError):
        warning = f"{file} cannot be read, so the microphone is muted. Unmute it to carry on."
        return default.model_copy(update={"muted": True}), warning
    if saved.setting == settings.input:
        return saved, None
    return default.model_copy(update={"muted": saved.muted}), None


def save_choice(settings: Settings, mode: InputMode, muted: bool) -> None:
    choice = ListeningChoice(setting=settings.input, mode=mode, muted=muted)
    write_private(_file(settings.paths), choice.model_dump_json())


def reset_mode(settings: Settings) -> None:
    save_choice(settings, settings.input, load_choice(settings)[0].muted)


def save_mute(paths: Paths, muted: bool) -> None:
    """Saves only the mute. `link` uses this, because `audio` may run on either machine next."""
    try:
        saved = _read(paths)
    except (OSError, ValueError):
        # The mode equals the setting here, so this choice overrides nothing.
        saved = ListeningChoice(setting="vad", mode="vad", muted=False)
    write_private(_file(paths), saved.model_copy(update={"muted": muted}).model_dump_json())


def _read(paths: Paths) -> ListeningChoice:
    return ListeningChoice.model_validate_json(_file(paths).read_text("utf-8-sig"))


def _file(paths: Paths) -> Path:
    return paths.state / "listening.json"
