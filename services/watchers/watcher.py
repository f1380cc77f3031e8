"""One watcher on one thread, so that a slow one keeps no other waiting."""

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
        self._wanted: frozenset[type[Event]] | None = None  # all, until the file has loaded
        self._inbox: queue.SimpleQueue[tuple[Event, float] | None] = queue.SimpleQueue()
        self._complained = False
        self._stopped = False
        threading.Thread(target=self._work, name=file.name, daemon=True).start()

    def offer(self, event: Event, now: float) -> None:
        if self._wanted is not None and type(event) not in self._wanted:
            return
        if self._inbox.qsize() < BACKLOG:
            self._inbox.put((event, now))
        else:
            self._complain(f"Watcher {self._file} is missing events. Make it return sooner.")

    def stop(self) -> None:
        """A thread cannot be killed, so a call in progress runs on, unheard."""
        self._stopped = True
        self._inbox.put(None)

    def _work(self) -> None:
        try:
            script = WatcherFile(self._file)
        except WatcherError as fault:
            self._wanted = frozenset()
            self._complain(str(fault), fault.__cause__)
            return
        self._wanted = script.events
        log.info("loaded %s", self._file)
        while (item := self._inbox.get()) and not self._stopped:
            event, arrived = item
            if type(event) in self._wanted:
                self._answer(script, event, arrived)

    def _answer(self, script: WatcherFile, event: Event, arrived: float) -> None:
        try:
            said = script.answer(event)
        except WatcherError as fault:
            self._complain(str(fault), fault.__cause__)
            return
        if said is None or self._stopped:
            return
        fresh_for_s = said.fresh_for_s - (time.monotonic() - arrived)
        if fresh_for_s > 0:
            self._publish(said.model_copy(update={"fresh_for_s": fresh_for_s}))
        else:
            self._complain(f"Watcher {self._file} answered too late. Make it return sooner.")

    def _complain(self, text: str, cause: BaseException | None = None) -> None:
        """Once for each version of the file: a fault tends to recur with every event."""
        if not (self._complained or self._stopped):
            self._complained = True
            log.warning("%s", text, exc_info=cause)
            self._publish(Notice(text=text))
