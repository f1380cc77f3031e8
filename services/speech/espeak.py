"""Access to Piper's espeak, of which a process must start only one."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from piper import PiperConfig, PiperVoice
from piper.phonemize_espeak import ESPEAK_DATA_DIR

from services.runtime.paths import private_folder

MAX_DATA_PATH_LENGTH = 159  # bytes. On macOS espeak cuts a longer one short, and ends the process.


class Espeak:
    def __init__(self, config: PiperConfig) -> None:
        self._piper = PiperVoice(None, config)  # it needs no model to phonemise

    def phonemize(self, text: str) -> list[list[str]]:
        # The path is renewed on every call, because espeak reads its files for every text, and the
        # temporary folder may have been cleaned.
        self._piper.espeak_data_dir = _short_path(ESPEAK_DATA_DIR)
        return self._piper.phonemize(text)


def _short_path(data: Path) -> Path:
    if len(bytes(data)) <= MAX_DATA_PATH_LENGTH:
        return data
    key = hashlib.sha256(bytes(data)).hexdigest()[:16]
    link = private_folder(Path("/tmp", f"deskmate-{os.getuid()}-{key}")) / data.name
    with suppress(FileExistsError):
        link.symlink_to(data)
    return link
