"""Fetches JSON from one search service, with limits on size, time and attempts."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from services.runtime.hosts import is_loopback
from services.tools.jobs import Failure

LARGEST_REPLY = 2 * 2**20  # bytes; Wikipedia allows no longer page
REPLY_TIMEOUT_S = 15.0
RETRY_WAITS_S = (0.3, 1.0)
MAX_RETRY_WAIT_S = 20.0  # beyond it, the user would rather hear that the service is busy
_TRANSIENT = (408, 429, 500, 502, 503, 504)

Shape = TypeVar("Shape", bound=BaseModel)


def user_agent(contact: str | None = None) -> str:
    """Build the User-Agent that Wikimedia asks for. It throttles clients that give no contact."""
    whose = f" ({contact})" if contact else ""
    return f"Deskmate/{version('deskmate')}{whose} httpx/{httpx.__version__}"


class Endpoint:
    def __init__(self, name: str, url: str, setting: str, fixes: Mapping[int, str]) -> None:
        """`setting` names the setting that holds `url`. `fixes` gives advice by HTTP status."""
        self._name = name
        self._url = url
        self._check_url = f"Check {setting}."
        self._fixes = {429: "Wait a minute and ask again.", **fixes}
        self._http = httpx.AsyncClient(
            headers={"User-Agent": user_agent()}, timeout=None, trust_env=not is_loopback(url)
        )

    async def fetch(self, shape: type[Shape], method: str, **request: Any) -> Shape:
        waits_s = list(RETRY_WAITS_S)
        while True:
            try:
                response, body = await self._fetch_once(method, request)
            except (httpx.HTTPError, TimeoutError) as error:
                wait_s = 0.0
                # Only the error's name: its message may quote the header that holds the key.
                cause = f"does not answer ({type(error).__name__}). Is the network up?"
                failure = self.failure("can't be reached", f"{cause} {self._check_url}")
            else:
                if response.is_success:
                    return self._parse(shape, body)
                wait_s, failure = _retry_after_s(response), self._refusal(response)
                if response.status_code not in _TRANSIENT:
                    raise failure
            if not waits_s or wait_s > MAX_RETRY_WAIT_S:
                raise failure
            await asyncio.sleep(max(wait_s, waits_s.pop(0)))

    def failure(self, spoken: str, cause_and_fix: str) -> Failure:
        """Build a failure. Both arguments complete a sentence whose subject is the service."""
        return Failure(f"Sorry, the search service {spoken}.", f"{self._name} {cause_and_fix}")

    async def _fetch_once(
        self, method: str, request: Mapping[str, Any]
    ) -> tuple[httpx.Response, bytearray]:
        body = bytearray()
        async with (
            asyncio.timeout(REPLY_TIMEOUT_S),
            self._http.stream(method, self._url, **request) as response,
        ):
            async for data in response.aiter_bytes():
                body += data
                if len(body) > LARGEST_REPLY:
                    cause = f"sent over {LARGEST_REPLY >> 20} MB. {self._check_url}"
                    raise self.failure("sent more than I can read", cause)
        return response, body

    def _parse(self, shape: type[Shape], body: bytearray) -> Shape:
        try:
            return shape.model_validate_json(body)
        except ValidationError:
            cause = f"did not send search results. {self._check_url}"
            raise self.failure("sent something I can't read", cause) from None

    def _refusal(self, response: httpx.Response) -> Failure:
        status = response.status_code
        busy = status in _TRANSIENT
        fix = self._fixes.get(status, "Ask again later." if busy else self._check_url)
        return self.failure("is busy" if busy else "turned me away", f"answered {status}. {fix}")


def _retry_after_s(response: httpx.Response) -> float:
    after = response.headers.get("retry-after", "")
    with suppress(ValueError):
        if after.isdecimal():
            return float(after)
        return parsedate_to_datetime(after).timestamp() - time.time()
    return 0.0
