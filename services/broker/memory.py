"""What the broker keeps across a restart, in versioned files that are each replaced whole."""

from pathlib import Path
from typing import ClassVar, Literal, Self

from pydantic import AwareDatetime, ValidationError

from schemas.base import Value
from schemas.facts import Fact
from schemas.jobs import Drawing
from schemas.replies import AnnouncementRequested
from schemas.translation import TranslateModeChanged
from schemas.triggers import Alert, Trigger
from schemas.usage import Usage
from services.broker.jobs import Queued
from services.runtime.paths import Paths, write_private


class Kept(Value):
    file_name: ClassVar[str]
    holds: ClassVar[str]  # as the user knows it

    version: Literal[1] = 1

    @classmethod
    def file(cls, paths: Paths) -> Path:
        return paths.state / cls.file_name

    @classmethod
    def recall(cls, paths: Paths) -> tuple[Self, str | None]:
        """What was kept, and what to tell the user if it could not be read."""
        file = cls.file(paths)
        if not file.exists():
            return cls(), None
        try:
            return cls.model_validate_json(file.read_text("utf-8-sig", "replace")), None
        except ValidationError as error:
            aside = file.rename(file.with_suffix(f".{file.stat().st_mtime_ns}.unread"))
            fault = error.errors()[0]
            return cls(), (
                f"The saved {cls.holds} cannot be read ({'.'.join(map(str, fault['loc']))}: "
                f"{fault['msg']}). Give them again, or mend {aside} and rename it to {file.name}."
            )

    def keep(self, paths: Paths) -> None:
        write_private(self.file(paths), self.model_dump_json())


class Talk(Value):
    """What belongs to one conversation, and is left behind when another begins."""

    id: str
    began: AwareDatetime
    jobs: tuple[Queued, ...] = ()
    drawings: tuple[Drawing, ...] = ()
    untold: tuple[AnnouncementRequested, ...] = ()
    mode: TranslateModeChanged = TranslateModeChanged(on=False)
    usage: tuple[Usage, ...] = ()


class Memory(Kept):
    file_name = "broker.json"
    holds = "triggers"

    triggers: tuple[Trigger, ...] = ()
    alerts: tuple[Alert, ...] = ()
    talk: Talk | None = None


class KeptFacts(Kept):
    file_name = "facts.json"
    holds = "facts"

    facts: tuple[Fact, ...] = ()


class Run(Kept):
    """Which conversation a supervisor's run is holding. It is chosen once, at the start."""

    file_name = "run.json"
    holds = "ids of the last run"

    id: str = ""
    conversation: str = ""
