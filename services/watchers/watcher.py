"""Runs each watcher on its own thread, so that a slow watcher does not delay the others."""

import logging
import queue
import threading
import time
from pathlib import Path

from schemas.base import Event
from schemas.system import Notice
from services.runtime.service import Publish
from services.watchers.loader import WatcherError, WatcherFile

log = logging.getLogger(__name__)

BACKLOG = 256  # events; beyond it the newest are dropped, with a notice


class Watcher:
    def __init__(self, file: Path, publish: Publish) -> None:
        """`publish` must be safe to call from any thread."""
        self._file = file
        self._publish = publish
        self._event_types: frozenset[type[Event]] | None = None  # all, until the file has loaded
        self._inbox: queue.SimpleQueue[tuple[Event, float] | None] = queue.SimpleQueue()
        self._has_reported = False
        self._stopped = False
        threading.Thread(target=self._run, name=file.name, daemon=True).start()

    def offer(self, event: Event, now: float) -> None:
        if self._event_types is not None and type(event) not in self._event_types:
            return
        if self._inbox.qsize() < BACKLOG:
            self._inbox.put((event, now))
        else:
            self._report_once(f"Watcher {self._file} is missing events. Make it return sooner.")

    def stop(self) -> None:
        """A thread cannot be killed, so a call in progress finishes and its result is dropped."""
        self._stopped = True
        self._inbox.put(None)

    def _run(self) -> None:
        try:
            watcher_file = WatcherFile(self._file)
        except WatcherError as error:
            self._event_types = frozenset()
            self._report_once(str(error), error.__cause__)
            return
        self._event_types = watcher_file.events
        log.info("loaded %s", self._file)
        while (item := self._inbox.get()) and not self._stopped:
            event, arrived_at = item
            if type(event) in self._event_types:
                self._handle(watcher_file, event, arrived_at)

    def _handle(self, watcher_file: WatcherFile, event: Event, arrived_at: float) -> None:
        try:
            announcement = watcher_file.answer(event)
        except WatcherError as error:
            self._report_once(str(error), error.__cause__)
            return
        if announcement is None or self._stopped:
            return
        fresh_for_s = announcement.fresh_for_s - (time.monotonic() - arrived_at)
        if fresh_for_s > 0:
            self._publish(announcement.model_copy(update={"fresh_for_s": fresh_for_s}))
        else:
            self._report_once(f"Watcher {self._file} answered too late. Make it return sooner.")

    def _report_once(self, text: str, cause: BaseException | None = None) -> None:
        """Report one problem per version of the file, as errors tend to recur with every event."""
        if not (self._has_reported or self._stopped):
            self._has_reported = True
            log.warning("%s", text, exc_info=cause)
            self._publish(Notice(text=text))
