"""The token that admits the user to the page. It is saved, so open pages survive a restart."""

import secrets
from typing import Literal

from pydantic import Field, ValidationError

from schemas.base import Value
from services.runtime.files import write_private
from services.runtime.paths import Paths

LOOPBACK = "127.0.0.1"
_FILE = "page.json"


class PageKey(Value):
    version: Literal[1] = 1
    token: str = Field(default_factory=secrets.token_urlsafe, pattern=r"^[\w-]{32,}$", repr=False)
    port: int = Field(default=0, ge=0, le=65535)  # the last one served on

    def link(self, address: str) -> str:
        """The token is in the fragment, which browsers never send, so no log or Referer has it."""
        return f"{address}#token={self.token}"


def read_key(paths: Paths) -> PageKey:
    """A missing or damaged key is replaced, which locks out every page that used it."""
    try:
        return PageKey.model_validate_json((paths.state / _FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return PageKey()


def write_key(paths: Paths, key: PageKey) -> None:
    write_private(paths.state / _FILE, key.model_dump_json())
