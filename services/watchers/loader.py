"""Loads a watcher's file. Each `on_<event type>` hook takes an event and returns what to say."""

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
    and not issubclass(kind, Work)  # subscribing to jobs would take some away from the workers
}
MAX_ANSWER_LENGTH = 1_000  # characters: about a minute of speech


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
        self._call_user_code(lambda: exec(compile(file.read_bytes(), file, "exec"), vars(module)))
        self._handlers = {
            self._event_type_for(name, function): function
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
        result = self._call_user_code(lambda: handler(event), line)
        if result is None:
            return None
        if isinstance(result, str):
            result = AnnouncementRequested(text=result)
        if not isinstance(result, AnnouncementRequested):
            raise WatcherError(
                self._file, line, f"return text or None, not {type(result).__name__}."
            )
        if len(result.text) > MAX_ANSWER_LENGTH:
            raise WatcherError(self._file, line, f"return at most {MAX_ANSWER_LENGTH} characters.")
        return result if result.text.strip() else None

    def _event_type_for(self, name: str, function: FunctionType) -> type[Event]:
        if name in WATCHABLE:
            return WATCHABLE[name]
        (nearest,) = difflib.get_close_matches(name, WATCHABLE, n=1, cutoff=0)
        problem = f"{name} names no event that can be watched. The nearest is {nearest}."
        raise WatcherError(self._file, function.__code__.co_firstlineno, problem)

    def _call_user_code(self, call: Callable[[], object], line: int | None = None) -> object:
        try:
            return call()
        except BaseException as error:  # even sys.exit() must fail only this watcher
            for frame in traceback.extract_tb(error.__traceback__):
                if frame.filename == str(self._file):
                    line = frame.lineno
            if isinstance(error, SyntaxError):
                line = line or error.lineno
            raise WatcherError(self._file, line, f"{type(error).__name__}: {error}") from error
