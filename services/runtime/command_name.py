"""Messages say `deskmate`, which this user may have to type as `scripts/start` or as a path."""

import os
import re
import shlex
import shutil
import sysconfig
from pathlib import Path

NAME = "deskmate"
STARTED_AS = "DESKMATE_STARTED_AS"  # set by `scripts/start`, and inherited by the services
# Matches the name after an opening backtick. Quoted text is not Deskmate's own, and is matched only
# to be skipped. The page uses this pattern too, so it must mean the same in JavaScript.
MENTION = rf"""`({NAME})(?=[ `])|"[^"]*"|\B'[^']*'\B"""


def program() -> Path:
    """The installed script's path, which is different after `pip install --user`."""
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
    """Rewrites the command in one of Deskmate's own messages. Never use it on a transcript."""
    return re.sub(MENTION, lambda found: f"`{command()}" if found[1] else found[0], message)
