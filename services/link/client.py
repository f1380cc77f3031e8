"""The `link` process of a machine that has joined another.

It takes the place of the hub, so the services here do not know that they are remote. Everything
that they publish goes through the main machine's hub, which keeps all events in one order. While
there is no connection, their events are dropped.
"""

import asyncio
import logging
import os
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

import zmq
import zmq.asyncio

from schemas.base import Event
from schemas.codec import BadMessage, Envelope, decode
from schemas.machines import UplinkChanged
from schemas.system import HEARTBEAT_S, Heartbeat
from services.link import wire
from services.link.curve import connecting
from services.link.lease import LEASE_S, PULSE_S, Lease
from services.runtime.bus import Address, frames_of, new_reader, new_socket, topic_of
from services.runtime.clocks import uptime
from services.runtime.paths import Paths
from services.runtime.processes import wanted
from services.runtime.settings import Settings, SettingsError
from services.runtime.settings_loader import load_settings
from services.runtime.supervisor import ControlError, Supervisor
from services.runtime.watchdog import Watchdog
from services.storage.listening import save_mute
from services.storage.pairing import (
    LINK,
    Joined,
    Pairing,
    PairingError,
    read_pairing,
    write_pairing,
)
from services.storage.segment_numbers import follow_steady_time
from services.storage.uplink import Uplink, uplink_file, write_uplink

log = logging.getLogger(__name__)

DRIFT_S = 0.5  # a smaller change in the main machine's clock offset is network jitter


async def run_client(settings: Settings) -> None:
    """The entry point that the process table names."""
    joined = read_pairing(settings.paths).joined
    if joined is None:
        raise PairingError("This machine was unpaired while `link` was starting.")
    await LinkClient(settings.paths, joined).run()


class LinkClient:
    def __init__(self, paths: Paths, joined: Joined) -> None:
        self._paths = paths
        self._joined = joined
        self._uplink: Uplink | None = None
        self._connection: str | None = None
        self._lease = Lease(0)
        self._topics: set[bytes] = set()
        self._running: tuple[str, ...] = ()  # as last reported to the main machine
        self._watchdog = Watchdog(LINK)  # local heartbeats get a machine name only at the other end
        self._restarting = asyncio.Lock()
        self._inbound = new_reader(zmq.SUB)
        self._inbound.subscribe(b"")
        self._outbound = new_reader(zmq.XPUB)
        self._work = new_socket(zmq.PUSH)

    async def run(self) -> None:
        address = Address.ipc(self._paths.run)
        uplink_file(self._paths).unlink(missing_ok=True)
        with self._inbound, self._outbound, self._work:
            self._inbound.bind(address.inbound)
            self._outbound.bind(address.outbound)
            self._work.bind(address.work_outbound)
            try:
                async with asyncio.TaskGroup() as self._tasks:
                    self._tasks.create_task(self._forward_events())
                    self._tasks.create_task(self._forward_subscriptions())
                    self._tasks.create_task(self._pulse_loop())
                    self._tasks.create_task(self._watchdog_loop())
                    while True:
                        await self._connect_once()
            finally:
                uplink_file(self._paths).unlink(missing_ok=True)

    async def _connect_once(self) -> None:
        """Each connection has a socket of its own, so nothing queued for one reaches the next."""
        it = self._joined
        refusal = None
        with connecting(it.host, it.port, it.our_secret_key, it.their_public_key) as self._socket:
            admission = zmq.asyncio.Poller()
            admission.register(self._socket, zmq.POLLOUT)
            if await admission.poll(round(1000 * LEASE_S)):
                self._lease = Lease(uptime())
                self._send(wire.frames_of(wire.Hello(vocabulary=wire.schema_digest())))
                refusal = await self._receive_messages()
        self._connection = None
        self._publish_connection()
        unreachable = (
            f"The main machine does not answer at {it.host}:{it.port}. Check the network and that "
            "`deskmate` runs there. If it has unpaired this one, run `deskmate unpair` here too."
        )
        known = self._uplink or Uplink()  # its clock offset stays valid while disconnected
        self._save_uplink(known.model_copy(update={"fault": refusal or unreachable}))
        if refusal:
            await asyncio.sleep(LEASE_S)

    async def _receive_messages(self) -> str | None:
        """Receives until the lease expires. Returns the reason if the connection was refused."""
        while True:
            has_message = await self._socket.poll(round(1000 * PULSE_S))
            if not self._lease.holds(now := uptime()):
                return None
            if not has_message:
                continue
            kind, *frames = await self._socket.recv_multipart()
            if kind == wire.EVENT:
                self._outbound.send_multipart(frames)
            elif kind == wire.WORK:
                with suppress(zmq.Again):  # the broker sends it again once a worker is ready
                    self._work.send_multipart(frames, zmq.DONTWAIT)
            elif isinstance(message := wire.parse_control(frames), wire.Pulse):
                self._lease.renew(message, now)
                self._sync_clock(message.at, now)
            elif isinstance(message, wire.AudioHandover):
                self._apply_handover(message)
            elif isinstance(message, wire.Assignment):
                self._apply_assignment(message)
            elif isinstance(message, wire.Rejection):
                return message.reason

    def _apply_handover(self, handover: wire.AudioHandover) -> None:
        """Never unmutes, because the main machine may have missed a mute during an outage."""
        follow_steady_time(self._paths, handover.steady_time_s)
        if handover.muted:
            save_mute(self._paths, True)

    def _apply_assignment(self, assignment: wire.Assignment) -> None:
        before = self._joined
        self._joined = before.model_copy(update=assignment.model_dump(exclude={"note", "restart"}))
        if changed := self._joined != before:
            write_pairing(self._paths, Pairing(joined=self._joined))
        if assignment.restart or changed:
            names = (
                [assignment.restart]
                if assignment.restart
                else {*before.services, *assignment.services}
            )
            self._tasks.create_task(self._restart(names))
        self._report_running()
        if self._connection is None:
            self._connection = uuid.uuid4().hex
            for topic in self._topics:
                self._send([wire.SUBSCRIBE, topic])
            self._publish_connection()

    def _report_running(self) -> None:
        self._running = self._turned_on()
        self._send(wire.frames_of(wire.RunningServices(services=self._running)))

    def _turned_on(self) -> tuple[str, ...]:
        try:
            return tuple(process.name for process in wanted(load_settings()))
        except SettingsError as error:  # they will fail to start, which is then reported
            log.warning("%s", error)
            return self._joined.services

    async def _restart(self, names: Iterable[str]) -> None:
        async with self._restarting:
            for name in names:
                try:
                    await asyncio.to_thread(Supervisor(self._paths).restart, name)
                except ControlError as error:
                    log.warning("cannot restart %s: %s", name, error)

    async def _forward_events(self) -> None:
        while True:
            frames = await self._inbound.recv_multipart()
            if frames[0] == topic_of(Heartbeat):
                with suppress(BadMessage):  # the main machine logs it
                    self._handle_heartbeat(decode(frames[-1]).event)
            if self._is_connected():
                self._send([wire.EVENT, *frames])

    def _handle_heartbeat(self, beat: Event) -> None:
        assert isinstance(beat, Heartbeat)
        self._watchdog.handle(beat)
        if self._is_connected() and beat.service not in self._running:  # it was turned on here
            self._report_running()

    async def _watchdog_loop(self) -> None:
        """Runs a watchdog, as the services here may have no other. They watch `link` in turn."""
        beat = Heartbeat(service=LINK, pid=os.getpid(), state="ready")
        while True:
            self._watchdog.handle(beat)
            self._outbound.send_multipart(
                _frames_of(beat.model_copy(update={"machine": self._joined.name}))
            )
            for notice in self._watchdog.check():
                if self._is_connected():
                    self._send([wire.EVENT, *_frames_of(notice)])
            await asyncio.sleep(HEARTBEAT_S)

    async def _forward_subscriptions(self) -> None:
        """Forwards subscriptions, so that only the events wanted here cross the network."""
        while True:
            change = await self._outbound.recv()
            is_new, topic = change[0], change[1:]
            (self._topics.add if is_new else self._topics.discard)(topic)
            if self._is_connected():
                self._send([wire.SUBSCRIBE if is_new else wire.UNSUBSCRIBE, topic])

    async def _pulse_loop(self) -> None:
        while True:
            if self._is_connected():
                pulse = self._lease.pulse(uptime(), datetime.now().astimezone())
                self._send(wire.frames_of(pulse))
                self._publish_connection()
            await asyncio.sleep(PULSE_S)

    def _is_connected(self) -> bool:
        return self._connection is not None and self._lease.holds(uptime())

    def _send(self, frames: list[bytes]) -> None:
        """Sending fails only on a broken connection, which ends when the lease expires."""
        with suppress(zmq.Again):
            asyncio.ensure_future(self._socket.send_multipart(frames, zmq.DONTWAIT)).result()

    def _publish_connection(self) -> None:
        self._outbound.send_multipart(_frames_of(UplinkChanged(connection=self._connection)))

    def _sync_clock(self, date: datetime, now: float) -> None:
        lead_s, known_s = date.timestamp() - now, self._uplink.lead_s if self._uplink else None
        if known_s is not None and abs(lead_s - known_s) < DRIFT_S:
            lead_s = known_s
        offset = date.utcoffset()
        self._save_uplink(
            Uplink(lead_s=lead_s, utc_offset_s=offset.total_seconds() if offset else 0)
        )

    def _save_uplink(self, uplink: Uplink) -> None:
        if uplink != self._uplink:
            log.info("%s", uplink.fault or "connected")
            write_uplink(self._paths, uplink)
            self._uplink = uplink


def _frames_of(event: Event) -> list[bytes]:
    return frames_of(Envelope(source=LINK, seq=0, time=time.time(), event=event))
