"""The model-written examples of each tool, of what no tool covers, and of talk.

A tool's folder has them in `examples.txt`, and the rest are in `examples/` here. A file holds
templates under `[label]` headings. `{a|b|}` is a choice, and `<name>` is any line under `[name]` in
`examples/slots.txt`.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from services.foreground.intents.corpora import Example

TOOLS = Path(__file__).parents[2] / "tools"
EXAMPLES = Path(__file__).with_name("examples")
SLOTS = EXAMPLES / "slots.txt"
MIN_DRAWS, MAX_DRAWS = 3, 80  # per template; embedding them is most of the training time
WRAPPED_SHARE = 0.3  # of draws, which get an opening or closing remark
GARBLED_SHARE = 0.15  # of draws, which lose or slur a word as transcripts do
MIN_GARBLED_WORDS = 6  # words: a shorter sentence has none to spare

_MISHEARINGS = dict.fromkeys(("a", "an", "the", "is", "are", "that", "of"), "") | {
    "know": "no",
    "for": "four",
    "to": "two",
    "hear": "here",
    "see": "sea",
    "in": "and",
    "when": "went",
    "my": "me",
    "you're": "your",
    "there": "their",
    "someone": "some one",
    "whenever": "when ever",
    "comes": "come",
    "set": "said",
}
_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<(\w+)>")


def sections(file: Path) -> dict[str, list[str]]:
    parts = re.split(r"^\[(.+)\]$", file.read_text("utf-8"), flags=re.M)
    found: dict[str, list[str]] = defaultdict(list)
    for heading, body in zip(parts[1::2], parts[2::2], strict=True):
        found[heading] += [line for line in body.splitlines() if line and not line.startswith("#")]
    return dict(found)


def templates(tools: Path = TOOLS) -> dict[str, list[str]]:
    """The templates by label. Files may share a label, so a tool can add `talk` look-alikes."""
    found: dict[str, list[str]] = defaultdict(list)
    for file in [
        *sorted(tools.glob("*/examples.txt")),
        *sorted({*EXAMPLES.glob("*.txt")} - {SLOTS}),
    ]:
        for label, lines in sections(file).items():
            found[label] += lines
    return dict(found)


def draw_examples(seed: int) -> list[Example]:
    """Samples sentences from the templates.

    All labels get the same opening and closing remarks, so that a remark is no clue to the label.
    """
    rng, slots = random.Random(seed), sections(SLOTS)
    decks: dict[tuple[str, ...], list[str]] = {}

    def choose(options: list[str]) -> str:
        """Every option comes up once before any comes up twice."""
        deck = decks.setdefault(tuple(options), [])
        deck += [] if deck else rng.sample(options, len(options))
        return deck.pop()

    examples: dict[Example, None] = {}
    for label, lines in templates().items():
        for line in lines:
            for draw in range(_draws(line, slots)):
                text = expand(line, slots, choose)
                if draw > 0 and rng.random() < GARBLED_SHARE:
                    text = _garble(text, rng)
                # A duplicate gets a remark added, or a template with no choices would count once.
                if (text, label) in examples or (draw > 0 and rng.random() < WRAPPED_SHARE):
                    text = expand(rng.choice(slots["frame"]).replace("@", text), slots, choose)
                examples[Example(text, label)] = None
    return list(examples)


def _draws(template: str, slots: dict[str, list[str]]) -> int:
    """How many sentences to sample from a template. A more varied template gets more."""
    return min(MAX_DRAWS, round(MIN_DRAWS * _variety(template, slots) ** 0.6))


def _variety(template: str, slots: dict[str, list[str]]) -> int:
    """Roughly how many different pieces the template can be made of."""
    named = (line for name in _SLOT.findall(template) for line in slots[name])
    return 1 + template.count("|") + sum(_variety(line, slots) for line in named)


def _garble(text: str, rng: random.Random) -> str:
    """Drops or changes one word, as speech recognition might."""
    if text.count(" ") + 1 < MIN_GARBLED_WORDS:
        return text
    words = text.split()
    if indexes := [index for index, word in enumerate(words) if word in _MISHEARINGS]:
        index = rng.choice(indexes)
        words[index] = _MISHEARINGS[words[index]]
    return " ".join(filter(None, words))


def expand(template: str, slots: dict[str, list[str]], choose: Callable[[list[str]], str]) -> str:
    while _CHOICE.search(template) or _SLOT.search(template):
        template = _CHOICE.sub(lambda choice: choose(choice[1].split("|")), template)
        template = _SLOT.sub(lambda slot: choose(slots[slot[1]]), template)
    return " ".join(template.split())
