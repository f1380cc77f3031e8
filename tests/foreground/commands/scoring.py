"""Scores a labelled set: `python -m tests.foreground.commands.scoring development`."""

import sys
from pathlib import Path

from models.store import Store
from services.foreground.commands.understanding import Clarification, Understanding
from services.runtime.settings import load_settings


def labelled(name):
    label = None
    for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif label:
            yield label, line


def label_of(meant):
    """Kind, condition and duration. Any other question asked back is wrong for every label."""
    if meant is None:
        return "talk"
    if isinstance(meant, Clarification):
        return "unable" if meant.question.startswith("I can't") else "asked"
    seconds = f"{meant.seconds:g}" if meant.kind == "timer" and meant.seconds else ""
    return f"{meant.kind} {getattr(meant, 'when', seconds)}".strip()


def results(understanding, examples):
    """For commands and for look-alikes: (text, expected, found)."""
    rows = [(text, label, label_of(understanding.understand(text))) for label, text in examples]
    return [row for row in rows if row[1] != "talk"], [row for row in rows if row[1] == "talk"]


def misses(rows):
    return [row for row in rows if row[1] != row[2]]


if __name__ == "__main__":
    scored = results(Understanding(Store(load_settings().models)), labelled(sys.argv[1]))
    for title, rows in zip(("commands", "look-alikes"), scored, strict=True):
        print(f"{title}: {len(rows) - len(misses(rows))} of {len(rows)} right")
        for text, expected, found in misses(rows):
            print(f"  {expected} -> {found}: {text}")
