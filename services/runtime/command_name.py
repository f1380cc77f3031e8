"""Messages say `deskmate`, which this user may have to type as `scripts/start` or as a path."""

import os
import re
import shlex
import shutil
import sysconfig
from pathlib import Path

NAME = "deskmate"
STARTED_AS = "DESKMATE_STARTED_AS"  # set by `scripts/start`, and inherited by the services
# The name at the start of backticks. Text in quotes is someone else's, and is matched only to be
# passed over. The page is sent this too, so it must mean the same in JavaScript.
MENTION = rf"""`({NAME})(?=[ `])|"[^"]*"|\B'[^']*'\B"""


def program() -> Path:
    """Where the installer put it, which is elsewhere after `pip install --user`."""
    usual = Path(sysconfig.get_path("scripts"), NAME)
    users = Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")), NAME)
    return usual if usual.exists() else users


def command() -> str:
    """What to type in a shell."""
    if started_as := os.environ.get(STARTED_AS):
        return shlex.quote(started_as)
    on_path = shutil.which(NAME)
    is_ours = on_path and Path(on_path).resolve() == program().resolve()
    return NAME if is_ours else shlex.quote(str(program()))


def with_command(message: str) -> str:
    """For Deskmate's own messages as they are shown, and never for what was said in a talk."""
    return re.sub(MENTION, lambda found: f"`{command()}" if found[1] else found[0], message)
