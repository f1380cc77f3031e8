"""Evaluates the fast path on labelled turns, each as the first of a new conversation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from services.foreground.fast_path import FastPath, Plan
from services.foreground.intents.corpora import Example
from services.foreground.refusals import REFUSALS
from services.text.embedding import Embedder
from services.tools.registry import tools
from services.tools.state import State

NOW = datetime(2026, 3, 4, 14, tzinfo=UTC)
OUTCOMES = ("declined", "to the model", "asked", "reads", "changes or sends")


def outcomes(embedder: Embedder, examples: Iterable[Example]) -> dict[str, Counter[str]]:
    """Counts the outcomes separately for `cannot`, `talk`, and requests for any `tool`."""
    fast_path = FastPath(embedder)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for text, label in examples:
        intent = label.partition(".")[0]
        kind = intent if intent in ("cannot", "talk") else "tool"
        counts[kind][outcome(fast_path.plan(text, State(NOW)))] += 1
    return dict(counts)


def outcome(plan: Plan) -> str:
    acts = [call for call in plan.calls or () if tools()[call.tool].effect != "reads"]
    if any(call.consent != "doubtful" for call in acts):
        return "changes or sends"
    if any(refusal in plan.say for refusal in REFUSALS.values()):
        return "declined"
    if acts or plan.say:
        return "asked"
    return "reads" if plan.calls else "to the model"


def table(counts: Mapping[str, Counter[str]]) -> str:
    rows = [["label", "lines", *OUTCOMES], ["---"] * (2 + len(OUTCOMES))]
    for kind, count in sorted(counts.items()):
        shares = (f"{count[it] / count.total():.1%} ({count[it]:,})" for it in OUTCOMES)
        rows.append([kind, f"{count.total():,}", *shares])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
