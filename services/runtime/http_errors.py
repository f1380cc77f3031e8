"""How every HTTP client retries a request, and how it words a failure for the user."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import TypeVar

import httpx
from pydantic import SecretStr

from services.runtime.hosts import why_unreachable

TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})

Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class RetryPolicy:
    waits_s: tuple[float, ...]  # the shortest wait before each retry
    statuses: Collection[int] = TRANSIENT_STATUSES
    retries_error: Callable[[Exception], bool] = lambda error: False
    # A Retry-After header is obeyed up to this limit, and a longer one ends the retries.
    # With None, the header is ignored.
    longest_wait_s: float | None = None

    async def run(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """Repeats `attempt` while it fails transiently, and returns or raises its last outcome."""
        for wait_s in self.waits_s:
            requested_s = 0.0
            try:
                result = await attempt()
            except Exception as error:
                if not self.retries_error(error):
                    raise
            else:
                if (
                    not isinstance(result, httpx.Response)
                    or result.status_code not in self.statuses
                ):
                    return result
                if self.longest_wait_s is not None:
                    requested_s = _retry_after_s(result)
                    if requested_s > self.longest_wait_s:
                        return result
                await result.aclose()
            await asyncio.sleep(max(wait_s, requested_s))
        return await attempt()


def cannot_be_reached(error: Exception, quote: bool = True) -> str:
    """Continues a sentence that begins with the server's name.

    With `quote` off, only the error's type is shown. The same goes for an error in our own request,
    because its message may quote the header that holds the API key.
    """
    quote = quote and not isinstance(error, httpx.LocalProtocolError)
    return f"cannot be reached ({why_unreachable(error) if quote else type(error).__name__})"


def fix_for_status(status: int, *, key: str, model: str, url: str) -> str:
    """What to do about an OpenAI-compatible server's error. The keywords name the settings."""
    return {
        401: f"Check {key}.",
        403: f"Check {key}.",
        404: f"Check {model}, and {url}, which usually ends in /v1.",
        429: "Wait a moment, or check the account's quota.",
    }.get(status, "The server's log should say why.")


def redact(text: str, key: SecretStr | None) -> str:
    """Puts a server's message on one line, and hides the API key if the message quotes it."""
    if key and (secret := key.get_secret_value().strip()):
        text = text.replace(secret, "***")
    return " ".join(text.split())


def _retry_after_s(response: httpx.Response) -> float:
    """The header holds seconds or a date. One that is missing or malformed asks for no wait."""
    value = response.headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
