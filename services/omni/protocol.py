"""The gateway's JSON messages. Unknown types and fields are ignored, as its documentation asks."""

import base64
import json
from typing import Final

import numpy as np
from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from services.speech.pcm import Samples

OUTPUT_RATE: Final = 24_000  # Hz
_EXPLANATIONS = {
    "queue_full": "its queue is full",
    "worker_busy": "it has no free worker",
    "session_failed": "it cannot reach its worker",
    "timeout": "the session reached its time cap",
    "backend_error": "its engine failed",
    "server_shutdown": "it is shutting down",
}


class GatewayError(Exception):
    """The session ended or never began. The message completes "The gateway is unavailable: ..."."""


class _Metrics(BaseModel):
    kv_cache_length: int | None = None


class _Cause(BaseModel):
    code: str | int | None = None
    message: str | None = None


class GatewayMessage(BaseModel):
    type: str
    kind: str | None = None
    text: str | None = None
    audio: Base64Bytes | None = None
    input_id: str | int | None = None
    metrics: _Metrics | None = None
    position: int | None = None
    estimated_wait_s: float | None = Field(default=None, allow_inf_nan=False)
    reason: str | None = None
    error: _Cause | None = None
    diagnostic: _Cause | None = None

    @property
    def samples(self) -> Samples:
        audio = self.audio or b""
        samples: Samples = np.frombuffer(audio, "<f4", len(audio) // 4).clip(-1, 1)
        return np.nan_to_num(samples)

    @property
    def unit(self) -> int | None:
        """The number of the input that this answers, if the gateway says."""
        echo = str(self.input_id)
        return int(echo) if echo.isdecimal() and len(echo) < 10 else None

    @property
    def failure(self) -> GatewayError | None:
        if self.type not in ("error", "session.closed"):
            return None
        cause = self.error or self.diagnostic or _Cause()
        code = str(self.reason or cause.code)
        detail = f" ({cause.message:.200})" if cause.message else ""
        return GatewayError(_EXPLANATIONS.get(code, f"it ended with {code!r:.60}") + detail)


def read(frame: str | bytes) -> GatewayMessage:
    try:
        return GatewayMessage.model_validate_json(frame)
    except ValidationError:
        raise GatewayError(f"it sent {frame[:60]!r}, which is not this API's") from None


def session_init(prompt: str, voice: Samples | None) -> str:
    payload: dict[str, object] = {"system_prompt": prompt}
    if voice is not None:
        payload["voice"] = {"ref_audio_base64": _floats(voice)}
    return json.dumps({"type": "session.init", "payload": payload})


def input_append(unit: int, audio: Samples, jpeg: bytes | None, force_listen: bool) -> str:
    fields = {"input_id": str(unit), "audio": _floats(audio), "force_listen": force_listen}
    if jpeg:
        fields["video_frames"] = [base64.b64encode(jpeg).decode()]
    return json.dumps({"type": "input.append", "input": fields})


def session_close() -> str:
    return json.dumps({"type": "session.close", "reason": "user_stop"})


def _floats(samples: Samples) -> str:
    return base64.b64encode(samples.astype("<f4").tobytes()).decode()
