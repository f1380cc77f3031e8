"""Fetches JSON from one search service, with limits on size, time and attempts."""

import asyncio
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from services.runtime.hosts import is_loopback
from services.runtime.http_errors import TRANSIENT_STATUSES, RetryPolicy, cannot_be_reached
from services.tools.jobs import JobError

MAX_REPLY_BYTES = 2 * 2**20  # Wikipedia allows no longer page
REPLY_TIMEOUT_S = 15.0
_CONNECTION_ERRORS = (httpx.HTTPError, TimeoutError)
RETRIES = RetryPolicy(
    waits_s=(0.3, 1.0),
    retries_error=lambda error: isinstance(error, _CONNECTION_ERRORS),
    longest_wait_s=20.0,  # beyond it, the user would rather hear that the service is busy
)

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
        body = bytearray()
        try:
            response = await RETRIES.run(lambda: self._fetch_into(body, method, request))
        except _CONNECTION_ERRORS as error:
            cause = f"{cannot_be_reached(error, quote=False)}. Is the network up?"
            raise self.failure("can't be reached", f"{cause} {self._check_url}") from None
        if not response.is_success:
            raise self._refusal(response)
        return self._parse(shape, body)

    def failure(self, spoken: str, cause_and_fix: str) -> JobError:
        """Build a failure. Both arguments complete a sentence whose subject is the service."""
        return JobError(f"Sorry, the search service {spoken}.", f"{self._name} {cause_and_fix}")

    async def _fetch_into(
        self, body: bytearray, method: str, request: Mapping[str, Any]
    ) -> httpx.Response:
        body.clear()  # of an earlier attempt
        async with (
            asyncio.timeout(REPLY_TIMEOUT_S),
            self._http.stream(method, self._url, **request) as response,
        ):
            async for data in response.aiter_bytes():
                body += data
                if len(body) > MAX_REPLY_BYTES:
                    cause = f"sent over {MAX_REPLY_BYTES >> 20} MB. {self._check_url}"
                    raise self.failure("sent more than I can read", cause)
        return response

    def _parse(self, shape: type[Shape], body: bytearray) -> Shape:
        try:
            return shape.model_validate_json(body)
        except ValidationError:
            cause = f"did not send search results. {self._check_url}"
            raise self.failure("sent something I can't read", cause) from None

    def _refusal(self, response: httpx.Response) -> JobError:
        status = response.status_code
        busy = status in TRANSIENT_STATUSES
        fix = self._fixes.get(status, "Ask again later." if busy else self._check_url)
        return self.failure("is busy" if busy else "turned me away", f"answered {status}. {fix}")
