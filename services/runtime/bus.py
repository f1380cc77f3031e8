"""The bus: everyone publishes into one hub and subscribes out of it.

One hub gives all subscribers the same order of events, so an effect never overtakes its cause.
Publishing never blocks. A subscriber that falls `QUEUE_LIMIT` messages behind loses the newest,
and logs it when it sees the gap in their sequence numbers. `Work` also goes through a queue in the
hub, where it waits until one worker takes it.
"""

import asyncio
import itertools
import logging
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import zmq
import zmq.asyncio

from schemas.base import Event, Work
from schemas.codec import MAX_MESSAGE_BYTES, BadMessage, Envelope, decode, encode
from schemas.system import Heartbeat, Ping, StateRequested

log = logging.getLogger(__name__)

QUEUE_LIMIT = 10_000  # messages: five minutes of speech
MAX_SEQUENCES = 500  # sequences checked for gaps; each command that is run adds new ones
_RETRY_MS = 25
_FAST_PINGS, _SLOW_PING_S = 200, 0.2  # a hub on another machine may be down for hours
_REPEATED = (Ping, Heartbeat, StateRequested)  # these are sent again, so a missed one is harmless
_SOCKET_NAMES = ("bus-in", "bus-out", "work-in", "work-out")

AnySocket = TypeVar("AnySocket", bound=zmq.Socket[Any])


@dataclass(frozen=True)
class Address:
    inbound: str
    outbound: str
    work_inbound: str
    work_outbound: str

    @classmethod
    def ipc(cls, folder: Path) -> Self:
        return cls(*(f"ipc://{folder}/{name}" for name in _SOCKET_NAMES))

    @classmethod
    def inproc(cls) -> Self:
        prefix = uuid.uuid4().hex
        return cls(*(f"inproc://{prefix}-{name}" for name in _SOCKET_NAMES))


def new_socket(kind: int) -> zmq.Socket[bytes]:
    return bounded(zmq.Context.instance().socket(kind))


def new_reader(kind: int) -> zmq.asyncio.Socket:
    return bounded(zmq.asyncio.Socket(zmq.Context.instance(), kind))


def bounded(socket: AnySocket) -> AnySocket:
    socket.linger = 0
    socket.hwm = QUEUE_LIMIT
    socket.maxmsgsize = MAX_MESSAGE_BYTES
    socket.reconnect_ivl = _RETRY_MS
    return socket


def topic_of(event: type[Event]) -> bytes:
    return f"{event.topic()}.".encode()  # the dot stops a name from matching a longer one


def frames_of(envelope: Envelope) -> list[bytes]:
    return [topic_of(type(envelope.event)), encode(envelope)]


@contextmanager
def hub(address: Address) -> Iterator[None]:
    """Forward events and work, outside the interpreter's lock, for as long as the block lasts."""
    with (
        new_socket(zmq.SUB) as events_in,
        new_socket(zmq.PUB) as events_out,
        new_socket(zmq.PULL) as work_in,
        new_socket(zmq.PUSH) as work_out,
    ):
        events_in.subscribe(b"")
        events_in.bind(address.inbound)
        events_out.bind(address.outbound)
        work_in.bind(address.work_inbound)
        work_out.bind(address.work_outbound)
        with _forwarding(events_in, events_out), _forwarding(work_in, work_out):
            yield


@contextmanager
def _forwarding(source: zmq.Socket[bytes], target: zmq.Socket[bytes]) -> Iterator[None]:
    control = f"inproc://control-{uuid.uuid4().hex}"
    with new_socket(zmq.PAIR) as steered, new_socket(zmq.PAIR) as steering:
        steered.bind(control)
        steering.connect(control)
        thread = threading.Thread(
            target=zmq.proxy_steerable, args=(source, target, None, steered), daemon=True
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
        self._out = new_socket(zmq.PUB)
        self._out.connect(address.inbound)
        self._in = new_reader(zmq.SUB)
        self._in.connect(address.outbound)
        self._work_out = new_socket(zmq.PUSH)
        self._work_out.connect(address.work_inbound)
        self._work_in = new_reader(zmq.PULL)
        self._work_address = address.work_outbound
        self._poller = zmq.asyncio.Poller()
        for reader in (self._in, self._work_in):
            self._poller.register(reader, zmq.POLLIN)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for socket in (self._in, self._work_in, self._out, self._work_out):
            socket.close()

    def publish(self, event: Event) -> None:
        kind = type(event)
        self._sent[kind] += 1
        envelope = Envelope(source=self.source, seq=self._sent[kind], time=time.time(), event=event)
        frames = frames_of(envelope)
        # The hub would disconnect on a larger message, and later messages would be lost too.
        if len(frames[1]) > MAX_MESSAGE_BYTES:
            self.bad_messages += 1
            log.error("did not send a %s of over %d MiB", kind.topic(), MAX_MESSAGE_BYTES >> 20)
            return
        self._out.send_multipart(frames)
        if isinstance(event, Work):
            self._work_out.send_multipart(frames, zmq.DONTWAIT)

    def take_work(self) -> None:
        """Become a worker: `receive` now also gives this participant's share of the `Work`."""
        self._work_in.connect(self._work_address)

    async def join(
        self,
        events: Iterable[type[Event]] = (),
        meanwhile: Callable[[Event], None] = lambda _: None,
    ) -> None:
        """Subscribe, and return once a round trip shows that nothing sent later will be missed.

        Events that arrive during the wait are kept for `receive`, and also passed to `meanwhile`.
        """
        for kind in events:
            self._in.subscribe(topic_of(kind))
        ping = Ping(nonce=uuid.uuid4().hex)
        # This is subscribed to last, so its arrival proves that the other subscriptions work.
        self._in.subscribe(topic_of(Ping))
        wait_s = 0.002
        for count in itertools.count():
            self.publish(ping)
            with suppress(TimeoutError):
                async with asyncio.timeout(wait_s):
                    await self._await_echo(ping, meanwhile)
                self._in.unsubscribe(topic_of(Ping))
                return
            wait_s = min(2 * wait_s, _RETRY_MS / 1000 if count < _FAST_PINGS else _SLOW_PING_S)

    async def receive(self) -> Envelope:
        """Returns the next subscribed event. Cancelling the wait loses nothing."""
        if self._backlog:
            return self._backlog.popleft()
        while isinstance((envelope := await self._next()).event, Ping):
            pass
        return envelope

    def __aiter__(self) -> Self:
        return self

    __anext__ = receive

    async def _await_echo(self, ping: Ping, meanwhile: Callable[[Event], None]) -> None:
        while (envelope := await self._next()).event != ping:
            if not isinstance(envelope.event, Ping):
                self._backlog.append(envelope)
                meanwhile(envelope.event)

    async def _next(self) -> Envelope:
        while True:
            # Poll first and then read, because a read that is cancelled as it completes drops its
            # message.
            (reader, _), *_ = await self._poller.poll()
            frames = await reader.recv_multipart()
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
        missed = envelope.seq - self._last_seen.pop((envelope.source, kind), envelope.seq) - 1
        self._last_seen[envelope.source, kind] = envelope.seq
        if len(self._last_seen) > MAX_SEQUENCES:
            del self._last_seen[next(iter(self._last_seen))]  # the least recently seen
        if missed > 0 and kind not in _REPEATED:
            self.lost_messages += missed
            log.warning("lost %d %s from %s", missed, kind.topic(), envelope.source)
