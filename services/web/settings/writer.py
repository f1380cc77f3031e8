"""Changes values in the settings file, and preserves the user's comments and layout."""

import codecs
import errno
import stat
from collections.abc import Mapping
from pathlib import Path

import tomlkit
from tomlkit.items import AoT, Comment, Null, Table, Trivia

from services.runtime.files import replacing
from services.runtime.settings import SettingsError
from services.runtime.settings_loader import setting_name
from services.web.settings.form import Entry


def read(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def edited(toml: bytes, changes: Mapping[str, Entry]) -> bytes:
    """None removes a setting. `toml` is known to be valid."""
    bom = codecs.BOM_UTF8 if toml.startswith(codecs.BOM_UTF8) else b""
    text = toml.removeprefix(bom).decode()
    lines = text.replace("\r\n", "\n").removesuffix("\n") or "version = 1"
    document = tomlkit.parse(f"{lines}\n")
    spelling = {setting_name(key): key for key in document}
    values = {name: value for name, value in changes.items() if value is not None}
    for name in values.keys() & spelling.keys():
        document[spelling[name]] = values.pop(name)
    _add(document, values)
    _remove(document, {name for name, value in changes.items() if value is None})
    return bom + document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n").encode()


def _add(document: tomlkit.TOMLDocument, values: Mapping[str, str | bool | float]) -> None:
    """Inserts after the last value. `append` would part a table from the comment above it."""
    body = document.body
    ends = (at + 1 for at, (key, it) in enumerate(body) if key and not isinstance(it, Table | AoT))
    end = max(ends, default=0 if document else len(body))
    body[end:end] = [(tomlkit.key(name), tomlkit.item(value)) for name, value in values.items()]


def _remove(document: tomlkit.TOMLDocument, names: set[str]) -> None:
    """Avoids `del`, which would also remove the comment at the end of the line."""
    for at, (key, item) in enumerate(document.body):
        if key is not None and setting_name(key.key) in names:
            indent, comment = item.trivia.indent, item.trivia.comment
            document.body[at] = (None, Comment(Trivia(indent, "", comment)) if comment else Null())


def replace(file: Path, old: bytes, new: bytes) -> None:
    """Replaces the file atomically, and only if it still holds `old`. A symlink is preserved."""
    target = file.resolve()
    if target.exists() and not target.stat().st_mode & stat.S_IWUSR:  # a rename ignores this
        raise PermissionError(errno.EACCES, "it is read-only")
    with replacing(file) as draft:
        draft.write_bytes(new)
        if read(target) != old:
            raise SettingsError(f"{file} was edited just now, so nothing was saved. Save again.")
