"""The tokens, audio and searches that the conversation has consumed."""

from typing import Literal

from schemas.base import Event, Value


class Usage(Value):
    name: str  # of a model or a search service
    prompt_tokens: int = 0
    completion_tokens: int = 0
    audio_s: float = 0
    searches: int = 0


class Price(Value):
    """In one currency of the user's choice."""

    per_million_prompt_tokens: float = 0
    per_million_completion_tokens: float = 0
    per_audio_minute: float = 0
    per_search: float = 0


class UsageReported(Event):
    """The usage of one request. Tokens are estimated when the server gave no count."""

    type: Literal["usage_reported"] = "usage_reported"
    usage: Usage


class UsageChanged(Event):
    """The conversation's totals. Sent after each change and on `state_requested`."""

    type: Literal["usage_changed"] = "usage_changed"
    totals: tuple[Usage, ...]
    costs: dict[str, float]  # by name, for those that have a price
