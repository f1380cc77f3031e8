"""A client for the audio routes of an OpenAI-compatible server."""

import asyncio
import io

import httpx
import soundfile
from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError

from schemas.hearing import SPEECH_RATE
from services.runtime.hosts import bearer, is_loopback
from services.runtime.http_errors import RetryPolicy, cannot_be_reached, fix_for_status, redact
from services.speech.pcm import Samples

# A failed request is sent once more, because the user would otherwise have to repeat the words.
RETRIES = RetryPolicy(
    waits_s=(0.3,),
    retries_error=lambda error: isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError),
)
_PLAIN = {"response_format": "json"}


class ServerError(Exception):
    """The failure and its fix, worded to follow "The server" in a sentence."""


class _Language(BaseModel):
    code: str


class Transcription(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    text: str
    language: str | None = None  # only in the verbose format
    languages: list[_Language] | None = None  # from the models that have no such format

    @property
    def spoken_language(self) -> str:
        """A name or a code, or nothing if the server does not say."""
        return (self.language or next((it.code for it in self.languages or ()), "")).lower()


class AudioServer:
    def __init__(
        self, url: str, model: str, key: SecretStr | None, setting: str, timeout_s: float
    ) -> None:
        """`setting` is the prefix of this server's settings, which error messages name."""
        self._model = model
        self._key = key
        self._setting = setting
        self._timeout_s = timeout_s
        self._overrides: dict[str, str] = {}
        self._http = httpx.AsyncClient(
            base_url=url,
            headers=bearer(key),
            # `post` sets one deadline, as a trickle of bytes would reset httpx's timeouts.
            timeout=None,
            limits=httpx.Limits(keepalive_expiry=120),  # spares most turns a TLS handshake
            trust_env=not is_loopback(url),
        )

    async def post(self, route: str, speech: Samples, **fields: str) -> Transcription:
        try:
            async with asyncio.timeout(self._timeout_s):
                response = await self._send_in_a_known_format(route, speech, fields)
        except TimeoutError:
            fix = f"Check {self._setting}_url, or choose a quicker model."
            raise self._error(f"gave no answer in {self._timeout_s:g} s", fix) from None
        except httpx.HTTPError as error:
            fix = f"Check {self._setting}_url, and that the server is running."
            raise self._error(cannot_be_reached(error), fix) from None
        if not response.is_success:
            status = response.status_code
            raise self._error(f"answered {status}: {response.text}", self._fix_for(status))
        try:
            return Transcription.model_validate_json(response.content)
        except ValidationError:
            raise self._error(f"sent no transcript: {response.text}", self._fix_for(404)) from None

    async def _send_in_a_known_format(
        self, route: str, speech: Samples, fields: dict[str, str]
    ) -> httpx.Response:
        """Falls back to plain JSON if the format is refused, and then keeps using plain JSON."""
        fields = {**_PLAIN, **fields, **self._overrides}
        response = await self._send(route, speech, fields)
        if response.status_code in (400, 422) and fields != fields | _PLAIN:
            response = await self._send(route, speech, fields | _PLAIN)
            if response.is_success:
                self._overrides = _PLAIN
        return response

    async def _send(self, route: str, speech: Samples, fields: dict[str, str]) -> httpx.Response:
        wav = io.BytesIO()
        soundfile.write(wav, speech, SPEECH_RATE, format="WAV")
        request = self._http.build_request(
            "POST",
            f"audio/{route}",
            files={"file": ("speech.wav", wav.getvalue(), "audio/wav")},
            data={"model": self._model, **fields},
        )
        return await RETRIES.run(lambda: self._http.send(request))

    def _fix_for(self, status: int) -> str:
        key, model, url = (f"{self._setting}_{it}" for it in ("api_key", "model", "url"))
        if status == 400:
            return f"Check {model}."
        return fix_for_status(status, key=key, model=model, url=url)

    def _error(self, cause: str, fix: str) -> ServerError:
        return ServerError(f"{redact(cause, self._key):.200}. {fix}")
