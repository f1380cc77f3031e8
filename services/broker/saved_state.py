"""What the broker saves across a restart, in versioned files that are each replaced whole."""

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import AwareDatetime, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from schemas.base import Value
from schemas.facts import Fact
from schemas.jobs import Drawing
from schemas.replies import AnnouncementRequested
from schemas.translation import TranslateModeChanged
from schemas.triggers import Alert, Trigger
from schemas.usage import Usage
from services.broker.tables.jobs import QueuedJob
from services.runtime.files import write_private
from services.runtime.paths import Paths
from services.runtime.service import Unavailable
from services.storage.migrations import Json, upgrade_broker_state


class _Saved(Value):
    """A field's alias is its key on disk."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class SavedFile(_Saved):
    file_name: ClassVar[str]
    contents: ClassVar[str]  # what messages to the user call the file's contents

    version: int = 1

    @classmethod
    def file(cls, paths: Paths) -> Path:
        return paths.state / cls.file_name

    @classmethod
    def load(cls, paths: Paths) -> tuple[Self, str | None]:
        """Return the saved value, and a message for the user if the file could not be read.

        A damaged file is set aside. A file from a newer Deskmate is refused and left in place.
        """
        file = cls.file(paths)
        if not file.exists():
            return cls(), None
        try:
            data = from_json(file.read_text("utf-8-sig", "replace"))
            match data:
                case {"version": int(version)} if version > cls().version:
                    raise Unavailable(
                        f"{file} is of version {version}, which a newer Deskmate wrote. "
                        f"Upgrade, or move it away to start without its {cls.contents}."
                    )
                case {"version": 1}:
                    data = cls._from_version_1(data)
            return cls.model_validate(data), None
        except ValueError as error:
            aside = file.rename(file.with_suffix(f".{file.stat().st_mtime_ns}.unread"))
            return cls(), (
                f"The saved {cls.contents} cannot be read ({_describe(error)}). "
                f"Give them again, or fix {aside} and rename it to {file.name}."
            )

    def save(self, paths: Paths) -> None:
        write_private(self.file(paths), self.model_dump_json())

    @staticmethod
    def _from_version_1(data: Json) -> Json:
        return data


def _describe(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return f"Invalid JSON: {error}"
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"


class SavedConversation(_Saved):
    """What belongs to one conversation, and is left behind when another begins."""

    id: str
    began: AwareDatetime
    jobs: tuple[QueuedJob, ...] = ()
    drawings: tuple[Drawing, ...] = ()
    pending: tuple[AnnouncementRequested, ...] = Field(default=(), alias="untold")
    mode: TranslateModeChanged = TranslateModeChanged(on=False)
    usage: tuple[Usage, ...] = ()


class SavedState(SavedFile):
    file_name = "broker.json"
    contents = "triggers"

    version: Literal[2] = 2
    triggers: tuple[Trigger, ...] = ()
    alerts: tuple[Alert, ...] = ()
    conversation: SavedConversation | None = Field(default=None, alias="talk")

    @staticmethod
    def _from_version_1(data: Json) -> Json:
        return upgrade_broker_state(data)


class SavedFacts(SavedFile):
    file_name = "facts.json"
    contents = "facts"

    version: Literal[1] = 1
    facts: tuple[Fact, ...] = ()


class SavedRun(SavedFile):
    """The conversation that a run of the supervisor uses. It is chosen once, at the start."""

    file_name = "run.json"
    contents = "ids of the last run"

    version: Literal[1] = 1
    id: str = ""
    conversation: str = ""
