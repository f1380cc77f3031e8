"""The main machine's `link` service, with one `PeerConnection` for each paired machine."""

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

ANNOUNCEMENT_FRESH_S = 3.0  # an announcement made any later might no longer be true


class Link(Service):
    inputs = (StateRequested, RestartRequested)

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        admitted = read_pairing(settings.paths).admitted
        self._peers = [
            PeerConnection(machine, settings, self._publish_machines) for machine in admitted
        ]
        self._published = self._machines()

    def handle(self, event: Event, now: float) -> None:
        for peer in self._peers:
            if isinstance(event, StateRequested):
                peer.publish_substitute_beats(uptime())
            elif isinstance(event, RestartRequested) and event.service in peer.machine.services:
                peer.restart(event.service, self._latest_settings(), uptime())
        self._publish_machines()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for peer in self._peers:
                tasks.create_task(peer.run())
            await super().run()

    def _machines(self) -> tuple[Machine, ...]:
        return tuple(peer.remote.machine for peer in self._peers)

    def _publish_machines(self) -> None:
        machines = self._machines()
        self.publish(MachinesChanged(machines=machines))
        for before, machine in zip(self._published, machines, strict=True):
            if before.connected and not machine.connected and _can_speak_but_not_hear(machine):
                text = f"I can't hear you until {machine.name} is back."
                self.publish(AnnouncementRequested(text=text, fresh_for_s=ANNOUNCEMENT_FRESH_S))
        self._published = machines

    def _latest_settings(self) -> Settings:
        try:
            self.settings = load_settings()
        except SettingsError as error:
            log.warning("keeping the settings as they were: %s", error)
        return self.settings


def _can_speak_but_not_hear(machine: Machine) -> bool:
    """Whether Deskmate can speak but not hear without this machine.

    It then announces the outage, as a user who only speaks would not learn why there is no answer.
    """
    return "asr" in machine.services and not {"tts", "audio"} & set(machine.services)
