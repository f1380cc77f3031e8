"""The mode and the mute that the user chose while running, kept so that no crash undoes them."""

from pathlib import Path
from typing import Literal

from schemas.base import Value
from schemas.listening import InputMode
from services.runtime.files import write_private
from services.runtime.paths import Paths
from services.runtime.settings import Settings


class ListeningChoice(Value):
    version: Literal[1] = 1
    setting: InputMode  # what `input` was at the time
    mode: InputMode
    muted: bool


def recall(settings: Settings) -> tuple[ListeningChoice, str | None]:
    """The choice, and what to tell the user if it could not be read."""
    file = _file(settings.paths)
    fresh = ListeningChoice(setting=settings.input, mode=settings.input, muted=False)
    try:
        kept = _read(settings.paths)
    except FileNotFoundError:
        return fresh, None
    except (OSError, ValueError):
        complaint = f"{file} cannot be read, so the microphone is muted. Unmute it to carry on."
        return fresh.model_copy(update={"muted": True}), complaint
    if kept.setting == settings.input:
        return kept, None
    return fresh.model_copy(update={"muted": kept.muted}), None


def keep(settings: Settings, mode: InputMode, muted: bool) -> None:
    choice = ListeningChoice(setting=settings.input, mode=mode, muted=muted)
    write_private(_file(settings.paths), choice.model_dump_json())


def forget_mode(settings: Settings) -> None:
    keep(settings, settings.input, recall(settings)[0].muted)


def keep_mute(paths: Paths, muted: bool) -> None:
    """For `link`, as `audio` may run on either machine next. The mode is left as it is."""
    try:
        kept = _read(paths)
    except (OSError, ValueError):
        kept = ListeningChoice(setting="vad", mode="vad", muted=False)  # which overrides no setting
    write_private(_file(paths), kept.model_copy(update={"muted": muted}).model_dump_json())


def _read(paths: Paths) -> ListeningChoice:
    return ListeningChoice.model_validate_json(_file(paths).read_text("utf-8-sig"))


def _file(paths: Paths) -> Path:
    return paths.state / "listening.json"
