"""Adds up what the conversation has consumed, and warns once at the token cap."""

from collections.abc import Iterable, Mapping

from schemas.system import Notice
from schemas.usage import Price, Usage, UsageChanged
from services.runtime.service import Publish


class UsageMeter:
    def __init__(
        self, totals: Iterable[Usage], prices: Mapping[str, Price], token_cap: int, emit: Publish
    ) -> None:
        self.totals = {usage.name: usage for usage in totals}
        self._prices = {name.lower(): price for name, price in prices.items()}
        self._token_cap = token_cap
        self._emit = emit

    def add(self, usage: Usage) -> None:
        tokens_before = self._tokens()
        before = self.totals.get(usage.name, Usage(name=usage.name))
        sums = {key: getattr(before, key) + more for key, more in usage if key != "name"}
        self.totals[usage.name] = Usage(name=usage.name, **sums)
        if tokens_before < self._token_cap <= self._tokens():
            text = f"This conversation has used over {self._token_cap:,} tokens"
            self._emit(Notice(text=f"{text} (the token_cap setting)."))
        self.publish()

    def publish(self) -> None:
        costs = {
            name: _cost(usage, price)
            for name, usage in self.totals.items()
            if (price := self._prices.get(name.lower()))
        }
        self._emit(UsageChanged(totals=tuple(self.totals.values()), costs=costs))

    def _tokens(self) -> int:
        return sum(usage.prompt_tokens + usage.completion_tokens for usage in self.totals.values())


def _cost(usage: Usage, price: Price) -> float:
    return (
        usage.prompt_tokens * price.per_million_prompt_tokens / 1e6
        + usage.completion_tokens * price.per_million_completion_tokens / 1e6
        + usage.audio_s * price.per_audio_minute / 60
        + usage.searches * price.per_search
    )
