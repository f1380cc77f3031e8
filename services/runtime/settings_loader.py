"""Loads the settings. A flag beats the environment, then come `.env` and the TOML file."""

import difflib
import json
import re
import tomllib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_origin

from pydantic import ValidationError

from schemas.usage import Price
from services.runtime.keys import granted_keys, source_of
from services.runtime.paths import Paths
from services.runtime.settings import CHART_JS, Location, Settings, SettingsError
from services.runtime.settings_sources import (
    ENVIRONMENT,
    SettingsSource,
    from_dotenv,
    from_environment,
    variable,
)
from services.storage.pairing import inherited_settings


def load_settings(toml: bytes | None = None) -> Settings:
    """If `toml` is given, it is used in place of the settings file's contents."""
    sources = read_sources(toml)
    values = {name: it for source in reversed(sources) for name, it in source.values.items()}
    try:
        settings = Settings(**values | granted_keys(sources))
    except ValidationError as error:
        raise _settings_error(error, sources) from None
    _refuse_untrusted_code(settings, sources)
    return settings


def find_home() -> Paths:
    """Finds the home even if other settings are invalid."""
    return _home(read_variables(Location.model_fields))


def read_sources(toml: bytes | None = None) -> list[SettingsSource]:
    """Highest priority first. On a joined machine, the main machine's settings come last."""
    variables = read_variables()
    paths = _home(variables)
    file = paths.settings_file
    # A home that `.env` names is as untrusted as `.env` itself, and so is a demo's copy of it.
    home_source = source_of("home", [it for it in variables if not it.overrides])
    trusted = not home_source or home_source.trusted
    if toml is None:
        toml = file.read_bytes() if file.exists() else b""
    own = [*variables, SettingsSource(str(file), _parse(file, toml), trusted)]
    inherited = inherited_settings(paths, {name for source in own for name in source.values})
    return [*own, SettingsSource("the main machine", inherited, trusted, remote=True)]


def read_variables(names: Collection[str] = tuple(Settings.model_fields)) -> list[SettingsSource]:
    """The sources that outrank the settings file."""
    try:
        sources = [*from_environment(names), from_dotenv(names)]
    except ValueError as error:
        raise SettingsError(str(error)) from None
    return [replace(source, values=_with_tables(source)) for source in sources]


def _with_tables(source: SettingsSource) -> dict[str, Any]:
    """Parses the settings that are tables, which a variable holds as JSON."""
    values = dict(source.values)
    for name, text in source.values.items():
        if text and get_origin(Settings.model_fields[name].annotation) is dict:
            try:
                values[name] = json.loads(text)
            except ValueError as error:
                raise SettingsError(f"{_label(name, source)} is not JSON: {error}", name) from None
    return values


def _home(variables: Sequence[SettingsSource]) -> Paths:
    home_source = source_of("home", variables)
    try:
        return (Location(home=home_source.values["home"]) if home_source else Location()).paths
    except ValidationError as error:
        raise _settings_error(error, variables) from None


def _refuse_untrusted_code(settings: Settings, sources: Sequence[SettingsSource]) -> None:
    """Starting in a downloaded folder must not run what came with it, or overwrite a file."""
    is_pickle = Path(settings.pose_model.strip()).suffix.lower() == ".pt"
    dangers = {
        "home": any(settings.paths.watchers.glob("*.py")) and "has watchers, which are programs",
        "pose_model": is_pickle and "can hold a program",
        "chart_js": settings.chart_js != CHART_JS and "is a program that the page runs",
        "audio_capture": settings.audio_capture and "is a file that gets overwritten",
    }
    for name, danger in dangers.items():
        source = source_of(name, sources)
        if danger and source and not source.trusted:
            raise SettingsError(
                f"{_label(name, source)} {danger}, and a .env may be someone else's. "
                f"If you trust it, export {variable(name)} from your shell.",
                name,
            )


def setting_name(key: str) -> str:
    """The file may spell `llm_url` as `LLM-URL`."""
    return key.lower().replace("-", "_")


def _parse(file: Path, toml: bytes) -> dict[str, Any]:
    try:
        table = tomllib.loads(toml.decode("utf-8-sig"))
    except ValueError as error:
        where = _setting_at(toml, error)
        raise SettingsError(f"{file} is not valid TOML in UTF-8{where}: {error}") from None
    known = Settings.model_fields.keys() - Location.model_fields.keys()
    for key in table:
        if setting_name(key) not in known:
            raise SettingsError(f"{file}: there is no setting {key!r}. {nearest(key, known)}")
    return {setting_name(key): value for key, value in table.items()}


def _setting_at(toml: bytes, error: ValueError) -> str:
    """Names the setting on the invalid line, since the cause may be an invisible character."""
    if isinstance(error, UnicodeDecodeError):
        number = toml.count(b"\n", 0, error.start) + 1
    else:
        number = int(found[1]) if (found := re.search(r"line (\d+)", str(error))) else 0
    line = toml.decode("utf-8-sig", "replace").split("\n")[number - 1]
    name = setting_name(line.partition("=")[0].strip())
    return f", at {name}" if name in Settings.model_fields else ""


def _label(name: str, source: SettingsSource | None) -> str:
    """The setting's name as the user wrote it, and its file."""
    if source is None or source.overrides or source.name == ENVIRONMENT:
        return variable(name)
    return f"{source.name}: {variable(name) if source.is_dotenv else name}"


def _settings_error(error: ValidationError, sources: Sequence[SettingsSource]) -> SettingsError:
    first = error.errors()[0]
    name, *inner = [str(part) for part in first["loc"]] or ["the settings"]
    given = first["input"]
    source = next((it for it in sources if it.values.get(name) == given), source_of(name, sources))
    where = ".".join([_label(name, source), *inner])
    if first["type"] == "extra_forbidden":
        misplaced = setting_name(inner[-1]) in Settings.model_fields
        fix = (
            "Move it above the first [table]."
            if misplaced
            else nearest(inner[-1], Price.model_fields)
        )
        return SettingsError(f"{where} is not a price. {fix}", name)
    # An "@" may be that of user:password@host.
    secret = not first["loc"] or name.endswith("_key") or "@" in str(given)
    cause = first["msg"].removeprefix("Value error, ")
    cause = cause[0].upper() + cause[1:]
    text = f"{where} cannot be {'that' if secret else repr(given)}. {cause}."
    if first["type"] == "literal_error" and (choices := re.findall("'(.+?)'", first["msg"])):
        text += f" {nearest(str(given), choices)}"
    return SettingsError(text, name)


def nearest(wrong: str, choices: Iterable[str]) -> str:
    (best,) = difflib.get_close_matches(wrong.lower(), list(choices), n=1, cutoff=0)
    return f"The nearest is {best!r}."
