"""The `models` command, and the model downloads that run before Deskmate starts."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from models.store import ModelError, Store
from services.cli.commands import hardware
from services.cli.output import Failure, one_line
from services.runtime.processes import wanted
from services.runtime.settings import Settings


def _report(step: str) -> None:
    print(one_line(step), file=sys.stderr, flush=True)


@contextmanager
def store(settings: Settings) -> Iterator[Store]:
    try:
        yield Store(settings.models, _report)
    except ModelError as error:
        raise Failure(str(error)) from None


def fit_to_machine(settings: Settings) -> None:
    """Call before `needed`, whose answer depends on the measurement."""
    if hardware.measure_once(settings):
        _report(hardware.describe(settings))


def needed(settings: Settings, *, to_start: bool = False) -> list[str]:
    processes = [it for it in wanted(settings) if not (to_start and it.fetches_own_models)]
    first = [name for process in processes for name in process.models(settings)]
    return first if to_start else [*first, *needed_later(settings)]


def needed_later(settings: Settings) -> list[str]:
    return [name for process in wanted(settings) for name in process.later_models(settings)]


def fetch(settings: Settings, names: Sequence[str]) -> None:
    with store(settings) as cache:
        if missing := cache.missing(names):
            megabytes = cache.download_megabytes(missing)
            _report(
                f"{megabytes:,} MB to download, once, to {settings.models}: {', '.join(missing)}"
            )
        for name in missing:
            cache.get(name)


def manage(settings: Settings, verb: str, names: Sequence[str]) -> None:
    if verb == "fetch":
        if not names:
            fit_to_machine(settings)
            names = needed(settings)
        with store(settings) as cache:
            cache.verify(names)
        fetch(settings, names)
        print("All are installed.")
    elif verb == "remove":
        _remove(settings, names)
    else:
        _list(settings)


def _remove(settings: Settings, names: Sequence[str]) -> None:
    if not names:
        raise Failure("Name the models to remove. `deskmate models` lists them.")
    with store(settings) as cache:
        for name in names:
            print(f"Removed {name}." if cache.remove(name) else f"{name} was not installed.")


def _list(settings: Settings) -> None:
    in_use = {name.lower() for name in needed(settings)}
    with store(settings) as cache:
        for model in cache.listing():
            mark = "*" if model.name.lower() in in_use else " "
            state = "installed" if model.installed else "-"
            print(
                f"{mark} {model.name:<24}{state:<10}{model.megabytes:>5} MB  "
                f"{model.purpose:<28}{model.licence}"
            )
    print(one_line(f"* is used by your settings. Weights are kept in {settings.models}"))
