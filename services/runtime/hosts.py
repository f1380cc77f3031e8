"""Whether a server is on this machine, and how to authenticate to it."""

import errno
import os
import re
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from services.runtime.settings import Settings


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def chat_place(settings: Settings) -> Literal["embedded", "local", "remote"]:
    """A local server is the user's own, on this machine. Only a remote one may charge."""
    if settings.llm_url is None:
        return "embedded"
    return "local" if is_loopback(settings.llm_url) else "remote"


def bearer(key: SecretStr | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}


def why_unreachable(error: Exception) -> str:
    """Why a connection failed, in plain words.

    The cause is read from the error's text, because libraries wrap and merge the system's errors.
    """
    text = str(error).partition("\n")[0]
    if failed := re.search(r"\[Errno (\d+)\] Connect(?: call failed|ion refused)", text):
        number = int(failed[1])
        return "nothing is listening there" if number == errno.ECONNREFUSED else os.strerror(number)
    return re.sub(r"\[Errno -?\d+\] ", "", text)[:200] or "no answer"
