"""Settings that are given as variables: by a flag, in the environment or in `.env`.

Flags reach the services by way of the environment, so each process finds the same sources.
"""

import io
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DOTENV = Path(".env")
ENVIRONMENT = "the environment"


@dataclass(frozen=True)
class SettingsSource:
    name: str  # as shown to the user
    values: Mapping[str, Any]  # by the setting's name, and not yet validated
    # False for what someone else may have written, such as the `.env` of a downloaded project.
    trusted: bool = True
    overrides: bool = False  # whether it overrides the environment for one run, as a flag does
    remote: bool = False

    @property
    def is_own(self) -> bool:
        """Whether this machine's user surely wrote it."""
        return self.trusted and not self.remote

    @property
    def is_dotenv(self) -> bool:
        return Path(self.name).name == DOTENV.name


def variable(setting: str) -> str:
    return f"DESKMATE_{setting.upper()}"


def overriding(setting: str, value: str, set_by: str) -> dict[str, str]:
    """The variables that override a setting.

    The value that is replaced is saved too, because an API key may have been given for it.
    """
    name, present = variable(setting), _environment()
    was = present.get(f"{name}_WAS" if f"{name}_SET_BY" in present else name, "")
    return {name: value, f"{name}_SET_BY": set_by, f"{name}_WAS": was}


def from_environment(settings: Collection[str]) -> list[SettingsSource]:
    """A source for each flag, and then the environment as the user had it."""
    present, own = _environment(), {}
    flags: dict[str, dict[str, str | None]] = {}
    for setting in settings:
        name = variable(setting)
        if name in present and (set_by := present.get(f"{name}_SET_BY")):
            flags.setdefault(set_by, {})[setting] = _value(present[name])
            name += "_WAS"
        if name in present:
            own[setting] = _value(present[name])
    return [
        *(SettingsSource(*flag, overrides=True) for flag in flags.items()),
        SettingsSource(ENVIRONMENT, own),
    ]


def from_dotenv(settings: Collection[str]) -> SettingsSource:
    """Raises `ValueError` only for a line that names one of `settings`. Others are ignored."""
    try:
        text = DOTENV.read_text("utf-8-sig", "replace") if DOTENV.is_file() else ""
    except OSError:
        text = ""
    if "deskmate_" not in text.replace("\0", "").lower():
        return SettingsSource(str(DOTENV), {}, trusted=False)
    return SettingsSource(str(DOTENV.absolute()), _parse_dotenv(text, settings), trusted=False)


def _parse_dotenv(text: str, settings: Collection[str]) -> dict[str, str | None]:
    """Avoids `dotenv_values`, which warns of other programs' lines and can expand secrets."""
    from dotenv.parser import parse_stream
    from dotenv.variables import Variable, parse_variables

    ours = {variable(setting): setting for setting in settings}
    mention = re.compile(rf"(?im)^[^\w#]*(?:export\s+)?({'|'.join(ours)})\b")
    known, values = {"HOME": str(Path.home())}, {}
    for line in parse_stream(io.StringIO(text)):
        atoms = list(parse_variables(line.value or ""))
        value = "".join(atom.resolve(known) for atom in atoms)
        outside = [it.name for it in atoms if isinstance(it, Variable) and it.name not in known]
        if line.key and not outside:
            known[line.key] = value
        if not (named := mention.search(line.original.string.replace("\0", ""))):
            continue
        name, where = named[1].upper(), f"{DOTENV.absolute()}: {named[1]}"
        if "\0" in line.original.string or "\ufffd" in value:
            raise ValueError(f"{where} is not in UTF-8. Save the file as that.")
        if (line.key or "").upper() != name:
            fix = "Write it as NAME=value, and close any quote in it or above it."
            raise ValueError(f"{where} cannot be read. {fix}")
        if outside:
            fix = f"Export {name} from your shell instead, and a key together with its URL."
            raise ValueError(f"{where} cannot take {outside[0]} from outside the file. {fix}")
        values[ours[name]] = value
    return {setting: _value(value) for setting, value in values.items() if value}


def _environment() -> dict[str, str]:
    return {name.upper(): value for name, value in os.environ.items() if value}


def _value(text: str) -> str | None:
    return None if text == "null" else text
