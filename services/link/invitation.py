"""Pairing. An invitation is a key that opens one port, once, and is never written to disk.

It also holds the main machine's public key, so neither side can be impersonated. The machine that
uses it makes its permanent key itself, and sends only the public half.
"""

import asyncio
import base64
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

import zmq
import zmq.asyncio
from zmq.utils import z85

from schemas.codec import BadMessage
from services.link import wire
from services.link.curve import connecting, new_secret_key, public_key
from services.storage.pairing import Joined, PairingError

VALID_S = 600
ANSWER_S = 8
_LINGER_MS = 2000  # lets the answer be sent before the port is closed
_ADDRESS = r"(?P<host>[A-Za-z0-9][A-Za-z0-9.-]{0,252})(?::(?P<port>[1-9][0-9]{0,4}))?"
_INVITATION = re.compile(rf"(?:\S*(?:deskmate|start)join)?{_ADDRESS}/(?P<keys>[A-Za-z0-9_-]{{86}})")
_LAST_PORT = 65535


@dataclass(frozen=True)
class Invitation:
    host: str
    port: int
    main_public_key: str
    secret_key: str = field(repr=False)

    def __str__(self) -> str:
        keys = base64.urlsafe_b64encode(z85.decode(self.main_public_key + self.secret_key))
        return f"{self.host}:{self.port}/{keys.decode().rstrip('=')}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Accepts it as pasted: with or without the command, in quotes, or wrapped over lines."""
        found = _INVITATION.fullmatch(re.sub(r"[\s'\"`\ufeff]", "", text))
        if not found or not found["port"] or int(found["port"]) > _LAST_PORT:
            raise PairingError(
                "That is not a whole invitation. Copy the line that `deskmate pair` prints on "
                "the main machine."
            )
        keys = z85.encode(base64.urlsafe_b64decode(found["keys"] + "==")).decode()
        return cls(found["host"], int(found["port"]), keys[:40], keys[40:])


def parse_address(text: str) -> tuple[str, int | None]:
    found = re.fullmatch(_ADDRESS, text.strip())
    if not found or int(found["port"] or 0) > _LAST_PORT:
        raise PairingError(
            f"{text!r} is not an address. Give an IPv4 address or a host name, and if you like a "
            "port, as in 192.168.1.20:8766."
        )
    return found["host"], int(found["port"]) if found["port"] else None


def as_name(text: str) -> str:
    """A name that is safe in any terminal, page or command."""
    words = re.findall("[a-z0-9]+", text.lower().partition(".")[0])
    return "-".join(words)[:28] or "machine"


async def receive(
    socket: zmq.asyncio.Socket, admit: Callable[[wire.JoinRequest], wire.Assignment]
) -> wire.Assignment:
    """The main machine's side: waits for the one join request, and answers it."""
    if not await socket.poll(1000 * VALID_S):
        raise PairingError(f"No machine joined in {VALID_S // 60} minutes. Run this again.")
    peer, *frames = await socket.recv_multipart()
    socket.linger = _LINGER_MS
    try:
        assignment = admit(_parse_join_request(frames))
    except PairingError as error:
        await socket.send_multipart([peer, *wire.frames_of(wire.Rejection(reason=str(error)))])
        raise
    await socket.send_multipart([peer, *wire.frames_of(assignment)])
    return assignment


def _parse_join_request(frames: list[bytes]) -> wire.JoinRequest:
    with suppress(BadMessage):
        message = wire.parse_control(frames)
        if isinstance(message, wire.JoinRequest) and message.vocabulary == wire.schema_digest():
            return message
    raise PairingError(wire.OTHER_VERSION)


async def accept(invitation: Invitation, host_name: str) -> Joined:
    """The joining machine's side: sends the join request, and returns the pairing to save."""
    host, port, their_key = invitation.host, invitation.port, invitation.main_public_key
    key = new_secret_key()
    request = wire.JoinRequest(
        vocabulary=wire.schema_digest(), host_name=as_name(host_name), public_key=public_key(key)
    )
    try:
        # The main machine disconnects as soon as it has answered.
        with connecting(host, port, invitation.secret_key, their_key, immediate=False) as socket:
            async with asyncio.timeout(ANSWER_S):
                await socket.send_multipart(wire.frames_of(request))
                answer = wire.parse_control(await socket.recv_multipart())
    except TimeoutError:
        raise PairingError(
            f"{host}:{port} did not accept the invitation. It works once, while `deskmate pair` "
            "waits. If that still does, check the address, and that no firewall closes the port."
        ) from None
    if not isinstance(answer, wire.Assignment):
        raise PairingError(
            answer.reason if isinstance(answer, wire.Rejection) else wire.OTHER_VERSION
        )
    assignment = answer.model_dump(exclude={"note", "restart"})
    return Joined(
        **assignment, host=host, port=port, our_secret_key=key, their_public_key=their_key
    )
