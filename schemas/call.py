"""The page as microphone, loudspeaker or camera. Only a call's signalling crosses the bus.

Each medium has one connection, which ends in `audio` or `vision`. The latest offer gets it.
"""

from typing import Annotated, Final, Literal

from pydantic import Field

from schemas.base import Event

MAX_SDP_CHARACTERS: Final = 32_000  # Chromium's offer of video has about 5,000

Medium = Literal["audio", "video"]
# The tab's own name, a dot, and a part that is new for each attempt.
CallId = Annotated[str, Field(pattern=r"^[\w.-]{1,80}$")]


class CallOffered(Event):
    """A page asks for the connection."""

    type: Literal["call_offered"] = "call_offered"
    medium: Medium
    call_id: CallId
    sdp: str = Field(max_length=MAX_SDP_CHARACTERS)
    over_network: bool = False  # the page was opened through `page_address`


class CallEnded(Event):
    """The user hung up, so nothing is held for their return."""

    type: Literal["call_ended"] = "call_ended"
    medium: Medium
    call_id: CallId


class CallChanged(Event):
    """The connected call. Sent after each change and on `state_requested`, if calls are taken."""

    type: Literal["call_changed"] = "call_changed"
    medium: Medium
    call_id: CallId | None = None  # None while no call is connected
    sdp: str = ""  # the answer to that call's offer
    refused: CallId | None = None  # a later offer, which could not be answered
