"""The only TCP sockets of the bus. Both ends prove their keys, and all is encrypted."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import zmq
import zmq.asyncio
from zmq.auth.asyncio import AsyncioAuthenticator

from services.runtime.bus import bounded

EVERY_INTERFACE = "*"
_HANDSHAKE_MS = 5000
# The kernel would wait longer and longer between attempts, and be slow to notice that the network
# is back.
_CONNECT_MS = 500
_RECONNECT_MS = 100
_KEEPALIVE_S = 10  # after this long, the kernel checks whether an idle connection is dead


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
        authenticator = AsyncioAuthenticator(context)
        authenticator.certs = {"*": {key.encode(): True for key in allowed}}
        authenticator.start()  # before binding, because without it any key would be accepted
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
            authenticator.stop()


@contextmanager
def connecting(
    host: str, port: int, secret_key: str, their_key: str, immediate: bool = True
) -> Iterator[zmq.asyncio.Socket]:
    """With `immediate`, it is writable only once admitted, and a disconnect drops unread data."""
    # This avoids the bus's context, whose only thread a DNS lookup would block.
    with bounded(zmq.asyncio.Context.instance().socket(zmq.DEALER)) as socket:
        socket.curve_secretkey = secret_key.encode()
        socket.curve_publickey = public_key(secret_key).encode()
        socket.curve_serverkey = their_key.encode()
        socket.immediate = immediate
        socket.connect_timeout = _CONNECT_MS
        socket.reconnect_ivl = _RECONNECT_MS
        socket.connect(f"tcp://{host}:{port}")
        yield socket
