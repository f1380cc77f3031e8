"""What the broker keeps across a restart, in versioned files that are each replaced whole."""

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import AwareDatetime, ValidationError
from pydantic_core import from_json

from schemas.base import Value
from schemas.facts import Fact
from schemas.jobs import Drawing
from schemas.replies import AnnouncementRequested
from schemas.translation import TranslateModeChanged
from schemas.triggers import Alert, Trigger
from schemas.usage import Usage
from services.broker.tables.jobs import Queued
from services.runtime.files import write_private
from services.runtime.paths import Paths
from services.runtime.service import Unavailable
from services.storage.migrations import Json, upgrade_memory


class SavedFile(Value):
    file_name: ClassVar[str]
    holds: ClassVar[str]  # as the user knows it

    version: int = 1

    @classmethod
    def file(cls, paths: Paths) -> Path:
        return paths.state / cls.file_name

    @classmethod
    def recall(cls, paths: Paths) -> tuple[Self, str | None]:
        """What was kept, and what to tell the user if it could not be read.

        A newer Deskmate's file is not damaged, so it is refused and stays where it is.
        """
        file = cls.file(paths)
        if not file.exists():
            return cls(), None
        try:
            kept = from_json(file.read_text("utf-8-sig", "replace"))
            match kept:
                case {"version": int(version)} if version > cls().version:
                    raise Unavailable(
                        f"{file} is of version {version}, which a newer Deskmate wrote. "
                        f"Upgrade, or move it away to start without its {cls.holds}."
                    )
                case {"version": 1}:
                    kept = cls._from_version_1(kept)
            return cls.model_validate(kept), None
        except ValueError as error:
            aside = file.rename(file.with_suffix(f".{file.stat().st_mtime_ns}.unread"))
            return cls(), (
                f"The saved {cls.holds} cannot be read ({_fault(error)}). "
                f"Give them again, or mend {aside} and rename it to {file.name}."
            )

    def keep(self, paths: Paths) -> None:
        write_private(self.file(paths), self.model_dump_json())

    @staticmethod
    def _from_version_1(kept: Json) -> Json:
        return kept


def _fault(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return f"Invalid JSON: {error}"
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"


class SavedConversation(Value):
    """What belongs to one conversation, and is left behind when another begins."""

    id: str
    began: AwareDatetime
    jobs: tuple[Queued, ...] = ()
    drawings: tuple[Drawing, ...] = ()
    untold: tuple[AnnouncementRequested, ...] = ()
    mode: TranslateModeChanged = TranslateModeChanged(on=False)
    usage: tuple[Usage, ...] = ()


class SavedState(SavedFile):
    file_name = "broker.json"
    holds = "triggers"

    version: Literal[2] = 2
    triggers: tuple[Trigger, ...] = ()
    alerts: tuple[Alert, ...] = ()
    talk: SavedConversation | None = None

    @staticmethod
    def _from_version_1(kept: Json) -> Json:
        return upgrade_memory(kept)


class SavedFacts(SavedFile):
    file_name = "facts.json"
    holds = "facts"

    version: Literal[1] = 1
    facts: tuple[Fact, ...] = ()


class SavedRun(SavedFile):
    """Which conversation a supervisor's run is holding. It is chosen once, at the start."""

    file_name = "run.json"
    holds = "ids of the last run"

    version: Literal[1] = 1
    id: str = ""
    conversation: str = ""
