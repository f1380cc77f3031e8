"""The main machine's `link`: one branch for each machine that it admits."""

import asyncio
import logging

from schemas.base import Event
from schemas.machines import Machine, MachinesChanged, RestartRequested
from schemas.replies import AnnouncementRequested
from schemas.system import StateRequested
from services.link.peer_connection import PeerConnection
from services.runtime.clocks import uptime
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings, SettingsError
from services.runtime.settings_loader import load_settings
from services.storage.pairing import read_pairing

log = logging.getLogger(__name__)

NEWS_S = 3.0  # said any later, it might no longer be true


class Link(Service):
    inputs = (StateRequested, RestartRequested)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        admitted = read_pairing(settings.paths).admitted
        self._branches = [PeerConnection(machine, settings, self._tell) for machine in admitted]
        self._told = self._machines()

    def handle(self, event: Event, now: float) -> None:
        for branch in self._branches:
            if isinstance(event, StateRequested):
                branch.stand_in(uptime())
            elif isinstance(event, RestartRequested) and event.service in branch.machine.services:
                branch.restart(event.service, self._latest_settings(), uptime())
        self._tell()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for branch in self._branches:
                tasks.create_task(branch.run())
            await super().run()

    def _machines(self) -> tuple[Machine, ...]:
        return tuple(branch.remote.machine for branch in self._branches)

    def _tell(self) -> None:
        machines = self._machines()
        self.publish(MachinesChanged(machines=machines))
        for before, machine in zip(self._told, machines, strict=True):
            if before.connected and not machine.connected and _leaves_only_a_voice(machine):
                text = f"I can't hear you until {machine.name} is back."
                self.publish(AnnouncementRequested(text=text, fresh_for_s=NEWS_S))
        self._told = machines

    def _latest_settings(self) -> Settings:
        try:
            self.settings = load_settings()
        except SettingsError as error:
            log.warning("keeping the settings as they were: %s", error)
        return self.settings


def _leaves_only_a_voice(machine: Machine) -> bool:
    """Someone who only talks would otherwise never learn why there is no answer."""
    return "asr" in machine.services and not {"tts", "audio"} & set(machine.services)
