"""Applies a change of settings: validate, download models, write the file, restart services.

Nothing changes until the file is replaced, so the old voice works while a new one downloads.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Literal

from models.store import ModelError, Store
from schemas.base import Value
from schemas.machines import RestartRequested
from schemas.settings import SettingsChanged
from services.runtime.processes import HUB_HOST, wanted
from services.runtime.service import Publish
from services.runtime.settings import PAGE_SETTINGS, Settings, SettingsError
from services.runtime.settings_loader import load_settings
from services.runtime.supervisor import Supervisor
from services.storage.pairing import read_pairing
from services.web.service_list import ServiceList
from services.web.settings import writer
from services.web.settings.form import describe
from services.web.settings.proposal import MAX_CHARACTERS, Proposal, SettingsSubmitted, propose
from services.web.settings.restarts import affected_services
from services.web.settings.suggestions import suggestions

SendPanels = Callable[..., None]  # sends panels, given by name, to the one page that asked


class SettingsOpened(Value):
    type: Literal["settings_opened"]


class Editor:
    def __init__(self, settings: Settings, publish: Publish, service_list: ServiceList) -> None:
        self._running = settings
        self._file = settings.paths.settings_file
        self._publish = publish
        self._service_list = service_list
        self._saving: asyncio.Task[None] | None = None
        self._suggesting: asyncio.Task[dict[str, list[str]]] | None = None
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> None:
        """Owns the saving tasks, so that closing a page cannot leave a save half done."""
        async with self._tasks:
            await asyncio.Event().wait()

    def open(self, send: SendPanels) -> None:
        send(settings=self._form())
        if not self._suggesting or self._suggesting.done():
            self._suggesting = self._tasks.create_task(
                asyncio.to_thread(suggestions, self._running)
            )
        self._suggesting.add_done_callback(
            lambda task: None if task.cancelled() else send(suggestions=task.result())
        )

    def submit(self, request: SettingsSubmitted, send: SendPanels) -> None:
        if self._saving and not self._saving.done():
            send(saving=_outcome("refused", "An earlier change is under way. Save again after it."))
        else:
            self._saving = self._tasks.create_task(self._save(request, send))

    def _form(self) -> dict[str, object]:
        form = {"file": str(self._file), "most_characters": MAX_CHARACTERS}
        try:
            return form | {"groups": describe(load_settings()), "problem": None}
        except (SettingsError, OSError) as error:
            return form | {"groups": {}, "problem": f"{error} Fix it, then open this again."}

    async def _save(self, request: SettingsSubmitted, send: SendPanels) -> None:
        loop = asyncio.get_running_loop()

        def report(step: str) -> None:
            loop.call_soon_threadsafe(lambda: send(saving=_outcome("working", f"{step}…")))

        try:
            proposal = await asyncio.to_thread(self._write, request, report)
        except SettingsError as error:
            text = str(error).removeprefix(f"{self._file}: " if error.setting else "")
            send(settings=self._form(), saving=_outcome("refused", text, error.setting))
            return
        change = affected_services(self._running, proposal.before, proposal.after)
        try:
            await self._apply(change)
        except OSError as error:
            text = f"Saved, but in use only from the next start. {error}"
            send(settings=self._form(), saving=_outcome("saved", text))
            return
        self._running = proposal.after
        send(settings=self._form(), saving=_saved(change))

    def _write(self, request: SettingsSubmitted, report: Callable[[str], None]) -> Proposal:
        try:
            _download(propose(writer.read(self._file), request.changes), report)
            old = writer.read(self._file)  # again, as a download can take minutes
            proposal = propose(old, request.changes)
            writer.replace(self._file, old, proposal.toml)
        except OSError as error:
            fix = "Nothing was changed. Check its permissions and the free space."
            cause = error.strerror or error
            raise SettingsError(f"{self._file} cannot be saved: {cause}. {fix}") from None
        return proposal

    async def _apply(self, change: SettingsChanged) -> None:
        supervisor, pairing = Supervisor(self._running.paths), read_pairing(self._running.paths)
        await asyncio.to_thread(supervisor.processes)  # raises if there is no supervisord
        self._publish(change)
        names = [*change.stopping, *change.starting, *change.restarting]
        for name in sorted(names, key=lambda name: name == HUB_HOST):  # last, as it is the bus
            if pairing.machine_of(name):
                self._publish(RestartRequested(service=name))
            else:
                await asyncio.to_thread(supervisor.restart, name)
            if name in change.stopping:
                self._service_list.drop(name)
            else:
                self._service_list.expect(name, time.monotonic())


def _download(proposal: Proposal, report: Callable[[str], None]) -> None:
    store = Store(proposal.after.models, report)
    for name in sorted(_models(proposal.after) - _models(proposal.before)):
        try:
            store.get(name)
        except ModelError as error:
            key = next((key for key in PAGE_SETTINGS if getattr(proposal.after, key) == name), None)
            raise SettingsError(str(error), key) from None


def _models(settings: Settings) -> set[str]:
    """Includes the speech models even with audio off, or a bad name would break a later start."""
    speaking = settings.model_copy(update={"audio": True})
    processes = [it for it in wanted(speaking) if not it.fetches_own_models]
    return {name for process in processes for name in process.models(speaking)}


def _outcome(state: str, text: str, setting: str | None = None) -> dict[str, object]:
    return {"state": state, "text": text, "setting": setting}


def _saved(change: SettingsChanged) -> dict[str, object]:
    done = {"Stopped": change.stopping, "Started": change.starting, "Restarted": change.restarting}
    text = " ".join(["Saved.", *(f"{verb} {', '.join(it)}." for verb, it in done.items() if it)])
    return _outcome("saved", text) | {"services": (*change.starting, *change.restarting)}
