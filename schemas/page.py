"""The page in the user's browser."""

from typing import Literal

from schemas.base import Event


class PageServed(Event):
    """Sent on `state_requested`. The token is left out, as events get recorded and passed on."""

    type: Literal["page_served"] = "page_served"
    address: str
