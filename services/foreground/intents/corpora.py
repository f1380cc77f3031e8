"""Requests that people wrote, under their authors' labels.

CLINC150 is by Larson et al. (2019, CC BY 3.0) and SLURP by Bastianelli et al. (2020, CC BY 4.0).
Their test splits are not used.
"""

import json
import zlib
from pathlib import Path
from typing import NamedTuple

import httpx

GITHUB = "https://raw.githubusercontent.com"
CLINC = "clinc/oos-eval/f3c31ca5a49aeceffc55b1dc43e4e64312479b3c/data/data_full.json"
CLINC_SPLITS = ("train", "val", "oos_train", "oos_val")
SLURP = "pswietojanski/slurp/32d6cce73781003a6449fbbbbf30b42f635d4b10/dataset/slurp/devel.jsonl"
LOCAL_FILES = ("clinc150.jsonl", "slurp.jsonl")
TIMEOUT_S = 60


class Example(NamedTuple):
    text: str
    label: str


def is_held_out(text: str) -> bool:
    """A fifth of the lines are never trained on, so that they can measure."""
    return zlib.crc32(text.encode()) % 10 in (1, 3)


def fetch(host: str = GITHUB) -> list[Example]:
    with httpx.Client(base_url=host, timeout=TIMEOUT_S, follow_redirects=True) as client:
        clinc = client.get(CLINC).raise_for_status().json()
        slurp = map(json.loads, client.get(SLURP).raise_for_status().content.splitlines())
    return [
        *(Example(text, label) for split in CLINC_SPLITS for text, label in clinc[split]),
        *(Example(row["sentence"], f"{row['scenario']}_{row['action']}") for row in slurp),
    ]


def read(folder: Path) -> list[Example]:
    """From local copies, which have a JSON object with `text` and `label` on each line."""
    lines = [line for name in LOCAL_FILES for line in (folder / name).read_bytes().splitlines()]
    return [Example(row["text"], row["label"]) for row in map(json.loads, lines)]
