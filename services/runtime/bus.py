"""The bus: everyone publishes into one hub and subscribes out of it.

One hub gives all subscribers the same order of events, so an effect never overtakes its cause.
Publishing never blocks. A subscriber that falls `QUEUE_LIMIT` messages behind loses the newest,
and says so when it sees the gap in their numbers.
"""

import asyncio
import logging
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import zmq
import zmq.asyncio

from schemas.base import Event
from schemas.codec import MAX_MESSAGE_BYTES, BadMessage, Envelope, decode, encode
from schemas.system import Ping

log = logging.getLogger(__name__)

QUEUE_LIMIT = 10_000  # messages: five minutes of speech
_RETRY_MS = 25


@dataclass(frozen=True)
class Address:
    inbound: str
    outbound: str

    @classmethod
    def ipc(cls, folder: Path) -> Self:
        return cls(f"ipc://{folder}/bus-in", f"ipc://{folder}/bus-out")

    @classmethod
    def inproc(cls) -> Self:
        name = uuid.uuid4().hex
        return cls(f"inproc://{name}-in", f"inproc://{name}-out")


def _socket(kind: int) -> zmq.Socket[bytes]:
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.linger = 0
    socket.hwm = QUEUE_LIMIT
    socket.maxmsgsize = MAX_MESSAGE_BYTES
    socket.reconnect_ivl = _RETRY_MS
    return socket


def _topic(event: type[Event]) -> bytes:
    return f"{event.topic()}.".encode()  # the stop keeps one name from matching a longer one


@contextmanager
def hub(address: Address) -> Iterator[None]:
    """Forward events, outside the interpreter's lock, for as long as the block lasts."""
    control = f"inproc://control-{uuid.uuid4().hex}"
    with (
        _socket(zmq.SUB) as inbound,
        _socket(zmq.PUB) as outbound,
        _socket(zmq.PAIR) as steered,
        _socket(zmq.PAIR) as steering,
    ):
        inbound.subscribe(b"")
        inbound.bind(address.inbound)
        outbound.bind(address.outbound)
        steered.bind(control)
        steering.connect(control)
        thread = threading.Thread(
            target=zmq.proxy_steerable, args=(inbound, outbound, None, steered), daemon=True
        )
        thread.start()
        try:
            yield
        finally:
            steering.send(b"TERMINATE")
            thread.join()


class Bus:
    """One participant's connection. Use it from the event loop's thread only."""

    def __init__(self, address: Address, source: str) -> None:
        self.source = source
        self.bad_messages = 0
        self.lost_messages = 0
        self._sent: Counter[type[Event]] = Counter()
        self._last_seen: dict[tuple[str, type[Event]], int] = {}
        self._backlog: deque[Envelope] = deque(maxlen=QUEUE_LIMIT)
        self._out = _socket(zmq.PUB)
        self._out.connect(address.inbound)
        self._sub = _socket(zmq.SUB)
        self._sub.connect(address.outbound)
        self._in = zmq.asyncio.Socket.from_socket(self._sub)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._in.close()
        self._out.close()

    def publish(self, event: Event) -> None:
        kind = type(event)
        self._sent[kind] += 1
        envelope = Envelope(source=self.source, seq=self._sent[kind], time=time.time(), event=event)
        self._out.send_multipart([_topic(kind), encode(envelope)])

    async def join(self, events: Iterable[type[Event]] = ()) -> None:
        """Subscribe, and return once a round trip shows that nothing sent later will be missed."""
        for kind in events:
            self._in.subscribe(_topic(kind))
        ping = Ping(nonce=uuid.uuid4().hex)
        self._in.subscribe(_topic(Ping))  # last, so its arrival vouches for the others
        wait_s = 0.002
        while True:
            self.publish(ping)
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    await self._await_echo(ping)
                self._in.unsubscribe(_topic(Ping))
                return
            wait_s = min(2 * wait_s, _RETRY_MS / 1000)

    async def receive(self) -> Envelope:
        """The next event subscribed to. Cancelling the wait loses nothing."""
        if self._backlog:
            return self._backlog.popleft()
        while isinstance((envelope := await self._next()).event, Ping):
            pass
        return envelope

    def __aiter__(self) -> Self:
        return self

    __anext__ = receive

    async def _await_echo(self, ping: Ping) -> None:
        while (envelope := await self._next()).event != ping:
            if not isinstance(envelope.event, Ping):
                self._backlog.append(envelope)

    async def _next(self) -> Envelope:
        while True:
            # Wait and read apart: a read that is cancelled as it completes drops its message.
            await self._in.poll()
            frames = await self._in.recv_multipart()
            try:
                envelope = decode(frames[-1])
            except BadMessage as error:
                self.bad_messages += 1
                log.warning("dropped a bad message on %.60r: %.300s", frames[0], error)
            else:
                self._count_gap(envelope)
                return envelope

    def _count_gap(self, envelope: Envelope) -> None:
        kind = type(envelope.event)
        missed = envelope.seq - self._last_seen.get((envelope.source, kind), envelope.seq) - 1
        self._last_seen[envelope.source, kind] = envelope.seq
        if missed > 0 and kind is not Ping:
            self.lost_messages += missed
            log.warning("lost %d %s from %s", missed, kind.topic(), envelope.source)
