"""`up`: run everything in the foreground and show the conversation."""

import asyncio
import threading
import time
from contextlib import aclosing, suppress

from schemas.base import Event
from schemas.listening import ListeningChanged
from schemas.page import PageServed
from schemas.settings import SettingsChanged
from schemas.system import HEARTBEAT_S, Heartbeat, StateRequested
from schemas.usage import UsageChanged
from services.cli.commands.conversations import resumed
from services.cli.commands.later_models import fetching_later_models
from services.cli.commands.models import fetch, fit_to_machine, needed
from services.cli.commands.say import ask, typed
from services.cli.console import disclosure
from services.cli.console.dialogue import ConsoleLine, Dialogue
from services.cli.console.hotkeys import OPEN, Hotkeys, hint_without_terminal
from services.cli.console.terminal import InputPrompt, is_interactive, piped_lines, show
from services.cli.console.usage import summary
from services.cli.health import connect, until_loaded
from services.cli.instance import running, sole_instance
from services.cli.output import Failure, libraries_silenced
from services.cli.tasks import first_to_end, run
from services.runtime.bus import Bus
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.runtime.supervisor import NotRunning, Supervisor
from services.storage.listening import reset_mode
from services.storage.page_key import read_key
from services.storage.pairing import read_pairing


def up(settings: Settings) -> None:
    with sole_instance(settings):
        show(*disclosure.describe_sources(), *disclosure.describe_hosts(settings))
        settings = resumed(settings)
        _check_input(settings)
        fit_to_machine(settings)
        if problem := _sound_card_problem(settings):
            settings = _without_sound_card(settings, problem)
        threading.Thread(target=_suggest_other_servers, args=(settings,), daemon=True).start()
        fetch(settings, needed(settings, to_start=True))
        with fetching_later_models(settings):
            run(_converse(settings))


def _suggest_other_servers(settings: Settings) -> None:
    """Suggest other chat servers. This runs during the download, which they could make needless."""
    from services.chat.nearby import suggestions

    show(*(ConsoleLine("note", suggestion) for suggestion in suggestions(settings)))


def _check_input(settings: Settings) -> None:
    if settings.audio and settings.input == "wake-word":
        from services.speech.wake_phrase import WakePhrase

        try:
            WakePhrase(settings.wake_phrase)
        except Unavailable as problem:
            raise Failure(str(problem)) from None
    # An explicit setting overrides the mode that a hotkey chose in the last run.
    if "input" in settings.model_fields_set:
        reset_mode(settings)


def _without_sound_card(settings: Settings, problem: str) -> Settings:
    """Fall back to audio through the page, or to text if the speech models cannot be fetched."""
    show(ConsoleLine("warning", f"{problem} Carrying on in text."))
    on_page = settings.model_copy(update={"device": "browser"})
    try:
        fetch(on_page, needed(on_page, to_start=True))
    except Failure as failure:
        show(ConsoleLine("warning", str(failure)))
        return settings.model_copy(update={"audio": False})
    return on_page


def _sound_card_problem(settings: Settings) -> str | None:
    if not settings.audio or settings.microphone_script or settings.device != "sound-card":
        return None
    if read_pairing(settings.paths).machine_of("audio"):
        return None
    from services.audio.devices.sound_card import sound_card_problem

    with libraries_silenced():
        return sound_card_problem(settings)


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
        self._hotkeys = Hotkeys(bus.publish)
        self._prompt = (
            InputPrompt(lambda: self._dialogue.live, self._hotkeys) if is_interactive() else None
        )
        self._listening_note = OPEN  # the default mode is not announced
        self._restarting: set[str] = set()
        self._expected_restarts: set[str] = set()  # deliberate restarts, which get no warning
        self._page: PageServed | None = None
        self.usage = UsageChanged(totals=(), costs={})

    async def listen(self) -> None:
        others = (PageServed, UsageChanged, SettingsChanged, ListeningChanged)
        await self._bus.join((*Dialogue.inputs, *others))
        self._bus.publish(StateRequested())
        async for envelope in self._bus:
            show(*self._dialogue.handle(envelope.event))
            self._handle(envelope.event)
            if self._prompt:
                self._prompt.redraw()

    async def read(self) -> None:
        """Send typed lines until the user quits at the prompt. The end of piped input does not
        quit.
        """
        await self._greet()
        async with aclosing(self._prompt.lines() if self._prompt else piped_lines()) as lines:
            async for line in lines:
                if line.strip():
                    await self._send(line)
        if not self._prompt:
            await asyncio.Event().wait()

    async def watch(self, supervisor: Supervisor) -> None:
        """Report services that stop unexpectedly. Raises `NotRunning` after `deskmate down`."""
        pids: dict[str, int] = {}
        while True:
            before, pids = pids, {name: it["pid"] for name, it in supervisor.processes().items()}
            for name in (name for name, pid in before.items() if pid not in (0, pids.get(name))):
                if name in self._expected_restarts:
                    self._expected_restarts.discard(name)
                elif name in pids and name not in self._restarting:
                    self._restarting.add(name)
                    show(
                        ConsoleLine("warning", f"{name} stopped. `deskmate logs {name}` says why.")
                    )
            await asyncio.sleep(HEARTBEAT_S)

    def _handle(self, event: Event) -> None:
        self._hotkeys.handle(event)
        match event:
            case Heartbeat(state="ready") if event.service in self._restarting:
                self._restarting.discard(event.service)
                show(ConsoleLine("note", f"{event.service} is running again."))
            case UsageChanged():
                self.usage = event
            case PageServed() if event != self._page:
                self._page = event
                link = read_key(self._settings.paths).link(event.address)
                show(ConsoleLine("note", f"The page is at {link}"))
            case SettingsChanged():
                self._expected_restarts |= {*event.restarting, *event.stopping}
                if event.edited:
                    show(ConsoleLine("note", "The settings were changed."))
            case ListeningChanged() if not self._prompt:
                if (note := hint_without_terminal(event)) != self._listening_note:
                    self._listening_note = note
                    show(ConsoleLine("note", note))

    async def _greet(self) -> None:
        started = time.monotonic()
        show(ConsoleLine("note", "Starting…"))
        services = await until_loaded(self._settings.paths)
        state = "Ready" if all(it.state == "ready" for it in services.values()) else "Started"
        input_hint = "Speak or type" if self._settings.audio else "Type"
        if self._settings.audio and self._settings.device == "browser":
            input_hint = "Type, or talk on the page"
        show(
            ConsoleLine(
                "note",
                f"{state} in {time.monotonic() - started:.1f} s. {input_hint}; Ctrl-C stops.",
            )
        )

    async def _send(self, text: str) -> None:
        try:
            if self._prompt:
                self._bus.publish(typed(text))
            else:  # piped lines arrive together, so wait or each would interrupt the previous reply
                await ask(self._settings.paths, typed(text))
        except Failure as failure:
            show(ConsoleLine("warning", str(failure)))
