"""Keeps one watcher running for each file in the user's folder, as the files come and go."""

import asyncio
from contextlib import suppress
from pathlib import Path

from schemas.base import Event
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings
from services.watchers.loader import WATCHABLE
from services.watchers.watcher import Watcher

_RESCAN_S = 1.0

Version = tuple[Path, int]  # a file, and when it was last saved


class Watchers(Service):
    inputs = tuple(WATCHABLE.values())

    def __init__(self, settings: Settings, publish: Publish) -> None:
        super().__init__(settings, publish)
        self._watchers: dict[Version, Watcher] = {}

    def handle(self, event: Event, now: float) -> None:
        for watcher in self._watchers.values():
            watcher.offer(event, now)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()

        def publish(event: Event) -> None:
            loop.call_soon_threadsafe(self.publish, event)

        while True:
            versions = _scan_versions(self.settings.paths.watchers)
            for version in self._watchers.keys() - versions:
                self._watchers.pop(version).stop()
            for version in versions - self._watchers.keys():
                self._watchers[version] = Watcher(version[0], publish)
            await asyncio.sleep(_RESCAN_S)

    def close(self) -> None:
        for watcher in self._watchers.values():
            watcher.stop()


def _scan_versions(folder: Path) -> set[Version]:
    versions = set()
    for file in folder.glob("[!._]*.[pP][yY]"):  # skip the hidden files of editors and macOS
        with suppress(FileNotFoundError):  # an editor is replacing it
            versions.add((file, file.stat().st_mtime_ns))
    return versions
