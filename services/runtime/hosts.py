"""Other hosts: whether a server is one, how to reach it, and what is sent to it.

What leaves the machine is `ROUTES`, and the routes that tools declare. Each service reports its
own rows in its heartbeat, from the settings that it runs with. So the page shows what is really
sent, even if the settings file has changed since.
"""

import errno
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from schemas.machines import Machine
from schemas.privacy import Outflow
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


@dataclass(frozen=True)
class Route:
    service: str
    setting: str
    what: str
    # Whether the route applies, given that the setting has a value.
    taken: Callable[[Settings], object] = lambda _: True
    only_for_a_search: bool = False
    third_party: str | None = None  # the host, where it is not the one that the setting names


def _robot_call(service: str, taken: Callable[[Settings], object]) -> Route:
    """The robot's SDK leaves GStreamer with its default STUN server."""
    what = "Your network address, when the robot is called"
    return Route(service, "robot_url", what, taken, third_party="stun.l.google.com")


_JOBS = "The latest turns, for a search or a chart"
ROUTES = (
    Route("foreground", "llm_url", "The conversation as text, the persona and recalled facts"),
    Route("background", "llm_url", _JOBS, lambda it: not it.background_url),
    Route("background", "background_url", _JOBS),
    Route("asr", "asr_url", "Your speech, as sound"),
    Route("asr", "translation_url", "Your speech, as sound, while it is interpreted"),
    Route("omni", "omni_url", "Your speech as sound, the persona and the latest turns"),
    Route("omni", "omni_url", "The camera's picture", lambda it: it.omni_mode == "video"),
    Route("robot", "robot_url", "The robot's movements"),
    Route("audio", "robot_url", "Deskmate's voice", lambda it: it.device == "robot"),
    _robot_call("audio", lambda it: it.device == "robot"),
    _robot_call("vision", lambda it: it.camera == "robot"),
    Route(
        "web", "stun_url", "Your network address, when a phone calls", lambda it: it.page_address
    ),
    Route("web", "page_address", "All that the page shows, for any browser that has the link"),
)


def outflows(settings: Settings, service: str, own: Iterable[Route] = ()) -> tuple[Outflow, ...]:
    return tuple(
        Outflow(
            what=route.what,
            host=route.third_party or host,
            setting=route.setting,
            only_for_a_search=route.only_for_a_search,
        )
        for route in (*ROUTES, *own)
        if route.service == service and route.taken(settings)
        if (host := _other_host(getattr(settings, route.setting)))
    )


def to_machine(machine: Machine) -> Outflow:
    what = f"The conversation, encrypted, for {', '.join(machine.services)}"
    return Outflow(what=what, host=machine.name, setting="deskmate pair")


def _other_host(address: str | None) -> str | None:
    """The host in a URL, a STUN address or a bare host name. None if it is this machine."""
    if not address:
        return None
    bare = address.removeprefix("stun:")
    url = address if "://" in address else f"//[{bare}]" if bare.count(":") > 1 else f"//{bare}"
    try:
        return None if is_loopback(url) else urlsplit(url).hostname or address
    except ValueError:  # the service will reject the address, and must still send heartbeats
        return None
