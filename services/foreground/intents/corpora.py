"""Loads the public corpora of requests with their original labels, without the test splits."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

CREDIT = "CLINC150 (Larson et al. 2019, CC BY 3.0) and SLURP (Bastianelli et al. 2020, CC BY 4.0)"
GITHUB = "https://raw.githubusercontent.com"
CLINC = "clinc/oos-eval/f3c31ca5a49aeceffc55b1dc43e4e64312479b3c/data/data_full.json"
CLINC_SPLITS = ("train", "val", "oos_train", "oos_val")
SLURP = "pswietojanski/slurp/32d6cce73781003a6449fbbbbf30b42f635d4b10/dataset/slurp/devel.jsonl"
LOCAL_FILES = ("clinc150.jsonl", "slurp.jsonl")
TIMEOUT_S = 60


class CorpusError(Exception):
    """A corpus cannot be loaded. The message gives the source and the cause."""


class Example(NamedTuple):
    text: str
    label: str


def is_held_out(text: str) -> bool:
    """Whether the line is in the fifth that is kept for evaluation and never trained on."""
    return zlib.crc32(text.encode()) % 10 in (1, 3)


def fetch(host: str = GITHUB) -> list[Example]:
    with _reading(host), httpx.Client(base_url=host, timeout=TIMEOUT_S) as client:
        clinc, slurp = (
            client.get(path, follow_redirects=True).raise_for_status() for path in (CLINC, SLURP)
        )
        splits, rows = clinc.json(), map(json.loads, slurp.content.splitlines())
        return [
            *(Example(text, label) for split in CLINC_SPLITS for text, label in splits[split]),
            *(Example(row["sentence"], f"{row['scenario']}_{row['action']}") for row in rows),
        ]


def read(folder: Path) -> list[Example]:
    """Reads local copies, which have a JSON object with `text` and `label` on each line."""
    with _reading(folder):
        lines = [line for name in LOCAL_FILES for line in (folder / name).read_bytes().splitlines()]
        return [Example(row["text"], row["label"]) for row in map(json.loads, lines)]


@contextmanager
def _reading(source: str | Path) -> Iterator[None]:
    try:
        yield
    except (OSError, httpx.HTTPError) as error:
        raise CorpusError(f"The corpora cannot be read from {source}: {error}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise CorpusError(f"The corpora at {source} are in another format: {error!r}") from error
