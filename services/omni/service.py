"""Keeps a session with the gateway going, one after another, and joins it to the bus."""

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

SILENT_S = 15.0  # it answers every unit, if only with `listen`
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
        self._facts: set[str] = set()  # the forgotten too
        self._has_history = asyncio.Event()
        self._changed = asyncio.Event()
        self._trouble = ""
        self._gap_began = time.monotonic()
        self._lasted_s = 0.0

    @property
    def unavailable_reason(self) -> str:
        return self._trouble and f"{self._trouble} {MEANWHILE}"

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
        await self._has_history.wait()  # a session can be told of a resumed talk only as it opens
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_time())
            back_off = BackOff()
            while True:
                self._lasted_s = 0
                try:
                    async with self._gateway.call() as line:
                        await self._converse(line, await self._open(line))
                except* GatewayError as errors:
                    self._report(f"is away: {errors.exceptions[0]}. I'll keep trying.")
                wait_s = back_off.after(self._lasted_s)
                log.info("connecting again in %.1f s", wait_s)
                await asyncio.sleep(wait_s)

    async def _keep_time(self) -> None:
        """The shell's alarm will not do, as the gateway's messages move the deadlines too."""
        while True:
            self._changed.clear()
            due = self._relay.due
            with suppress(TimeoutError):
                async with asyncio.timeout(None if due is None else due - time.monotonic()):
                    await self._changed.wait()
            self._relay.tick(time.monotonic())

    async def _open(self, line: GatewayConnection) -> GatewaySession:
        settings = self.settings
        await self._wait_in_line(line)
        prompt = system_prompt(settings.persona, settings.omni_proactive, self._turns, self._facts)
        voice_s = 0 if self._voice is None else len(self._voice) / SPEECH_RATE
        lifespan = SessionLimits(settings.omni_mode, time.monotonic(), prompt, voice_s)
        await line.send(session_init(prompt, self._voice))
        while (await line.receive(CREATING_S)).type != "session.created":
            pass
        now = time.monotonic()
        log.info("the session is live after a gap of %.1f s", now - self._gap_began)
        if self._trouble:
            self._trouble = ""
            self.publish(StateRequested())  # brings the heartbeat forward
        return GatewaySession(lifespan, settings.omni_mode == "video", self.publish, now)

    async def _wait_in_line(self, line: GatewayConnection) -> None:
        within_s: float | None = SILENT_S
        while (message := await line.receive(within_s)).type != "session.queue_done":
            if message.type == "session.queued":
                within_s = None  # updates are optional, and pings show that it is there
                self._report(f"has a queue: {_place(message)}.")
            elif message.type == "session.queue_update":
                log.info("in the queue: %s", _place(message))

    async def _converse(self, line: GatewayConnection, session: GatewaySession) -> None:
        began, self._relay.session = time.monotonic(), session
        try:
            async with asyncio.TaskGroup() as tasks:
                listening = tasks.create_task(self._listen(line))
                log.info("rotating the session near its %s cap", await self._feed(line, session))
                listening.cancel()
        finally:
            self._gap_began = time.monotonic()
            self._lasted_s = self._gap_began - began
            self._relay.disconnect(self._gap_began)
            self._changed.set()
            session.report_usage()

    async def _feed(self, line: GatewayConnection, session: GatewaySession) -> str:
        """Send units until there is a reason to rotate."""
        while True:
            await asyncio.sleep(max(session.units.due - time.monotonic(), FILL_CHECK_S))
            now = time.monotonic()
            if reason := session.lifespan.reason_to_rotate(now, self._relay.is_quiet(now)):
                return reason
            if message := session.next_input(now, self._relay.in_conversation(now)):
                await line.send(message)

    async def _listen(self, line: GatewayConnection) -> None:
        while True:
            if (message := await line.receive(SILENT_S)).type == "response.output.delta":
                self._relay.take(message, time.monotonic())
                self._changed.set()

    def _report(self, trouble: str) -> None:
        text = f"The speech gateway at {self._gateway.host} {trouble}"
        log.warning("%s", text)
        if text != self._trouble:
            self._trouble = text
            self.publish(StateRequested())


def _place(queued: GatewayMessage) -> str:
    wait = f", about {queued.estimated_wait_s:.0f} s" if queued.estimated_wait_s else ""
    return f"place {queued.position or 'unknown'}{wait}"
