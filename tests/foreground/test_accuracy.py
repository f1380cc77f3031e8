"""Scores all that comes of each line of accuracy.txt, which says how to add one.

A line is right, or safe (nothing changed, and Deskmate asked or declined), or missed (a
request went to the chat model as conversation, and nothing changed), or wrong.
`python -m tests.foreground.test_accuracy` prints those that are not right.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

from models.store import Store
from schemas.facts import Fact
from schemas.jobs import Chart, Search
from schemas.translation import TranslateModeChanged
from schemas.triggers import Timer, Trigger, Watch
from services.broker import saved_state
from services.runtime.settings_loader import load_settings
from services.text.embedding import Embedder
from services.text.numerals import in_digits
from services.text.quantities import quantities
from services.text.words import words
from services.tools.charts.evidence import find_evidence
from services.tools.charts.wording import kind_named
from tests.broker.timeline import NOON
from tests.tools.talk import Talk

MAX_SAFE, MAX_MISSED = 0.1, 0.01  # of the lines
START_S = 2 * 3600  # after noon
TALK, DECLINE, TABLE = "talk", "decline", "table"


@dataclass
class Line:
    text: str
    expected: dict
    before: str | None = None
    answer: str | None = None


def read_lines():
    def split(line):
        first, *fields = line.split(" | ")
        return first, dict(field.split(": ", 1) for field in fields)

    for line in Path(__file__).with_name("accuracy.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            tool, shared = split(line[1:-1])
        elif line and not line.startswith("#"):
            text, own = split(line)
            fields = {"tool": tool} | shared | own
            yield Line(text, fields, fields.pop("before", None), fields.pop("answer", None))


LINES = [line for line in read_lines() if line.expected["tool"] != TABLE]


def fits(value, label):
    """As accuracy.txt describes it."""

    def pattern(choice):
        pieces = re.split(r"[()]", choice)  # every other one was in brackets
        spelled = ("".join(f"{re.escape(word)} " for word in words(it)) for it in pieces)
        return "".join(f"(?:{it})?" if at % 2 else it for at, it in enumerate(spelled))

    said = "".join(f"{word} " for word in words(value))
    return any(re.fullmatch(pattern(choice), said) for choice in label.split(" / "))


def length(seconds):
    minutes, seconds = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), seconds), "hms", strict=True)
    return " ".join(f"{count}{unit}" for count, unit in parts if count)


def content(row):
    return row.text if isinstance(row, Fact) else (row.rule, row.due)


class Scorer:
    def __init__(self, store):
        self._embedder, self._table = Embedder(store.get("minilm")), []
        talk = Talk(self._embedder, now=START_S)
        for line in read_lines():
            if line.expected["tool"] == TABLE:
                earlier = list(talk.state.rows)
                talk.say(line.text)
                (row,) = (row for row in talk.state.rows if row not in earlier)
                self._table.append(row.model_copy(update={"id": line.expected["name"]}))
        self._triggers = [row for row in self._table if isinstance(row, Trigger)]
        self._facts = [row for row in self._table if isinstance(row, Fact)]

    def score(self, line):
        """The verdict, and for a person to read, what happened."""
        kept = saved_state.SavedState(
            triggers=self._triggers,
            conversation=saved_state.SavedConversation(id="talk", began=NOON),
        )
        talk = Talk(self._embedder, saved=kept, facts=self._facts, now=START_S + 0.1)
        if line.before:
            talk.say(line.before)
        before = talk.state
        reply = talk.say(line.text)
        was_asked = any(result.question for result in talk.calls)
        if line.answer and was_asked and self._is_untouched(talk, before):
            reply += f" > {line.answer} {talk.say(line.answer)}"
        found = self._outcome(talk, before)
        happened = f"{' | '.join(f'{field}: {it}' for field, it in found.items())}\n    {reply}"
        fields = found.keys() | line.expected.keys()
        if all(fits(found.get(it, ""), line.expected.get(it, "-")) for it in fields):
            return "right" if was_asked or not line.answer else "wrong", happened
        if found == {"tool": TALK}:
            return "missed", happened
        return "safe" if found == {"tool": DECLINE} else "wrong", happened

    @staticmethod
    def _is_untouched(talk, before):
        changed = any(result.changed for result in talk.calls)
        return not changed and list(talk.state.rows) == list(before.rows)

    def _outcome(self, talk, before):
        """Taken from the broker's tables wherever they show it, and not from what was said."""
        found = defaultdict(list)
        for field, value in (*self._of_calls(talk), *self._of_tables(talk.state, before)):
            if value:
                found[field].append(str(value))
        if "tool" not in found:
            has_answered = talk.calls or talk.plan.say
            found["tool"] = [DECLINE if has_answered else TALK]
        return {field: ", ".join(values) for field, values in found.items()}

    def _of_calls(self, talk):
        for done in (result for result in talk.calls if result.result is not None):
            yield "tool", done.call.tool
            if done.call.tool == "report":
                yield from done.call.arguments.items()
            elif not done.changed:
                yield "told", self._names(done.ids)
        for mode in talk.all(TranslateModeChanged):
            yield "language", mode.language

    def _of_tables(self, state, before):
        old, new = ({row.id: row for row in it.rows} for it in (before, state))
        # Asking for a watch that is already set replaces it with an identical one.
        left = [content(row) for row in (*state.triggers, *state.facts)]
        lost = {row.id for row in (*before.triggers, *before.facts) if content(row) not in left}
        yield "gone", self._names(lost - new.keys())
        yield "changed", self._names(lost & new.keys())
        for row in new.values():
            if row != old.get(row.id):
                yield from fields_of(row, before)

    def _names(self, ids):
        """In the table's order, with one word for all of a kind."""
        names = ", ".join(row.id for row in self._table if row.id in ids)
        watches = [row for row in self._triggers if isinstance(row.rule, Watch)]
        for kind, rows in (
            ("triggers", self._triggers),
            ("watches", watches),
            ("facts", self._facts),
        ):
            names = names.replace(", ".join(row.id for row in rows), kind)
        return names


def fields_of(row, state):
    """`state` is from just before the request."""
    match getattr(row, "rule", None) or getattr(row, "action", row):
        case Timer() as timer:
            yield "task", re.sub("^(?:to|about|that) ", "", timer.about or "")
            yield "task", timer.say and f"say {timer.say}"
            if timer.schedule:
                due = f"{row.due.astimezone():%Y-%m-%d %H:%M}"
                yield "at", due.removeprefix(f"{state.now:%Y-%m-%d }")
                yield "repeats", timer.schedule.recurrence
            elif row.due:
                wait = length((row.due - state.now).total_seconds())
                yield "every" if timer.repeating else "in", wait
        case Watch() as watch:
            yield "when", watch.when
            yield "phrase", watch.phrase
            yield "then", f"say {watch.say}" if watch.say else watch.respond
            yield "once", "yes" if watch.once else "no"
        case Fact(text=text):
            yield "fact", text
        case Search(query=query):
            yield "query", query
        case Chart(edit=None, request=request):
            yield "kind", kind_named(request)
            evidence = find_evidence(in_digits(request), state.turns)
            yield from (
                ("figures", f"{it.low:g}") for it in quantities(evidence.text if evidence else "")
            )
        case Chart(edit=edit):
            yield from edit.model_dump(exclude_defaults=True, exclude={"chart_id"}).items()


def misses(scorer):
    """For each verdict but "right", its lines as a person would read them."""
    missed = {"safe": [], "missed": [], "wrong": []}
    for line in LINES:
        verdict, happened = scorer.score(line)
        if verdict in missed:
            label = " | ".join(f"{field}: {value}" for field, value in line.expected.items())
            missed[verdict].append(f"{line.text}\n    wanted {label}\n    got    {happened}")
    return missed


@pytest.fixture(scope="module")
def scorer(store):
    return Scorer(store)


def test_no_line_is_wrong_and_few_are_not_right(scorer):
    missed = misses(scorer)
    assert not missed["wrong"], "\n".join(missed["wrong"])
    assert len(missed["safe"]) <= MAX_SAFE * len(LINES), "\n".join(missed["safe"])
    assert len(missed["missed"]) <= MAX_MISSED * len(LINES), "\n".join(missed["missed"])


@pytest.mark.parametrize(
    ("text", "expected", "verdict"),
    [
        ("Set a timer for 5 minutes.", {"tool": "timer", "in": "5m"}, "right"),
        ("Set a timer for 5 minutes.", {"tool": "timer", "in": "5s"}, "wrong"),
        ("Set a timer for 5 minutes.", {"tool": "timer", "every": "5m"}, "wrong"),
        ("Set a rice timer for 5 minutes.", {"tool": "timer", "in": "5m"}, "wrong"),
        ("Set a timer for 5 minutes.", {"tool": TALK}, "wrong"),
        ("Set a timer.", {"tool": "timer", "in": "5m"}, "safe"),
        ("Cancel the tea timer.", {"tool": "cancel", "gone": "pasta"}, "wrong"),
        ("Why is the sky blue?", {"tool": DECLINE}, "missed"),
    ],
)
def test_any_difference_in_the_outcome_counts(scorer, text, expected, verdict):
    assert scorer.score(Line(text, expected))[0] == verdict


if __name__ == "__main__":
    missed = misses(Scorer(Store(load_settings().models)))
    for verdict, lines in missed.items():
        print(*(f"{verdict}: {line}" for line in lines), sep="\n")
    counts = ", ".join(f"{len(lines)} {verdict}" for verdict, lines in missed.items())
    print(f"{len(LINES)} lines: {len(LINES) - sum(map(len, missed.values()))} right, {counts}")
