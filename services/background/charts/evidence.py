"""Which part of the conversation a chart is to be made from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemas.actions import Chart
from schemas.conversation import Source, Turn
from services.background.charts.dictation import holds_data
from services.background.charts.wording import topic
from services.background.quantities import figures, in_digits, quantities
from services.background.talk import with_actions
from services.background.text import plain, sentences, shorten, stems

LONGEST_EVIDENCE = 1200  # characters: six seconds of reading for the embedded model
_POINTS_BACK = re.compile(
    r"\b(?:them|those|these|that|this(?! week| month| year)|it|they|their)\b", re.IGNORECASE
)
# "The heights" may be any that were told, in whatever words. "The heights of volcanoes" may not.
_MEASURES = stems(
    "ages amounts answer areas averages breakdown costs counts differences distances growth "
    "heights lengths measurements percentages populations prices ranges rates scores shares sizes "
    "speeds split temperatures times totals trend weights years"
)


@dataclass(frozen=True)
class Evidence:
    text: str  # numbers in digits; a line for each turn or source
    sources: tuple[Source, ...] = ()
    dictated: bool = False  # the user's own words


@dataclass(frozen=True)
class _Told:
    evidence: Evidence
    about: set[str]  # stems, those of the question that it answered included


def find_evidence(request: str, turns: Sequence[Turn]) -> Evidence | None:
    """The request's own figures, or else the latest on its topic, or else the latest of all."""
    if holds_data(request):
        return Evidence(request, dictated=True)
    wanted = topic(request)
    subject = wanted - _MEASURES
    told = list(_figures_told(turns, wanted))[::-1]
    chosen = _covering(wanted, [one for one in told if not subject or subject & one.about])
    if not chosen and (not subject or _POINTS_BACK.search(request)):
        chosen = told[:1]
    if len(chosen) == 1 and len(figures(chosen[0].evidence.text)) == 1:
        chosen = _told_alike(chosen[0], told)
    parts = [one.evidence for one in reversed(told) if one in chosen]
    text = shorten("\n".join(part.text for part in parts), LONGEST_EVIDENCE)
    if len(quantities(text)) < 2:
        return None
    sources = tuple(source for part in parts for source in part.sources)
    return Evidence(text, sources, dictated=all(part.dictated for part in parts))


def _covering(wanted: set[str], told: Sequence[_Told]) -> list[_Told]:
    """As few as cover the topic: "Lisbon and Porto" may have been two searches."""
    chosen = []
    while told and wanted & (best := max(told, key=lambda one: len(wanted & one.about))).about:
        chosen.append(best)
        wanted = wanted - best.about
    return chosen


def _told_alike(latest: _Told, told: Sequence[_Told]) -> list[_Told]:
    """Other lone figures in the same unit."""
    unit = [figure.unit for figure in figures(latest.evidence.text)]
    return [one for one in told if [figure.unit for figure in figures(one.evidence.text)] == unit]


def _figures_told(turns: Sequence[Turn], wanted: set[str]) -> Iterator[_Told]:
    question = ""
    for turn, action in with_actions(turns):
        if turn.role == "user":
            question = turn.text
        if turn.sources:
            quoted = {source: _quote(source, wanted) for source in turn.sources}
            used = {source: text for source, text in quoted.items() if text}
            evidence = Evidence("\n".join(used.values()), tuple(used))
        elif action is None or isinstance(action, Chart):  # a timer's minutes are no data
            text = turn.text if turn.heard is None else turn.heard
            evidence = Evidence(in_digits(plain(text)), dictated=turn.role == "user")
        else:
            continue
        if figures(evidence.text):
            titles = " ".join(source.title for source in evidence.sources)
            yield _Told(evidence, stems(f"{question} {titles} {evidence.text}"))


def _quote(source: Source, wanted: set[str]) -> str:
    """Its sentences with figures. The title says whose they are, if the request names it."""
    text = " ".join(part for part in sentences(in_digits(source.text)) if figures(part))
    unnamed = wanted & stems(source.title) - stems(text)
    return f"{source.title}: {text}" if text and unnamed else text
