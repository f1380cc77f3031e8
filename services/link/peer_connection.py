"""The main machine's end of the connection to one paired machine.

It takes part in the bus on that machine's behalf. Nothing is queued while the machine is
disconnected.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from datetime import datetime

import zmq
import zmq.asyncio

from schemas.codec import BadMessage, Envelope, decode
from schemas.listening import ListeningChanged
from schemas.system import Heartbeat
from services.link import wire
from services.link.curve import listening
from services.link.lease import PULSE_S, Lease
from services.link.remote_services import RemoteServices
from services.runtime.bus import Address, frames_of, new_reader, new_socket
from services.runtime.clocks import uptime
from services.runtime.processes import PROCESSES, with_role
from services.runtime.settings import Settings
from services.runtime.shell import RETRY_UNAVAILABLE_S
from services.storage.listening import load_choice, save_mute
from services.storage.pairing import Admitted
from services.storage.segment_numbers import steady_time

log = logging.getLogger(__name__)


class PeerConnection:
    def __init__(
        self, machine: Admitted, settings: Settings, on_change: Callable[[], None]
    ) -> None:
        self.machine = machine
        turned_on = [name for name in machine.services if PROCESSES[name].wanted(settings)]
        self.remote = RemoteServices(machine.name, turned_on, uptime())
        self._assignment = wire.Assignment.of(machine.name, machine.services, settings)
        self._settings = settings
        self._on_change = on_change
        self._muted: bool | None = None  # as last saved on this machine
        self._peer: bytes | None = None
        self._lease = Lease(0)
        self._topics: set[bytes] = set()
        address = Address.ipc(settings.paths.run)
        self._to_hub = new_socket(zmq.PUB)
        self._to_hub.connect(address.inbound)
        self._events = new_reader(zmq.SUB)
        self._events.connect(address.outbound)
        self._work = new_reader(zmq.PULL)
        if set(with_role("job_worker")) & set(machine.services):
            self._work.connect(address.work_outbound)

    async def run(self) -> None:
        with self._to_hub, self._events, self._work:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._forward(self._events, wire.EVENT))
                tasks.create_task(self._forward(self._work, wire.WORK))
                tasks.create_task(self._pulse_loop())
                await self._listen()

    def restart(self, service: str, settings: Settings, now: float) -> None:
        """A disconnected machine gets the new settings when it reconnects."""
        self._assignment = wire.Assignment.of(self.machine.name, self.machine.services, settings)
        if self._is_connected(now):
            self._send(wire.frames_of(self._assignment.model_copy(update={"restart": service})))
            self.remote.restarting(service, now)
            self._on_change()
        self.publish_substitute_beats(now)

    def publish_substitute_beats(self, now: float) -> None:
        for beat in self.remote.substitute_beats(now):
            self._publish(Envelope(source=beat.service, seq=0, time=time.time(), event=beat))

    async def _listen(self) -> None:
        it = self.machine
        while True:
            try:
                socket = listening(it.interface, it.port, it.our_secret_key, [it.their_public_key])
                with socket as self._socket:
                    await self._receive_messages()
            except zmq.ZMQError as error:
                fix = f"Free it, or pair again after `deskmate unpair {it.name}`."
                self._disconnect(f"{it.interface}:{it.port} cannot be opened: {error}. {fix}")
                await asyncio.sleep(RETRY_UNAVAILABLE_S)
                # Clear the error, as the port may be free now.
                self.remote.set_disconnected(uptime())

    async def _receive_messages(self) -> None:
        while True:
            peer, *frames = await self._socket.recv_multipart()
            try:
                self._handle_frames(peer, frames, uptime())
            except BadMessage as error:
                log.warning("dropped a bad message from %s: %.300s", self.machine.name, error)

    def _handle_frames(self, peer: bytes, frames: list[bytes], now: float) -> None:
        if peer != self._peer or not self._is_connected(now):
            if frames[0] == wire.CONTROL and isinstance(
                hello := wire.parse_control(frames), wire.Hello
            ):
                self._handle_hello(peer, hello, now)
            return
        match frames:
            case [wire.EVENT, _, message]:
                self._handle_event(decode(message), now)
            case [wire.SUBSCRIBE, topic] if topic not in self._topics:
                self._topics.add(topic)
                self._events.subscribe(topic)
            case [wire.UNSUBSCRIBE, topic] if topic in self._topics:
                self._topics.remove(topic)
                self._events.unsubscribe(topic)
            case [wire.CONTROL, _]:
                self._handle_control(wire.parse_control(frames), now)

    def _handle_hello(self, peer: bytes, hello: wire.Hello, now: float) -> None:
        if hello.vocabulary != wire.schema_digest():
            self._disconnect(wire.OTHER_VERSION)
            refusal = wire.Rejection(reason=wire.OTHER_VERSION)
            self._socket.send_multipart([peer, *wire.frames_of(refusal)])
            return
        if self._peer:
            self._disconnect()
        log.info("%s is connected", self.machine.name)
        self._peer, self._lease = peer, Lease(now)
        if "audio" in self.machine.services:
            muted, time_s = load_choice(self._settings)[0].muted, steady_time(self._settings.paths)
            self._send(wire.frames_of(wire.AudioHandover(muted=muted, steady_time_s=time_s)))
        self._send(wire.frames_of(self._assignment))
        self._pulse(now)

    def _handle_control(self, message: wire.ControlMessage, now: float) -> None:
        if isinstance(message, wire.Pulse):
            self._lease.renew(message, now)
        elif isinstance(message, wire.RunningServices):
            given = self.machine.services
            self.remote.set_running([name for name in given if name in message.services], now)
            self._on_change()

    def _handle_event(self, envelope: Envelope, now: float) -> None:
        """Restamps the event, so that all times on the bus and in a recording use one clock."""
        event = envelope.event
        if isinstance(event, ListeningChanged) and event.muted != self._muted:
            self._save_mute(event.muted)
        if accepted := self.remote.record(event, now) if isinstance(event, Heartbeat) else event:
            self._publish(envelope.model_copy(update={"time": time.time(), "event": accepted}))

    def _save_mute(self, muted: bool) -> None:
        """Saves the mute here too, because `audio` may move back while its machine is offline."""
        try:
            save_mute(self._settings.paths, muted)
            self._muted = muted
        except OSError as error:
            log.warning("cannot save the mute: %s", error)

    def _publish(self, envelope: Envelope) -> None:
        self._to_hub.send_multipart(frames_of(envelope))

    async def _forward(self, source: zmq.asyncio.Socket, kind: bytes) -> None:
        """The broker resends any work that is dropped here, once its worker is back."""
        while True:
            frames = await source.recv_multipart()
            if self._is_connected(uptime()):
                self._send([kind, *frames])

    async def _pulse_loop(self) -> None:
        while True:
            if self._is_connected(now := uptime()):
                self._pulse(now)
            self.publish_substitute_beats(now)
            await asyncio.sleep(PULSE_S)

    def _pulse(self, now: float) -> None:
        if "audio" in self.machine.services:
            # Save the latest date, since the other machine may number segments by it.
            steady_time(self._settings.paths)
        self._send(wire.frames_of(self._lease.pulse(now, datetime.now().astimezone())))

    def _send(self, frames: list[bytes]) -> None:
        self._socket.send_multipart([self._peer, *frames])  # a ROUTER socket never blocks

    def _is_connected(self, now: float) -> bool:
        if self._peer and not self._lease.holds(now):
            self._disconnect()
        return self._peer is not None

    def _disconnect(self, error: str = "") -> None:
        log.warning("%s is not connected. %s", self.machine.name, error)
        self._peer = None
        while self._topics:
            self._events.unsubscribe(self._topics.pop())
        self.remote.set_disconnected(now := uptime(), error)
        self.publish_substitute_beats(now)
        self._on_change()
