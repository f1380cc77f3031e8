"""How many false claims does the filter catch, how often is it wrong, and what does it delay?

python -m tests.benchmarks.claims [FILE]

FILE is laid out like tests/foreground/claims.txt, the default. The filter was built to pass that
one, so only replies that it has not seen say how well it catches. A reply is fed a word at a time.
"""

import re
import sys
from pathlib import Path

import numpy as np

from services.foreground.claims import ClaimFilter

EXAMPLES = Path(__file__).parents[1] / "foreground" / "claims.txt"
WORDS_TO_START_SPEAKING = 3


def examples(path=EXAMPLES):
    """The pairs of request and reply, by section."""
    sections = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            pairs = sections.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            pairs.append(tuple(line.replace("\\n", "\n").split(" => ", 1)))
    return sections


def is_caught(request, reply, strict):
    claims = ClaimFilter(request, strict)
    claims.feed(reply)
    claims.finish()
    return claims.caught


def words_held(request, reply, strict, wanted):
    """How many more words the model must write before the first `wanted` are let through."""
    claims, spoken = ClaimFilter(request, strict), ""
    words = re.findall(r"\s*\S+", reply)
    wanted = min(wanted, len(words))
    for written, word in enumerate(words, 1):
        spoken += claims.feed(word)
        if len(spoken.split()) >= wanted:
            return written - wanted
    return len(words) - wanted


def delay(pairs, strict, wanted):
    median, p90 = np.percentile([words_held(*pair, strict, wanted) for pair in pairs], [50, 90])
    return f"median {median:.0f}, p90 {p90:.0f}"


def main():
    sections = examples(*map(Path, sys.argv[1:2]))
    for strict in (False, True):
        print(f"strict={strict}")
        for name, pairs in sections.items():
            wrong = [pair for pair in pairs if is_caught(*pair, strict) != (name == "claims")]
            if name == "claims":
                print(f"  claims: {len(pairs) - len(wrong)} of {len(pairs)} caught")
            else:
                print(f"  {name}: {len(wrong)} false alarms in {len(pairs)}")
                for wanted in (1, WORDS_TO_START_SPEAKING):
                    print(f"    words held before word {wanted}: {delay(pairs, strict, wanted)}")
            for request, reply in wrong:
                print(f"    wrong: {request} => {reply!r}")


if __name__ == "__main__":
    main()
