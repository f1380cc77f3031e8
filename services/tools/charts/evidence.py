"""Selects the part of the conversation that holds the data for a chart."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemas.conversation import Source, Turn
from schemas.jobs import JobRequested
from services.text.exchanges import exchanges
from services.text.numerals import in_digits
from services.text.prose import key_stems, plain, shorten
from services.text.quantities import figures, quantities
from services.text.sentences import split_prose
from services.tools.charts.dictation import holds_data
from services.tools.charts.wording import topic

NO_DATA = "I don't have numbers to chart for that. Tell me them, or ask me to search first."
TURNS_READ = 24
MAX_EVIDENCE_LENGTH = 1200  # characters: six seconds of reading for the embedded model
_POINTS_BACK = re.compile(
    r"\b(?:them|those|these|that|this(?! week| month| year)|it|they|their)\b", re.IGNORECASE
)
# These words name no topic: "the heights" can mean any earlier figures, whatever they were called.
_MEASURES = key_stems(
    "ages amounts answer areas averages breakdown costs counts differences distances growth "
    "heights lengths measurements percentages populations prices ranges rates scores shares sizes "
    "speeds split temperatures times totals trend weights years"
)


@dataclass(frozen=True)
class Evidence:
    text: str  # numbers in digits; a line for each turn or source
    sources: tuple[Source, ...] = ()
    dictated: bool = False  # the user's own words


@dataclass(frozen=True, eq=False)  # a result that was told twice is still chosen only once
class _Candidate:
    evidence: Evidence
    about: set[str]  # stems, those of the question that it answered included


def earlier_turns(request: JobRequested) -> list[Turn]:
    """Return the turns before the request, and search results that arrived while it was queued."""
    turns = request.turns
    asked = [index for index, turn in enumerate(turns) if turn.role == "user"]
    # A job's id starts with its turn's, which need not be the last one any more.
    own = [index for index in asked if request.job.id.startswith(f"{turns[index].id}-")]
    at = (own or asked or [len(turns)])[-1]
    return [*turns[:at], *(turn for turn in turns[at:] if turn.sources)]


def has_figures_for(label: str, turns: Sequence[Turn]) -> bool:
    """Whether the conversation gives any figures for this label."""
    wanted = topic(label)
    return bool(wanted) and any(wanted <= one.about for one in _candidates(turns, wanted))


def has_figures(turns: Sequence[Turn]) -> bool:
    return any(_candidates(turns, set()))


def find_evidence(request: str, turns: Sequence[Turn], fewest: int = 2) -> Evidence | None:
    """Return the request's own figures, else the latest on its topic, else the latest of all."""
    if holds_data(request):
        return Evidence(request, dictated=True)
    wanted = topic(request)
    subject = wanted - _MEASURES
    told = list(_candidates(turns, wanted))[::-1]
    chosen = _covering(wanted, [one for one in told if not subject or subject & one.about])
    if not chosen and (not subject or _POINTS_BACK.search(request)):
        chosen = told[:1]
    if len(chosen) == 1 and len(figures(chosen[0].evidence.text)) < fewest:
        chosen = _in_same_unit(chosen[0], told)
    parts = [one.evidence for one in reversed(told) if one in chosen]
    text = shorten("\n".join(part.text for part in parts), MAX_EVIDENCE_LENGTH)
    if len(quantities(text)) < fewest:
        return None
    sources = tuple(source for part in parts for source in part.sources)
    return Evidence(text, sources, dictated=all(part.dictated for part in parts))


def _covering(wanted: set[str], told: Sequence[_Candidate]) -> list[_Candidate]:
    """Choose as few candidates as cover the topic. "Lisbon and Porto" may need two searches."""
    chosen = []
    while told and wanted & (best := max(told, key=lambda one: len(wanted & one.about))).about:
        chosen.append(best)
        wanted = wanted - best.about
    return chosen


def _in_same_unit(latest: _Candidate, told: Sequence[_Candidate]) -> list[_Candidate]:
    """Return the candidates that have a single figure in the same unit as the latest one."""
    unit = [figure.unit for figure in figures(latest.evidence.text)]
    return [one for one in told if [figure.unit for figure in figures(one.evidence.text)] == unit]


def _candidates(turns: Sequence[Turn], wanted: set[str]) -> Iterator[_Candidate]:
    for exchange in exchanges(turns[-TURNS_READ:]):
        question = exchange[0].text if exchange[0].role == "user" else ""
        # Numbers in a command to another tool, such as a timer's minutes, are not data to chart.
        is_an_order = any(it.call.tool != "chart" for turn in exchange for it in turn.calls)
        for turn in exchange:
            if turn.sources:
                quoted = {source: _quote(source, wanted) for source in turn.sources}
                used = {source: text for source, text in quoted.items() if text}
                evidence = Evidence("\n".join(used.values()), tuple(used))
            elif is_an_order or turn.notice:
                continue
            else:
                text = turn.text if turn.heard is None else turn.heard
                evidence = Evidence(in_digits(plain(text)), dictated=turn.role == "user")
            if figures(evidence.text):
                titles = " ".join(source.title for source in evidence.sources)
                yield _Candidate(evidence, key_stems(f"{question} {titles} {evidence.text}"))


def _quote(source: Source, wanted: set[str]) -> str:
    """Return the source's sentences with figures, after its title if only that names the topic."""
    text = " ".join(part for part in split_prose(in_digits(source.text)) if figures(part))
    unnamed = wanted & key_stems(source.title) - key_stems(text)
    return f"{source.title}: {text}" if text and unnamed else text
