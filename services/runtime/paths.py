"""The paths of an instance's files. Two homes are two independent instances."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

# A Unix socket's path holds 103 bytes on macOS; this leaves room for the socket's name.
_MAX_RUN_FOLDER_LENGTH = 80
_CONVERSATIONS = "conversations"


def private_folder(path: Path) -> Path:
    """Make a folder that only this user can enter."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.lstat().st_uid != os.getuid():
        raise PermissionError(f"{path} belongs to another user. Set DESKMATE_HOME to your own.")
    path.chmod(0o700)
    return path


@dataclass(frozen=True)
class Paths:
    home: Path

    @property
    def settings_file(self) -> Path:
        return self.home / "settings.toml"

    @property
    def pairing_file(self) -> Path:
        return self.home / "state" / "machines.json"

    @property
    def conversations(self) -> Path:
        return private_folder(self.home / _CONVERSATIONS)

    def conversation_files(self) -> list[Path]:
        """Creates and changes nothing, so that the home may be a read-only backup."""
        folder = self.home / _CONVERSATIONS
        files = folder.iterdir() if folder.exists() else ()
        return [file for file in files if file.suffix == ".jsonl" and file.is_file()]

    @property
    def logs(self) -> Path:
        return private_folder(self.home / "logs")

    @property
    def state(self) -> Path:
        """Holds everything that survives a restart, other than conversations."""
        return private_folder(self.home / "state")

    @property
    def watchers(self) -> Path:
        return self.home / "watchers"

    @property
    def run(self) -> Path:
        """Sockets and locks. Only the folder's permissions keep other users off the bus."""
        folder = self.home.resolve() / "run"
        if len(bytes(folder)) > _MAX_RUN_FOLDER_LENGTH:
            folder = Path("/tmp", f"deskmate-{hashlib.sha256(bytes(folder)).hexdigest()[:16]}")
        return private_folder(folder)
