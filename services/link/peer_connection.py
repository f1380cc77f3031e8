"""The main machine's end of the line to one other machine.

It takes part in the bus on that machine's behalf. Nothing is kept for a machine that is away.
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
from services.runtime.processes import PROCESSES
from services.runtime.settings import Settings
from services.runtime.shell import RETRY_UNAVAILABLE_S
from services.storage.listening import keep_mute, recall
from services.storage.pairing import Admitted
from services.storage.segment_numbers import steady_time

log = logging.getLogger(__name__)

WORKER = "background"  # the service that takes from the work queue


class PeerConnection:
    def __init__(self, machine: Admitted, settings: Settings, changed: Callable[[], None]) -> None:
        self.machine = machine
        turned_on = [name for name in machine.services if PROCESSES[name].wanted(settings)]
        self.remote = RemoteServices(machine.name, turned_on, uptime())
        self._orders = wire.Orders.of(machine.name, machine.services, settings)
        self._settings = settings
        self._changed = changed
        self._muted: bool | None = None  # as last kept here
        self._peer: bytes | None = None
        self._lease = Lease(0)
        self._topics: set[bytes] = set()
        address = Address.ipc(settings.paths.run)
        self._to_hub = new_socket(zmq.PUB)
        self._to_hub.connect(address.inbound)
        self._events = new_reader(zmq.SUB)
        self._events.connect(address.outbound)
        self._work = new_reader(zmq.PULL)
        if WORKER in machine.services:
            self._work.connect(address.work_outbound)

    async def run(self) -> None:
        with self._to_hub, self._events, self._work:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._pass_on(self._events, wire.EVENT))
                tasks.create_task(self._pass_on(self._work, wire.WORK))
                tasks.create_task(self._keep_pulsing())
                await self._listen()

    def restart(self, service: str, settings: Settings, now: float) -> None:
        """A machine that is away learns of the new settings when it is back."""
        self._orders = wire.Orders.of(self.machine.name, self.machine.services, settings)
        if self._is_connected(now):
            self._send(wire.frames_of(self._orders.model_copy(update={"restart": service})))
            self.remote.restarting(service, now)
            self._changed()
        self.stand_in(now)

    def stand_in(self, now: float) -> None:
        for beat in self.remote.substitute_beats(now):
            self._publish(Envelope(source=beat.service, seq=0, time=time.time(), event=beat))

    async def _listen(self) -> None:
        it = self.machine
        while True:
            try:
                door = listening(it.interface, it.port, it.our_secret_key, [it.their_public_key])
                with door as self._socket:
                    await self._take_messages()
            except zmq.ZMQError as error:
                cure = f"Free it, or pair again after `deskmate unpair {it.name}`."
                self._lose(f"{it.interface}:{it.port} cannot be opened: {error}. {cure}")
                await asyncio.sleep(RETRY_UNAVAILABLE_S)
                self.remote.set_disconnected(uptime())  # that fault may be over

    async def _take_messages(self) -> None:
        while True:
            peer, *frames = await self._socket.recv_multipart()
            try:
                self._take(peer, frames, uptime())
            except BadMessage as error:
                log.warning("dropped a bad message from %s: %.300s", self.machine.name, error)

    def _take(self, peer: bytes, frames: list[bytes], now: float) -> None:
        if peer != self._peer or not self._is_connected(now):
            if frames[0] == wire.NOTE and isinstance(hello := wire.note_in(frames), wire.Hello):
                self._greet(peer, hello, now)
            return
        match frames:
            case [wire.EVENT, _, message]:
                self._bring_in(decode(message), now)
            case [wire.SUBSCRIBE, topic] if topic not in self._topics:
                self._topics.add(topic)
                self._events.subscribe(topic)
            case [wire.UNSUBSCRIBE, topic] if topic in self._topics:
                self._topics.remove(topic)
                self._events.unsubscribe(topic)
            case [wire.NOTE, _]:
                self._take_note(wire.note_in(frames), now)

    def _greet(self, peer: bytes, hello: wire.Hello, now: float) -> None:
        if hello.vocabulary != wire.vocabulary():
            self._lose(wire.OTHER_VERSION)
            refusal = wire.Refusal(reason=wire.OTHER_VERSION)
            self._socket.send_multipart([peer, *wire.frames_of(refusal)])
            return
        if self._peer:
            self._lose()
        log.info("%s is connected", self.machine.name)
        self._peer, self._lease = peer, Lease(now)
        if "audio" in self.machine.services:
            muted, time_s = recall(self._settings)[0].muted, steady_time(self._settings.paths)
            self._send(wire.frames_of(wire.Handover(muted=muted, steady_time_s=time_s)))
        self._send(wire.frames_of(self._orders))
        self._pulse(now)

    def _take_note(self, note: wire.Note, now: float) -> None:
        if isinstance(note, wire.Pulse):
            self._lease.take(note, now)
        elif isinstance(note, wire.Serving):
            given = self.machine.services
            self.remote.set_running([name for name in given if name in note.services], now)
            self._changed()

    def _bring_in(self, envelope: Envelope, now: float) -> None:
        """Stamped anew, so that all times on the bus and in a recording are of one clock."""
        event = envelope.event
        if isinstance(event, ListeningChanged) and event.muted != self._muted:
            self._keep_mute(event.muted)
        if heard := self.remote.record(event, now) if isinstance(event, Heartbeat) else event:
            self._publish(envelope.model_copy(update={"time": time.time(), "event": heard}))

    def _keep_mute(self, muted: bool) -> None:
        """For when `audio` comes home, which the other machine may not be there to see."""
        try:
            keep_mute(self._settings.paths, muted)
            self._muted = muted
        except OSError as error:
            log.warning("cannot keep the mute: %s", error)

    def _publish(self, envelope: Envelope) -> None:
        self._to_hub.send_multipart(frames_of(envelope))

    async def _pass_on(self, source: zmq.asyncio.Socket, kind: bytes) -> None:
        """Work that is dropped here is sent again by the broker when its worker is back."""
        while True:
            frames = await source.recv_multipart()
            if self._is_connected(uptime()):
                self._send([kind, *frames])

    async def _keep_pulsing(self) -> None:
        while True:
            if self._is_connected(now := uptime()):
                self._pulse(now)
            self.stand_in(now)
            await asyncio.sleep(PULSE_S)

    def _pulse(self, now: float) -> None:
        if "audio" in self.machine.services:
            steady_time(self._settings.paths)  # keeps up with any date that it may number by
        self._send(wire.frames_of(self._lease.pulse(now, datetime.now().astimezone())))

    def _send(self, frames: list[bytes]) -> None:
        self._socket.send_multipart([self._peer, *frames])  # a ROUTER never waits

    def _is_connected(self, now: float) -> bool:
        if self._peer and not self._lease.holds(now):
            self._lose()
        return self._peer is not None

    def _lose(self, fault: str = "") -> None:
        log.warning("%s is not connected. %s", self.machine.name, fault)
        self._peer = None
        while self._topics:
            self._events.unsubscribe(self._topics.pop())
        self.remote.set_disconnected(now := uptime(), fault)
        self.stand_in(now)
        self._changed()
