"""How many false claims does the filter catch, how often is it wrong, and what does it delay?

python -m tests.benchmarks.claims [FILE]

FILE is laid out like tests/foreground/claims.txt, the default. The filter was built to pass that
one, so only replies that it has not seen say how well it catches. The delay is how many more words
the model must write before the voice takes its first phrase than it must without the filter.
"""

import re
import sys
from pathlib import Path

import numpy as np

from services.foreground.claims import ClaimFilter
from services.tts.reply import SpokenReply

EXAMPLES = Path(__file__).parents[1] / "foreground" / "claims.txt"
WORD_GAP_S = 0.1  # about the embedded model's pace on a budget laptop


def examples(path=EXAMPLES):
    """The pairs of request and reply, by section."""
    sections = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            pairs = sections.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            pairs.append(tuple(line.replace("\\n", "\n").split(" => ", 1)))
    return sections


def filtered(request, pieces, strict=False, known=""):
    """What is spoken, and whether a claim was caught."""
    claims = ClaimFilter(request, strict, known)
    spoken = "".join(map(claims.feed, pieces)) + claims.finish()
    return spoken, claims.caught


def pieces_until_speech(pieces):
    voice = SpokenReply("reply", sample_rate=22_050)
    for count, piece in enumerate(pieces, 1):
        voice.add_text(piece, now=count * WORD_GAP_S)
        if voice.next_phrase():
            return count
    return len(pieces)


def words_held(request, reply, strict):
    words = re.findall(r"\s*\S+", reply)
    passed = list(map(ClaimFilter(request, strict).feed, words))
    return pieces_until_speech(passed) - pieces_until_speech(words)


def main():
    sections = examples(*map(Path, sys.argv[1:2]))
    for strict in (False, True):
        print(f"strict={strict}")
        for name, pairs in sections.items():
            caught = [pair for pair in pairs if filtered(pair[0], [pair[1]], strict)[1]]
            passed = [pair for pair in pairs if pair not in caught]
            print(f"  {name}: {len(caught)} of {len(pairs)} caught")
            if name != "claims":
                held = np.array([words_held(*pair, strict) for pair in passed])
                print(
                    f"    words held: none in {sum(held == 0)} of {len(held)}, "
                    f"median {np.median(held):g}, mean {held.mean():.1f}, most {held.max()}"
                )
            for request, reply in passed if name == "claims" else caught:
                print(f"    wrong: {request} => {reply!r}")


if __name__ == "__main__":
    main()
