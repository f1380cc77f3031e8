"""Searches for the wake phrase on a thread of its own. The model is loaded only for that mode."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from models.store import ModelError
from schemas.system import Notice
from services.audio.wake_word.buffer import WakeWordResult, WakeWordSearch
from services.runtime.service import Publish, Unavailable
from services.runtime.settings import Settings

if TYPE_CHECKING:
    from services.audio.wake_word.spotter import WakeWordSpotter


class WakeWordWorker:
    def __init__(
        self, settings: Settings, report: Callable[[WakeWordResult], None], publish: Publish
    ) -> None:
        self._settings = settings
        self._report = report
        self._publish = publish
        self._wanted = False
        self._search: WakeWordSearch | None = (
            None  # a newer one is of a newer vigil, and replaces it
        )
        self._changed = asyncio.Event()

    def want(self, wanted: bool) -> None:
        self._wanted = wanted
        self._changed.set()

    def take(self, search: WakeWordSearch) -> None:
        self._search = search
        self._changed.set()

    async def run(self) -> None:
        thread = ThreadPoolExecutor(1, initializer=_give_up_priority)
        try:
            while True:
                await self._until(lambda: self._wanted)
                try:
                    await self._serve(thread)
                except (Unavailable, ModelError) as fault:
                    self._publish(Notice(text=f"Only the key can wake it. {fault}"))
                    await self._until(lambda: not self._wanted)
                self._search = None
        finally:
            thread.shutdown(wait=False)

    async def _serve(self, thread: ThreadPoolExecutor) -> None:
        loop = asyncio.get_running_loop()
        spotter = await loop.run_in_executor(thread, self._load)
        while self._wanted:
            if search := self._search:
                self._search = None
                self._report(await loop.run_in_executor(thread, spotter.search, search))
            await self._until(lambda: self._search is not None or not self._wanted)

    def _load(self) -> "WakeWordSpotter":
        from services.audio.wake_word.spotter import (
            WakeWordSpotter,
        )  # its libraries alone take 60 MB

        try:
            return WakeWordSpotter(self._settings)
        except (OSError, ValueError, RuntimeError) as error:
            raise Unavailable(
                f"{self._settings.wake_model} cannot listen for the phrase: {error}. "
                "Set wake_model to a Whisper, such as whisper-base.en."
            ) from error

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()


def _give_up_priority() -> None:
    """A thread inherits the sound card's, with which Whisper would starve the sound itself."""
    os.nice(max(0, -os.nice(0)))
