"""Which machine runs what, and the keys that they know each other by.

A home is a main machine, with a list of those that it admits, or it has joined one, or neither.
"""

from collections.abc import Collection
from typing import Annotated, Any, Final, Literal

from pydantic import Field, ValidationError

from schemas.base import Value
from services.runtime.files import write_private
from services.runtime.paths import Paths

LINK: Final = "link"  # the name of the process at each end of a connection

Key = Annotated[str, Field(pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}$", repr=False)]
MachineName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,31}$")]
Port = Annotated[int, Field(ge=1, le=65535)]


class PairingError(OSError):
    """The message names the cause and the fix."""


class Admitted(Value):
    """A machine that may connect. Each has a port of its own, which closes when it is revoked."""

    name: MachineName
    services: tuple[str, ...]
    interface: str  # the address listened on, or "*"
    port: Port
    our_secret_key: Key
    their_public_key: Key


class Joined(Value):
    """The main machine that this one has joined, and the latest assignment from it."""

    name: MachineName
    services: tuple[str, ...]
    settings: dict[str, Any]
    host: str
    port: Port
    our_secret_key: Key
    their_public_key: Key


class Pairing(Value):
    version: Literal[1] = 1
    admitted: tuple[Admitted, ...] = ()
    joined: Joined | None = None

    def machine_of(self, service: str) -> str | None:
        """The paired machine that runs a service, or None if it has not been moved."""
        return next((it.name for it in self.admitted if service in it.services), None)

    def runs_here(self, service: str) -> bool:
        if service == LINK:
            return bool(self.admitted or self.joined)
        return service in self.joined.services if self.joined else not self.machine_of(service)


def read_pairing(paths: Paths) -> Pairing:
    """Raises `PairingError` for a damaged file, so that no machine is admitted."""
    try:
        return Pairing.model_validate_json(paths.pairing_file.read_text("utf-8-sig", "replace"))
    except (FileNotFoundError, NotADirectoryError):
        return Pairing.model_construct()  # saves an unpaired home the time to build a validator
    except ValidationError:
        raise PairingError(
            f"{paths.pairing_file} is not a version 1 list of machines. If a newer Deskmate wrote "
            "it, upgrade. If not, delete it and pair again."
        ) from None


def write_pairing(paths: Paths, pairing: Pairing) -> None:
    write_private(paths.state / paths.pairing_file.name, pairing.model_dump_json(indent=2))


def inherited_settings(paths: Paths, own: Collection[str] = ()) -> dict[str, Any]:
    """The main machine's settings, except any URL whose API key is among our `own` settings.

    Such a URL could send this machine's key anywhere.
    """
    joined = read_pairing(paths).joined
    keyed = {name.replace("_api_key", "_url") for name in own}
    return {name: it for name, it in joined.settings.items() if name not in keyed} if joined else {}
