"""Searches for the wake phrase on its own thread. The model loads only in wake-word mode."""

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
        self._enabled = False
        # Only the latest search matters, because an earlier one belongs to a discarded buffer.
        self._search: WakeWordSearch | None = None
        self._changed = asyncio.Event()

    def set_enabled(self, enabled: bool) -> None:
        self._enabled = enabled
        self._changed.set()

    def submit(self, search: WakeWordSearch) -> None:
        self._search = search
        self._changed.set()

    async def run(self) -> None:
        thread = ThreadPoolExecutor(1, initializer=_reset_priority)
        try:
            while True:
                await self._until(lambda: self._enabled)
                try:
                    await self._serve(thread)
                except (Unavailable, ModelError) as error:
                    self._publish(Notice(text=f"Only the key can wake it. {error}"))
                    await self._until(lambda: not self._enabled)
                self._search = None
        finally:
            thread.shutdown(wait=False)

    async def _serve(self, thread: ThreadPoolExecutor) -> None:
        loop = asyncio.get_running_loop()
        spotter = await loop.run_in_executor(thread, self._load)
        while self._enabled:
            if search := self._search:
                self._search = None
                self._report(await loop.run_in_executor(thread, spotter.search, search))
            await self._until(lambda: self._search is not None or not self._enabled)

    def _load(self) -> "WakeWordSpotter":
        # Imported on use, because its libraries alone take 60 MB.
        from services.audio.wake_word.spotter import WakeWordSpotter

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


def _reset_priority() -> None:
    """A new thread inherits the raised audio priority, at which Whisper would cause dropouts."""
    os.nice(max(0, -os.nice(0)))
