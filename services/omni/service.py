"""Runs one gateway session after another, and connects each to the bus."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from schemas.base import Event
from schemas.conversation import History, Turn
from schemas.facts import FactsChanged
from schemas.hearing import SPEECH_RATE
from schemas.system import StateRequested
from services.omni.gateway import Gateway, GatewayConnection
from services.omni.prompt import system_prompt
from services.omni.protocol import GatewayError, GatewayMessage, session_init
from services.omni.relay import Relay
from services.omni.session import GatewaySession
from services.omni.session_limits import BackOff, SessionLimits
from services.omni.voice import read_voice
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings

log = logging.getLogger(__name__)

RECEIVE_TIMEOUT_S = 15.0  # the gateway answers every unit, if only with `listen`
CREATING_S = 60.0  # about 14 s has been reported
FILL_CHECK_S = 0.02
MEANWHILE = "Meanwhile I answer by myself."


class Omni(Service):
    inputs = (*Relay.inputs, History, FactsChanged)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        assert settings.omni_url, "the process table starts this only with a URL"
        self._gateway = Gateway(settings.omni_url, settings.omni_mode, settings.omni_ca_file)
        self._voice = read_voice(settings.omni_voice) if settings.omni_voice else None
        self._relay = Relay(settings.omni_proactive, publish)
        self._turns: Sequence[Turn] = ()
        self._facts: set[str] = set()  # includes facts that have since been forgotten
        self._has_history = asyncio.Event()
        self._changed = asyncio.Event()
        self._problem = ""
        self._gap_began = time.monotonic()
        self._lasted_s = 0.0

    @property
    def unavailable_reason(self) -> str:
        return self._problem and f"{self._problem} {MEANWHILE}"

    def handle(self, event: Event, now: float) -> None:
        if isinstance(event, History):
            self._turns = event.turns
            self._has_history.set()
        elif isinstance(event, FactsChanged):
            self._facts.update(fact.text for fact in event.facts)
        else:
            self._relay.handle(event, now)
            self._changed.set()

    async def run(self) -> None:
        await self._has_history.wait()  # a session takes the history only when it opens
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._tick_relay())
            back_off = BackOff()
            while True:
                self._lasted_s = 0
                try:
                    async with self._gateway.call() as connection:
                        await self._run_session(connection, await self._open(connection))
                except* GatewayError as errors:
                    self._report(f"is unavailable: {errors.exceptions[0]}. I'll keep trying.")
                wait_s = back_off.after(self._lasted_s)
                log.info("connecting again in %.1f s", wait_s)
                await asyncio.sleep(wait_s)

    async def _tick_relay(self) -> None:
        """Tick the relay. The shell's timer cannot, as gateway messages also move the deadlines."""
        while True:
            self._changed.clear()
            due = self._relay.due
            with suppress(TimeoutError):
                async with asyncio.timeout(None if due is None else due - time.monotonic()):
                    await self._changed.wait()
            self._relay.tick(time.monotonic())

    async def _open(self, connection: GatewayConnection) -> GatewaySession:
        settings = self.settings
        await self._wait_in_queue(connection)
        prompt = system_prompt(settings.persona, settings.omni_proactive, self._turns, self._facts)
        voice_s = 0 if self._voice is None else len(self._voice) / SPEECH_RATE
        limits = SessionLimits(settings.omni_mode, time.monotonic(), prompt, voice_s)
        await connection.send(session_init(prompt, self._voice))
        while (await connection.receive(CREATING_S)).type != "session.created":
            pass
        now = time.monotonic()
        log.info("the session is live after a gap of %.1f s", now - self._gap_began)
        if self._problem:
            self._problem = ""
            self.publish(StateRequested())  # makes the shell send a heartbeat at once
        return GatewaySession(limits, settings.omni_mode == "video", self.publish, now)

    async def _wait_in_queue(self, connection: GatewayConnection) -> None:
        within_s: float | None = RECEIVE_TIMEOUT_S
        while (message := await connection.receive(within_s)).type != "session.queue_done":
            if message.type == "session.queued":
                within_s = None  # queue updates are optional, and pings detect a dead gateway
                self._report(f"has a queue: {_queue_position(message)}.")
            elif message.type == "session.queue_update":
                log.info("in the queue: %s", _queue_position(message))

    async def _run_session(self, connection: GatewayConnection, session: GatewaySession) -> None:
        began, self._relay.session = time.monotonic(), session
        try:
            async with asyncio.TaskGroup() as tasks:
                receiving = tasks.create_task(self._receive_output(connection))
                log.info(
                    "rotating the session near its %s cap",
                    await self._send_input(connection, session),
                )
                receiving.cancel()
        finally:
            self._gap_began = time.monotonic()
            self._lasted_s = self._gap_began - began
            self._relay.disconnect(self._gap_began)
            self._changed.set()
            session.report_usage()

    async def _send_input(self, connection: GatewayConnection, session: GatewaySession) -> str:
        """Send units until there is a reason to rotate."""
        while True:
            await asyncio.sleep(max(session.chunker.due - time.monotonic(), FILL_CHECK_S))
            now = time.monotonic()
            if reason := session.limits.reason_to_rotate(now, self._relay.is_quiet(now)):
                return reason
            if message := session.next_input(now, self._relay.in_conversation(now)):
                await connection.send(message)

    async def _receive_output(self, connection: GatewayConnection) -> None:
        while True:
            if (
                message := await connection.receive(RECEIVE_TIMEOUT_S)
            ).type == "response.output.delta":
                self._relay.handle_delta(message, time.monotonic())
                self._changed.set()

    def _report(self, problem: str) -> None:
        text = f"The speech gateway at {self._gateway.host} {problem}"
        log.warning("%s", text)
        if text != self._problem:
            self._problem = text
            self.publish(StateRequested())


def _queue_position(queued: GatewayMessage) -> str:
    wait = f", about {queued.estimated_wait_s:.0f} s" if queued.estimated_wait_s else ""
    return f"place {queued.position or 'unknown'}{wait}"
