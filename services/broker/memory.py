"""What the broker keeps across a restart, in one versioned file that is replaced whole."""

from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, ValidationError

from schemas.base import Value
from schemas.jobs import Drawing
from schemas.replies import AnnouncementRequested
from schemas.translation import TranslateModeChanged
from schemas.triggers import Trigger
from schemas.usage import Usage
from services.broker.jobs import Queued


class Talk(Value):
    """What belongs to one conversation, and is left behind when another begins."""

    id: str
    began: AwareDatetime
    jobs: tuple[Queued, ...] = ()
    drawings: tuple[Drawing, ...] = ()
    untold: tuple[AnnouncementRequested, ...] = ()
    mode: TranslateModeChanged = TranslateModeChanged(on=False)
    usage: tuple[Usage, ...] = ()


class Memory(Value):
    version: Literal[1] = 1
    triggers: tuple[Trigger, ...] = ()
    talk: Talk | None = None


def recall(file: Path) -> tuple[Memory, str | None]:
    """The memory, and what to tell the user if it could not be read."""
    if not file.exists():
        return Memory(), None
    try:
        return Memory.model_validate_json(file.read_text("utf-8-sig", "replace")), None
    except ValidationError as error:
        aside = file.rename(file.with_suffix(f".{file.stat().st_mtime_ns}.unread"))
        fault = error.errors()[0]
        return Memory(), (
            f"The saved triggers cannot be read ({'.'.join(map(str, fault['loc']))}: "
            f"{fault['msg']}). Set them again, or mend {aside} and rename it to {file.name}."
        )


def keep(file: Path, memory: Memory) -> None:
    draft = file.with_suffix(".draft")
    draft.write_text(memory.model_dump_json(), encoding="utf-8")
    draft.replace(file)
