"""The realtime API on loopback, from its documentation. It is stricter where the real one is vague.

The model behind it answers whenever it has heard a sound and then a silence. Its nth answer is a
steady tone at `level(n)`, so any sample that is played tells which answer it came from.
"""

import asyncio
import base64
import json
from collections import deque
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
from urllib.parse import parse_qs, urlsplit

import numpy as np
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

STORY = ["Once there was ", "a mill. It stood ", "by a river. ", *["It turned. "] * 9]
PARIS = ["It is ", "Paris."]
TONE = np.sin(2 * np.pi * 400 * np.arange(24_000) / 24_000)


def level(answer):
    return 0.05 * answer


def answers_in(samples):
    """Which answers these samples hold. Fades are passed over."""
    peaks = abs(samples[: len(samples) // 240 * 240]).reshape(-1, 240).max(axis=1) / level(1)
    steady = peaks[1:][(abs(np.diff(peaks)) < 0.01) & (peaks[1:] > 0.9)]
    return set(steady.round().astype(int).tolist())


def floats(text):
    raw = base64.b64decode(text, validate=True)
    require(not raw.startswith(b"RIFF"), "audio is raw PCM, not WAV")
    samples = np.frombuffer(raw, "<f4")
    require(len(samples) and (abs(samples) <= 1).all(), "audio is float32 in -1..1")
    return samples


class Rejected(Exception):
    pass


def require(condition, rule):
    if not condition:
        raise Rejected(rule)


class Worker:
    """One session, from `session.queue_done` on. A frame goes in, and its answers come out."""

    def __init__(self, mode, answers, echoes_ids=True, tokens_per_unit=None):
        self.mode, self.answers = mode, answers
        self.echoes_ids, self.tokens_per_unit = echoes_ids, tokens_per_unit
        self.prompt = self.voice = self.closed_for = None
        self.audio, self.frames, self.forced = [], [], []
        self.answered = 0
        self._saying, self._has_heard = deque(), False

    def speak_up(self):
        self.answered += 1
        self._saying = deque(self.answers.pop(0) if self.answers else [])

    def take(self, frame):
        require(isinstance(frame, str), "every frame is text")
        require(self.closed_for is None, "nothing follows session.close")
        try:
            message = json.loads(frame)
            handlers = {"session.init": self._init, "input.append": self._append}
            return (handlers | {"session.close": self._close})[message["type"]](message)
        except (KeyError, TypeError, ValueError) as error:
            raise Rejected(f"malformed: {error!r}") from None

    def _init(self, message):
        require(self.prompt is None, "one session.init")
        payload = message["payload"]
        require(isinstance(payload, dict), "payload is an object")
        self.prompt = payload.get("system_prompt", "You are a helpful assistant.")
        require(self.prompt.split("\n")[0] == "You are a helpful assistant.", "the first line")
        if "voice" in payload:
            self.voice = floats(payload["voice"]["ref_audio_base64"])
        return [
            {"type": "session.created", "session_id": "x", "mode": "full_duplex", "metrics": {}}
        ]

    def _close(self, message):
        self.closed_for = message["reason"]
        return [{"type": "session.closed", "reason": self.closed_for, "session_id": "x"}]

    def _append(self, message):
        require(self.prompt is not None, "input follows session.init")
        fields = message["input"]
        audio = floats(fields["audio"])
        require(len(audio) == 16_000, "a unit is 16,000 samples")
        frames = [base64.b64decode(it, validate=True) for it in fields.get("video_frames", [])]
        require(self.mode == "video" or not frames, "frames are for video mode")
        require(all(frame.startswith(b"\xff\xd8") for frame in frames), "frames are JPEG")
        forced = fields.get("force_listen", False)
        require(isinstance(forced, bool), "force_listen is a bool")
        self.audio.append(audio)
        self.frames.append(frames)
        self.forced.append(forced)
        common = {"type": "response.output.delta", "server_send_ts": 0.0}
        if self.echoes_ids and "input_id" in fields:
            common["input_id"] = fields["input_id"]
        if self.tokens_per_unit:
            common["metrics"] = {"kv_cache_length": self.tokens_per_unit * len(self.audio)}
        return [common | delta for delta in self._think(audio, forced)]

    def _think(self, audio, forced):
        loud = abs(audio) > 0.02
        self._has_heard |= loud.any()
        if forced:
            self._saying.clear()
        elif self._has_heard and not loud[-4000:].any() and not self._saying:
            self._has_heard = False
            self.speak_up()
        if self._saying:
            yield {"kind": "text", "text": self._saying.popleft()}
            sound = (level(self.answered) * TONE).astype("<f4")
            yield {"kind": "audio", "audio": base64.b64encode(sound.tobytes()).decode()}
        if not self._saying:
            yield {"kind": "listen"}


class Gateway:
    """Each of `failures` is awaited with the socket of one call, before its session."""

    def __init__(self):
        self.answers, self.failures = [], []
        self.echoes_ids, self.tokens_per_unit = True, None
        self.redirect_to = None
        self.workers, self.sockets, self.paths, self.violations = [], [], [], []

    @asynccontextmanager
    async def running(self, tls=None):
        options = {"ssl": tls, "process_request": self._route, "max_size": 2**24}
        async with serve(self._serve, "127.0.0.1", 0, **options) as server:
            port = server.sockets[0].getsockname()[1]
            self.url = f"{'wss' if tls else 'ws'}://127.0.0.1:{port}/v1/realtime"
            yield self
        assert self.violations == []

    def _route(self, socket, request):
        self.paths.append(request.path)
        if urlsplit(request.path).path != "/v1/realtime":
            return socket.respond(HTTPStatus.NOT_FOUND, "")
        if self.redirect_to:
            response = socket.respond(HTTPStatus.FOUND, "")
            response.headers["Location"] = self.redirect_to
            return response
        return None

    async def _serve(self, socket):
        (mode,) = parse_qs(urlsplit(socket.request.path).query).get("mode", ["video"])
        self.sockets.append(socket)
        with suppress(ConnectionClosed):
            try:
                require(mode in ("audio", "video"), "a duplex mode")
                if self.failures:
                    await self.failures.pop(0)(socket)
                await keep_waiting(socket, 0.02)
                await send(socket, type="session.queue_done")
                await self._work(socket, mode)
            except Rejected as rule:
                self.violations.append(str(rule))
                await send(socket, type="session.closed", reason="backend_error")

    async def _work(self, socket, mode):
        worker = Worker(mode, self.answers, self.echoes_ids, self.tokens_per_unit)
        async for frame in socket:
            for message in worker.take(frame):
                if message["type"] == "session.created":
                    self.workers.append(worker)
                    await send(socket, type="from.a.later.version", kind="unknown")
                    await keep_waiting(socket, 0.02)
                await send(socket, **message)
            if worker.closed_for:
                return


async def send(socket, **message):
    await socket.send(json.dumps(message))


async def keep_waiting(socket, seconds):
    with suppress(TimeoutError):
        early = await asyncio.wait_for(socket.recv(), seconds)
        require("session.close" in early, "the client waits to be told to go on")
        await socket.close()
