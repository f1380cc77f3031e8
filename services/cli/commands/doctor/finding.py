from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "fault"]
    subject: str
    text: str  # for a failed check, the cause and the fix
