"""The user's cache of weights. The network is touched only for a model that is missing."""

import difflib
import logging
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from models import atomic_cache
from models.catalogue import CATALOGUE, Model, find
from models.sources import Source, SourceError

log = logging.getLogger(__name__)

LAYOUT = "v1"  # raise it when a converter's output or a pinned file changes
REFETCH_HINT = "`deskmate models fetch` fixes a damaged download."
PROGRESS_POLL_S = 0.5


class ModelError(Exception):
    """The message gives the cause and the fix."""


@dataclass(frozen=True)
class Listing:
    name: str
    purpose: str
    licence: str
    installed: bool
    megabytes: int  # on disk if installed, else to download from its first source


class Store:
    """`report` is called before each slow step.

    Progress bars go to stderr, if that is a terminal. With `reports_progress`, each quarter of a
    download is reported too.
    """

    def __init__(
        self, root: Path, report: Callable[[str], None] = log.info, reports_progress: bool = False
    ) -> None:
        self._root = root / LAYOUT
        self._report = report
        self._reports_progress = reports_progress

    def get(self, name_or_path: str | Path) -> Path:
        """A catalogue model, fetched if need be, or the user's own file or folder as it is."""
        model = _resolve(name_or_path)
        if isinstance(model, Path):
            return model
        with self._writing():
            folder = atomic_cache.build_once(
                self._root / model.name, lambda to: self._fetch(model, to)
            )
        return next(folder.glob(model.file)) if model.file else folder

    def derived(self, name: str, build: Callable[[Path], None]) -> Path:
        """A folder made locally, once. Put a hash of what it is made from in its name."""
        with self._writing():
            return atomic_cache.build_once(self._root / "derived" / name, build)

    def missing(self, names: Iterable[str]) -> list[str]:
        """Those that `get` would have to download."""
        models = dict.fromkeys(map(_resolve, names))
        return [m.name for m in models if isinstance(m, Model) and self._size(m) is None]

    def is_being_fetched(self, name: str) -> bool:
        return atomic_cache.is_being_built(self._root / _named(name).name)

    def verify(self, names: Iterable[str]) -> None:
        """Verifies the checksums of these models and all derived files.

        Damaged ones count as missing.
        """
        models = [model for model in map(_resolve, names) if isinstance(model, Model)]
        for folder in (*(self._root / it.name for it in models), *self._root.glob("derived/[!.]*")):
            if atomic_cache.size_if_whole(folder) is not None:
                atomic_cache.is_undamaged(folder, thorough=True)

    def download_megabytes(self, names: Iterable[str]) -> int:
        """Probes the sources, as a fallback can be three times the size of the first choice."""
        return sum(_likely_source(_named(name)).megabytes for name in self.missing(names))

    def listing(self) -> list[Listing]:
        """The catalogue, then any other voices that are installed."""
        held = filter(None, (find(folder.name) for folder in sorted(self._root.glob("*"))))
        return [self._describe(model) for model in dict.fromkeys((*CATALOGUE.values(), *held))]

    def remove(self, name: str) -> bool:
        """Returns whether it was installed. It takes only names, never a user's path."""
        folder = self._root / _named(name).name
        installed = folder.exists()
        with self._writing():
            atomic_cache.discard(folder)
        return installed

    def _size(self, model: Model) -> int | None:
        return atomic_cache.size_if_whole(self._root / model.name)

    def _describe(self, model: Model) -> Listing:
        size = self._size(model)
        megabytes = model.sources[0].megabytes if size is None else round(size / 1e6)
        return Listing(model.name, model.purpose, model.licence, size is not None, megabytes)

    def _fetch(self, model: Model, folder: Path) -> None:
        failures = []
        damage = (
            f"The copy of {model.name} is damaged. " if (self._root / model.name).exists() else ""
        )
        for source in model.sources:
            has_begun = False
            try:
                source.probe()
                has_begun = True
                self._report(
                    f"{damage}Downloading {model.name} ({source.megabytes} MB) from {source}"
                )
                return self._install(model, source, folder)
            except SourceError as error:
                failures.append(f"{source}: {error}.")
                if has_begun and source is not model.sources[-1]:
                    self._report(f"Passing over {failures[-1]}")
        fix = "Check the connection and try again, or give the path of your own copy."
        if model.name.lower() not in CATALOGUE:
            fix = f"Check the name: the nearest known is {_nearest(model.name)!r}. {fix}"
        raise ModelError(f"{damage}Cannot download {model.name}. {' '.join(failures)} {fix}")

    def _install(self, model: Model, source: Source, folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            downloads = Path(scratch)
            progress = self._progress(model.name, source.megabytes, downloads)
            with progress if self._reports_progress else nullcontext():
                source.fetch(downloads)
            if source.convert:
                self._report(f"Converting {model.name}")
                _convert(source.convert, downloads, folder)
            else:
                for file in list(downloads.iterdir()):
                    file.rename(folder / file.name)

    @contextmanager
    def _progress(self, name: str, total_mb: int, downloads: Path) -> Iterator[None]:
        """Measures the folder, which works with every client."""

        def watch() -> None:
            reported = 0
            while not ended.wait(PROGRESS_POLL_S):
                with suppress(FileNotFoundError):  # files are renamed as they arrive
                    done_mb = sum(path.stat().st_size for path in downloads.rglob("*")) / 1e6
                    if reported < (quarters := int(4 * done_mb / total_mb)) < 4:
                        reported = quarters
                        self._report(f"{name}: {done_mb:,.0f} of {total_mb:,} MB")

        ended = threading.Event()
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ModelError(
                f"Cannot write to {self._root}: {error}. "
                "Free some space, or set DESKMATE_MODELS to a folder of your own."
            ) from error


def _convert(convert: Callable[[Path, Path], None], downloads: Path, folder: Path) -> None:
    try:
        convert(downloads, folder)
    except OSError:
        raise
    except Exception as error:  # each reader of a format has errors of its own
        for file in filter(Path.is_file, list(folder.iterdir())):
            file.unlink()
        raise SourceError(f"it cannot be converted: {error!r:.200}") from error


def _resolve(name_or_path: str | Path) -> Model | Path:
    text = str(name_or_path).strip()
    if isinstance(name_or_path, str) and (model := find(text)):
        return model
    # Unlike pathlib's, these two take any text without raising.
    path = os.path.expanduser(text)  # noqa: PTH111
    if os.path.exists(path):  # noqa: PTH110
        return Path(path)
    raise ModelError(
        f"{text!r} is neither a model's name nor a file or folder that exists. "
        f"The nearest name is {_nearest(text)!r}; `deskmate models` lists them all."
    )


def _named(name: str) -> Model:
    if model := find(name.strip()):
        return model
    raise ModelError(f"There is no model named {name!r}. The nearest is {_nearest(name)!r}.")


def _nearest(text: str) -> str:
    (key,) = difflib.get_close_matches(Path(text).name.lower(), CATALOGUE, n=1, cutoff=0)
    return CATALOGUE[key].name


def _likely_source(model: Model) -> Source:
    for source in model.sources[:-1]:
        with suppress(SourceError):
            source.probe()
            return source
    return model.sources[-1]
