"""Settings that are changed while Deskmate runs."""

from typing import Literal

from schemas.base import Event


class SettingsChanged(Event):
    """Sent before the affected services stop or start, so that nobody mistakes that for a crash."""

    type: Literal["settings_changed"] = "settings_changed"
    restarting: tuple[str, ...] = ()
    starting: tuple[str, ...] = ()
    stopping: tuple[str, ...] = ()
    edited: bool = True  # False when `restart`, `pair` or `unpair` only reloads the settings
