"""One script out of a JavaScript package. Nothing is installed or run.

The checksum is the script's, as its makers pack the archive once for each place they publish it.
"""

import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from models.sources import TIMEOUT_S, Source, SourceError, Url


@dataclass(frozen=True)
class Npm(Source):
    """Through the user's own npm, and so from whichever registry they have set."""

    package: str
    member: str

    def __str__(self) -> str:
        return f"the {self.package} npm package"

    def _download(self, folder: Path) -> Path:
        command = ["npm", "pack", self.package, "--ignore-scripts", "--loglevel=error"]
        command += ["--fetch-retries=0", f"--fetch-timeout={1000 * TIMEOUT_S}"]
        try:
            npm = subprocess.run(
                [*command, "--no-update-notifier"], cwd=folder, capture_output=True, text=True
            )
        except FileNotFoundError:
            raise SourceError("npm is not installed") from None
        if npm.returncode:
            raise SourceError(npm.stderr.strip().partition("\n")[0])
        return _unpack(next(folder.glob("*.tgz")), self.member)


@dataclass(frozen=True)
class Release(Url):
    """The package as a plain download, for those who have no npm."""

    member: str

    def _download(self, folder: Path) -> Path:
        return _unpack(super()._download(folder), self.member)


def _unpack(archive: Path, member: str) -> Path:
    path = archive.with_name(PurePosixPath(member).name)
    try:
        with tarfile.open(archive) as package:
            script = package.extractfile(f"package/{member}")
            path.write_bytes(script.read() if script else b"")
    except (tarfile.TarError, EOFError, KeyError):
        raise SourceError(f"{archive.name} is not a package that holds {member}") from None
    archive.unlink()
    return path
