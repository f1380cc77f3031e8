"""The only TCP sockets of the bus. Both ends prove their keys, and all is encrypted."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import zmq
import zmq.asyncio
from zmq.auth.asyncio import AsyncioAuthenticator

from services.runtime.bus import bounded

EVERY_INTERFACE = "*"
_HANDSHAKE_MS = 5000
_CONNECT_MS = 500  # the kernel would wait ever longer between tries, and miss a network's return
_REDIAL_MS = 100
_KEEPALIVE_S = 10  # after which the kernel looks whether an abandoned connection is dead


def new_secret_key() -> str:
    return zmq.curve_keypair()[1].decode()


def public_key(secret_key: str) -> str:
    return zmq.curve_public(secret_key.encode()).decode()


@contextmanager
def listening(
    interface: str, port: int, secret_key: str, allowed: Collection[str]
) -> Iterator[zmq.asyncio.Socket]:
    """Admits the holders of the `allowed` public keys, and so nobody if there are none."""
    with zmq.asyncio.Context() as context:  # a context has one authenticator
        guard = AsyncioAuthenticator(context)
        guard.certs = {"*": {key.encode(): True for key in allowed}}
        guard.start()  # first, as without it any key would do
        try:
            with bounded(context.socket(zmq.ROUTER)) as socket:
                socket.curve_server = True
                socket.curve_secretkey = secret_key.encode()
                socket.handshake_ivl = _HANDSHAKE_MS
                socket.tcp_keepalive = True
                socket.tcp_keepalive_idle = _KEEPALIVE_S
                socket.bind(f"tcp://{interface}:{port}")
                yield socket
        finally:
            guard.stop()


@contextmanager
def dialling(
    host: str, port: int, secret_key: str, their_key: str, immediate: bool = True
) -> Iterator[zmq.asyncio.Socket]:
    """If `immediate`, it is writable only once admitted, and a hang-up drops what is unread."""
    # Not the bus's context, whose one thread would be held up while a name is looked up.
    with bounded(zmq.asyncio.Context.instance().socket(zmq.DEALER)) as socket:
        socket.curve_secretkey = secret_key.encode()
        socket.curve_publickey = public_key(secret_key).encode()
        socket.curve_serverkey = their_key.encode()
        socket.immediate = immediate
        socket.connect_timeout = _CONNECT_MS
        socket.reconnect_ivl = _REDIAL_MS
        socket.connect(f"tcp://{host}:{port}")
        yield socket
