"""What leaves the machine."""

from schemas.base import Value


class Outflow(Value):
    what: str  # in words for the user
    host: str  # never a whole URL, which may hold a password
    setting: str  # the setting or command that names the host
    only_for_a_search: bool = False
