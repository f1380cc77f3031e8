"""`up`: run everything in the foreground and show the conversation."""

import asyncio
import time
from contextlib import aclosing, suppress

from schemas.page import PageServed
from schemas.system import Heartbeat, StateRequested
from schemas.usage import UsageChanged
from services.cli.control import NotRunning, Supervisor
from services.cli.dialogue import Dialogue, Line
from services.cli.health import connect, until_loaded
from services.cli.instance import running, sole_instance
from services.cli.output import Failure, libraries_silenced
from services.cli.say import ask, typed
from services.cli.tasks import first_to_end, run
from services.cli.terminal import Prompt, is_interactive, piped_lines, show
from services.cli.usage import summary
from services.cli.weights import fetch, needed
from services.runtime.bus import Bus
from services.runtime.page_key import read_key
from services.runtime.settings import Settings
from services.runtime.shell import HEARTBEAT_S


def up(settings: Settings) -> None:
    with sole_instance(settings):
        if fault := _sound_card_fault(settings):
            show(Line("warning", f"{fault} Carrying on in text."))
            settings = settings.model_copy(update={"audio": False})
        fetch(settings, needed(settings, to_start=True))
        run(_converse(settings))


def _sound_card_fault(settings: Settings) -> str | None:
    if not settings.audio or settings.microphone_script:
        return None
    from services.audio.sound_card import sound_card_fault

    with libraries_silenced():
        return sound_card_fault(settings)


async def _converse(settings: Settings) -> None:
    async with running(settings) as supervisor:
        with connect(settings.paths, "up") as bus, suppress(NotRunning):
            console = _Console(settings, bus)
            try:
                await first_to_end(console.listen(), console.read(), console.watch(supervisor))
            finally:
                show(*summary(console.usage))


class _Console:
    def __init__(self, settings: Settings, bus: Bus) -> None:
        self._settings = settings
        self._bus = bus
        self._dialogue = Dialogue()
        self._prompt = Prompt(lambda: self._dialogue.live) if is_interactive() else None
        self._restarting: set[str] = set()
        self._page: PageServed | None = None
        self.usage = UsageChanged(totals=(), costs={})

    async def listen(self) -> None:
        await self._bus.join((*Dialogue.inputs, PageServed, UsageChanged))
        self._bus.publish(StateRequested())
        async for envelope in self._bus:
            event = envelope.event
            show(*self._dialogue.take(event))
            if isinstance(event, Heartbeat):
                if event.state == "ready" and event.service in self._restarting:
                    self._restarting.discard(event.service)
                    show(Line("note", f"{event.service} is running again."))
            elif isinstance(event, UsageChanged):
                self.usage = event
            elif isinstance(event, PageServed) and event != self._page:
                self._page = event
                link = read_key(self._settings.paths).link(event.address)
                show(Line("note", f"The page is at {link}"))
            elif self._prompt:
                self._prompt.redraw()

    async def read(self) -> None:
        """Returns when the user quits at the prompt. The end of a pipe is no reason to stop."""
        await self._greet()
        async with aclosing(self._prompt.lines() if self._prompt else piped_lines()) as lines:
            async for line in lines:
                if line.strip():
                    await self._send(line)
        if not self._prompt:
            await asyncio.Event().wait()

    async def watch(self, supervisor: Supervisor) -> None:
        """Tell of restarts. Ends in `NotRunning` after `deskmate down`."""
        pids: dict[str, int] = {}
        while True:
            for name, info in supervisor.processes().items():
                if pids.get(name, 0) not in (0, info["pid"]) and name not in self._restarting:
                    self._restarting.add(name)
                    show(Line("warning", f"{name} stopped. `deskmate logs {name}` says why."))
                pids[name] = info["pid"]
            await asyncio.sleep(HEARTBEAT_S)

    async def _greet(self) -> None:
        started = time.monotonic()
        show(Line("note", "Starting…"))
        services = await until_loaded(self._settings.paths)
        state = "Ready" if all(it.state == "ready" for it in services.values()) else "Started"
        ways = "Speak or type" if self._settings.audio else "Type"
        show(Line("note", f"{state} in {time.monotonic() - started:.1f} s. {ways}; Ctrl-C stops."))

    async def _send(self, text: str) -> None:
        try:
            if self._prompt:
                self._bus.publish(typed(text))
            else:  # piped lines come all at once, and would cut off each other's answers
                await ask(self._settings.paths, typed(text))
        except Failure as refusal:
            show(Line("warning", str(refusal)))
