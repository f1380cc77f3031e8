"""What a joined machine knows of the main machine: whether it is reachable, and its time.

The two clocks need not agree. Anything that depends on the date or the hour must use `main_time`.
"""

import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Literal

from schemas.base import Value
from services.runtime.clocks import uptime
from services.runtime.files import write_private
from services.runtime.paths import Paths


class Uplink(Value):
    version: Literal[1] = 1
    fault: str = ""  # why the main machine is not connected: the cause and the fix
    # The main machine's Unix time minus our uptime, which counts sleep and cannot be set.
    lead_s: float | None = None
    utc_offset_s: float = 0


def uplink_file(paths: Paths) -> Path:
    return paths.run / "uplink.json"


def read_uplink(paths: Paths) -> Uplink | None:
    try:
        return Uplink.model_validate_json(uplink_file(paths).read_bytes())
    except FileNotFoundError:
        return None


def write_uplink(paths: Paths, uplink: Uplink) -> None:
    write_private(uplink_file(paths), uplink.model_dump_json())


def main_time(paths: Paths) -> datetime:
    """Now, by the clock and in the time zone of the broker's machine."""
    uplink = read_uplink(paths)
    if uplink is None or uplink.lead_s is None:
        time.tzset()  # a laptop travels
        return datetime.now().astimezone()
    zone = timezone(timedelta(seconds=uplink.utc_offset_s))
    return datetime.fromtimestamp(uptime() + uplink.lead_s, zone)
