"""What lets the user into the page. It is kept in the home, so an open page outlives a restart."""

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
        """A browser sends a fragment to no one: it reaches neither a log nor a Referer."""
        return f"{address}#token={self.token}"


def read_key(paths: Paths) -> PageKey:
    """A key that is lost or damaged is replaced, which shuts out every page that held it."""
    try:
        return PageKey.model_validate_json((paths.state / _FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return PageKey()


def write_key(paths: Paths, key: PageKey) -> None:
    write_private(paths.state / _FILE, key.model_dump_json())
