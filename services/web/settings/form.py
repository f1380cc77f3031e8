"""Describes the editable settings to the page. Secrets are never sent."""

import re
from typing import get_args

from pydantic import SecretStr

from services.runtime.settings import PAGE_SETTINGS, Settings
from services.runtime.settings_loader import read_variables
from services.runtime.settings_sources import SettingsSource, variable
from services.runtime.settings_types import OnPage, PageGroup

Entry = str | bool | float | None  # for an API key, only whether one is set

HIDDEN_LOGIN = "•••@"
_LOGIN = re.compile(r"(?<=://)[^/]*@")


def shown(settings: Settings, key: str) -> Entry:
    value: Entry | SecretStr = getattr(settings, key)
    if PAGE_SETTINGS[key].control == "secret" or isinstance(value, SecretStr):
        return bool(value)
    if isinstance(value, str) and PAGE_SETTINGS[key].control == "line":
        return _LOGIN.sub(HIDDEN_LOGIN, value)
    return value


def fixed() -> dict[str, str]:
    """The settings that override the file, each with the flag or variable that sets it."""
    return {
        key: source.name if source.overrides else f"`{variable(key)}` in {_place(source)}"
        for source in reversed(read_variables())
        for key in source.values
    }


def _place(source: SettingsSource) -> str:
    return "`.env`" if source.is_dotenv else source.name


def describe(settings: Settings) -> dict[str, list[dict[str, object]]]:
    fixed_by = fixed()

    def entry(key: str, it: OnPage) -> dict[str, object]:
        return {
            "key": key,
            "label": it.label,
            "control": it.control,
            "blank": it.blank or str(Settings.model_fields[key].default),
            "hint": it.hint,
            "choices": it.choices,
            "value": shown(settings, key),
            "fixed_by": fixed_by.get(key),
        }

    return {
        group: [entry(key, it) for key, it in PAGE_SETTINGS.items() if it.group == group]
        for group in get_args(PageGroup)
    }
