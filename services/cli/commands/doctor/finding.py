from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "note", "fault"]
    subject: str
    text: str  # of a fault, its cause and its cure
