"""The types and annotations that the fields in `settings.py` are declared with."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, WebsocketUrl

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Url = Annotated[str, AfterValidator(lambda url: str(HttpUrl(url)).rstrip("/"))]
SocketUrl = Annotated[str, AfterValidator(lambda url: str(WebsocketUrl(url)))]
Name = Annotated[str, Field(coerce_numbers_to_str=True)]
LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"], BeforeValidator(lambda level: str(level).lower())
]


def _language_code(text: str) -> str:
    """Also accepts a locale, and returns its language: "de" of "de-AT" or "de_DE.UTF-8"."""
    if code := re.fullmatch(r"([a-z]{2,3})([-_].*)?", text.strip().lower()):
        return code[1]
    raise ValueError('give its code, such as "de" for German')


LanguageCode = Annotated[str, AfterValidator(_language_code)]

PageGroup = Literal["Character", "Listening", "Chat model", "Devices"]  # in the page's order


@dataclass(frozen=True, eq=False)
class OnPage:
    """How the page shows a setting, and which services a change of it restarts."""

    group: PageGroup
    label: str
    control: Literal["line", "text", "number", "switch", "choice", "secret"] = "line"
    blank: str = ""  # what applies while the field is empty, unless there is a default to show
    hint: str = ""
    choices: dict[str, str] = field(default_factory=dict)  # each value and its label
    # The services that read it directly. `web/settings/restarts.py` adds those that read a value
    # computed from it, and the process table decides which services it turns on or off.
    restarts: tuple[str, ...] = ()
