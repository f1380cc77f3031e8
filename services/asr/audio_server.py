"""A client for the audio routes of an OpenAI-compatible server."""

import asyncio
import io
from contextlib import suppress

import httpx
import soundfile
from pydantic import BaseModel, ConfigDict, SecretStr, ValidationError

from schemas.hearing import SPEECH_RATE
from services.runtime.hosts import bearer, is_loopback
from services.speech.pcm import Samples

RETRY_AFTER_S = 0.3
_PLAIN = {"response_format": "json"}
_PASSING = (408, 429, 500, 502, 503, 504)
_CURES = {
    400: "Check {}_model.",
    401: "Check {}_api_key.",
    403: "Check {}_api_key.",
    404: "Check {0}_model, and {0}_url, which usually ends in /v1.",
    429: "Wait a moment, or check the account's quota.",
}


class ServerError(Exception):
    """What the server did, and the cure. It follows "The server" in a sentence."""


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
        """`setting` is how the names of its settings begin, for the cures."""
        self._model = model
        self._key = key
        self._setting = setting
        self._timeout_s = timeout_s
        self._overrides: dict[str, str] = {}
        self._http = httpx.AsyncClient(
            base_url=url,
            headers=bearer(key),
            timeout=None,  # one deadline covers it all, as a trickle would reset each of httpx's
            limits=httpx.Limits(keepalive_expiry=120),  # spares most turns a TLS handshake
            trust_env=not is_loopback(url),
        )

    async def post(self, route: str, speech: Samples, **fields: str) -> Transcription:
        try:
            async with asyncio.timeout(self._timeout_s):
                response = await self._send_in_a_known_format(route, speech, fields)
        except TimeoutError:
            cure = "Check {}_url, or choose a quicker model."
            raise self._error(f"gave no answer in {self._timeout_s:g} s", cure) from None
        except httpx.HTTPError as error:
            cause = f"cannot be reached ({str(error) or type(error).__name__})"
            raise self._error(cause, "Check {}_url, and that the server is running.") from None
        if not response.is_success:
            cure = _CURES.get(response.status_code, "The server's log should say why.")
            raise self._error(f"answered {response.status_code}: {response.text}", cure)
        try:
            return Transcription.model_validate_json(response.content)
        except ValidationError:
            raise self._error(f"sent no transcript: {response.text}", _CURES[404]) from None

    async def _send_in_a_known_format(
        self, route: str, speech: Samples, fields: dict[str, str]
    ) -> httpx.Response:
        """The plain format is kept to once it has been accepted in place of another."""
        fields = {**_PLAIN, **fields, **self._overrides}
        response = await self._send(route, speech, fields)
        if response.status_code in (400, 422) and fields != fields | _PLAIN:
            response = await self._send(route, speech, fields | _PLAIN)
            if response.is_success:
                self._overrides = _PLAIN
        return response

    async def _send(self, route: str, speech: Samples, fields: dict[str, str]) -> httpx.Response:
        """Tries twice, as the speaker would otherwise have to say it again."""
        wav = io.BytesIO()
        soundfile.write(wav, speech, SPEECH_RATE, format="WAV")
        request = self._http.build_request(
            "POST",
            f"audio/{route}",
            files={"file": ("speech.wav", wav.getvalue(), "audio/wav")},
            data={"model": self._model, **fields},
        )
        with suppress(httpx.NetworkError, httpx.RemoteProtocolError):
            response = await self._http.send(request)
            if response.status_code not in _PASSING:
                return response
        await asyncio.sleep(RETRY_AFTER_S)
        return await self._http.send(request)

    def _error(self, cause: str, cure: str) -> ServerError:
        if self._key:
            cause = cause.replace(self._key.get_secret_value().strip(), "***")
        return ServerError(f"{' '.join(cause.split()):.200}. {cure.format(self._setting)}")
