"""A watcher's file: each function `on_<event type>` takes that event and returns what to say."""

import difflib
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType

from schemas.base import Event, Work
from schemas.events import EVENTS
from schemas.hearing import UserAudio
from schemas.replies import AnnouncementRequested, SpeechAudio
from schemas.system import Ping

WATCHABLE = {
    f"on_{name}": kind
    for name, kind in EVENTS.items()
    if kind not in (UserAudio, SpeechAudio, Ping)
    and not issubclass(kind, Work)  # or the watchers would take their share of the jobs
}
LONGEST_TEXT = 1_000  # characters: about a minute of speech


class WatcherError(Exception):
    """Names the file, the line and what is wrong there."""

    def __init__(self, file: Path, line: int | None, problem: str) -> None:
        super().__init__(f"Watcher {file}, line {line or 1}: {problem[:300]}")


class WatcherFile:
    """Loading and answering run the user's code, so either may block or raise `WatcherError`."""

    def __init__(self, file: Path) -> None:
        self._file = file
        module = ModuleType(f"deskmate_watcher_{file.stem}")
        module.__file__ = str(file)
        sys.modules[module.__name__] = module  # dataclasses look their module up
        self._guarded(lambda: exec(compile(file.read_bytes(), file, "exec"), vars(module)))
        self._handlers = {
            self._event_of(name, function): function
            for name, function in vars(module).items()
            if name.startswith("on_") and isinstance(function, FunctionType)
        }
        if not self._handlers:
            raise WatcherError(file, 1, "it watches nothing. Define, say, on_hand_raised(event).")

    @property
    def events(self) -> frozenset[type[Event]]:
        return frozenset(self._handlers)

    def answer(self, event: Event) -> AnnouncementRequested | None:
        handler = self._handlers[type(event)]
        line = handler.__code__.co_firstlineno
        said = self._guarded(lambda: handler(event), line)
        if said is None:
            return None
        if isinstance(said, str):
            said = AnnouncementRequested(text=said)
        if not isinstance(said, AnnouncementRequested):
            raise WatcherError(self._file, line, f"return text or None, not {type(said).__name__}.")
        if len(said.text) > LONGEST_TEXT:
            raise WatcherError(self._file, line, f"return at most {LONGEST_TEXT} characters.")
        return said if said.text.strip() else None

    def _event_of(self, name: str, function: FunctionType) -> type[Event]:
        if name in WATCHABLE:
            return WATCHABLE[name]
        (nearest,) = difflib.get_close_matches(name, WATCHABLE, n=1, cutoff=0)
        problem = f"{name} names no event that can be watched. The nearest is {nearest}."
        raise WatcherError(self._file, function.__code__.co_firstlineno, problem)

    def _guarded(self, call: Callable[[], object], line: int | None = None) -> object:
        try:
            return call()
        except BaseException as error:  # even sys.exit() is only this watcher's fault
            for frame in traceback.extract_tb(error.__traceback__):
                if frame.filename == str(self._file):
                    line = frame.lineno
            if isinstance(error, SyntaxError):
                line = line or error.lineno
            raise WatcherError(self._file, line, f"{type(error).__name__}: {error}") from error
