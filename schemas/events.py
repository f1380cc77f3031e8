"""The one list of events: every class with a `type` in the modules of this package."""

import importlib
import pkgutil
from pathlib import Path

from schemas.base import Event


def _descendants(kind: type[Event]) -> list[type[Event]]:
    return [it for child in kind.__subclasses__() for it in (child, *_descendants(child))]


for _module in pkgutil.iter_modules([str(Path(__file__).parent)], "schemas."):
    if _module.name not in (__name__, "schemas.codec"):
        importlib.import_module(_module.name)

EVENTS: dict[str, type[Event]] = {
    kind.topic(): kind for kind in _descendants(Event) if "type" in kind.model_fields
}
