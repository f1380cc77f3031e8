"""Parses a request to edit a chart. Each step of the edit must match a whole known phrase."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from schemas.jobs import Drawing, Point
from services.text.numerals import in_digits
from services.text.patterns import pattern, trim
from services.text.politeness import ASKING
from services.text.prose import keywords
from services.text.quantities import quantities
from services.text.words import COURTESY_WORDS, WRITTEN_WORD, vocabulary, words
from services.tools.charts.arguments import EditChart
from services.tools.charts.edits import find_label
from services.tools.charts.wording import kind_named, topic_words

MAX_LABEL_WORDS = 3  # in a label that is not on the chart yet

THE_CHART = r"(?:the|this|that|my) (?!an? )(?:\w+ )?(?:chart|graph|plot)"
_IT = rf"(?:{THE_CHART}|the (?:bars|values|rows|slices)|it|that|this|them)"
_OPENING = pattern(rf"^(?:no,? )?{ASKING}")
_NEXT_STEP = re.compile(  # in lower case only, as "and Change" is likelier to be part of a title
    r"[.?!;] +|(?:,? and(?: then| also)?|,? then|,) (?=(?:add|call|change|delete|drop|email|keep|"
    r"make|name|put|remind|remove|rename|save|send|set|show|sort|switch|take|tell|title|turn) )"
)
_ON_THE_CHART = pattern(rf" (?:(?:to|from|in|on|off|of|out of) (?:{THE_CHART}|it)|too|as well)$")
_AND = pattern(r",? and |(?<=\d), |, (?![\d.]+(?:$|,| and))")  # "figs, 2" is one item
_OLD_VALUE = pattern(r",? (?:from|not|instead of|rather than) (?:minus )?[-$€£]?\d+(?:[.,]\d+)*")

_NAMED = rf"(?:{THE_CHART}|it|(?:this|that)(?= (?-i:[A-Z\"'])))"  # not "name this song"
_TITLE = pattern(
    rf"(?:(?:call|name|title|rename) {_NAMED}(?: to| as)?|give {_IT} the title|called|titled|"
    rf"(?:(?:change|set|make) )?(?:the|its) title(?: of {THE_CHART})?(?: to| should be)?):? (.+)"
)
_IDIOM = pattern(r"an? (?:day|night|draw|wrap|tie)|quits|even|off|back|in|out|later|done|again")
_SORT = pattern(
    rf"(?:sort(?:ed)?|(?:re)?order|rank(?:ed)?|arrange)(?: {_IT})?(?: (.+))?|"
    r"(?:put )?((?:the )?\w+est first)"
)
_SORT_WORDS = vocabulary(
    """by from in to the with first order size value values name label alphabetical alphabetically
    ascending descending increasing decreasing high highest low lowest big biggest large largest
    small smallest most least long longest short shortest"""
)
_RISING = pattern(r"ascending|increasing|(?:low|small|short|least)\w* (?:to|first)")
_BY_NAME = pattern(r"alphabet|name|label")
_DROP = r"(?:remove|drop|delete|exclude|hide|lose|get rid of|(?:take|leave) (?:out|off|away))"
_KEEP = pattern(
    rf"{_DROP} (?:all|every\w*)(?: \w+){{0,2}} (?:but|except(?: for)?|apart from|other than) (.+)|"
    r"(?:(?:only|just) (?:keep|show)|(?:keep|show) (?:only|just)) (.+)"
)
_REMOVE = pattern(rf"(?:{_DROP}|without|excluding) (.+)|(?:take|leave) (.+) (?:out|off)")
_TAKE_OFF = pattern(rf"^(?:take|leave) (.+?) (?:off|off of|out of|from) (?:{THE_CHART}|it)$")
_ADD = pattern(r"(?:add|include|put(?= in | .* \d))(?: in| an? (?:bar|slice|row|point) for)? (.+)")
_CHANGE = pattern(
    r"(?:change|set|make|update|correct) (.+)|(.+ (?:should be|is actually|are actually) .+)"
)
# Each splits an item into a label and a value. The first that fits is taken.
_LABEL_THEN_VALUE = pattern(
    r"(.+?)(?: in| back)?,? (?:at|to|as|with(?: a value of)?|"
    r"should be|(?:is|are)(?: actually)?) (.+)"
)
_SIDE_BY_SIDE = pattern(r"(.+?)[:,]? ((?:minus )?[-$€£]?\d\S*(?: [^\W\d]+)*)")
_VALUE_THEN_LABEL = pattern(r"(?P<value>\S+)(?: more)? (?:(?P<onto>to) |for )?(?P<label>\D.*)")
_BY_AMOUNT = pattern(r"(?:(?P<up>increase|raise)|decrease|reduce|lower) (.+) by (.+)")
_PLACE = pattern(
    r"(?:the )?(?:(?P<first>first)|(?P<last>last)|(?P<top>biggest|largest|highest)|smallest|lowest)"
    r"(?: (?:one|1|bar|row|slice|value|point))?"
)
_PART_OF_A_ROW = pattern(r"^the (?:\w+ for )?| (?:bar|row|slice|value)$")
_LOOKS = pattern(
    r"(?:make|change|use|add|remove|hide|flip|label|rename|fix|switch|swap|colou?r)\b.*\b"
    r"(?:colou?rs?|ax[ie]s|legend|font|grid|units|labels|log scale|horizontal)\b(?: to \w+)?|"
    rf"(?:make|colou?r|turn) {_IT} (?:bigger|smaller|red|green|blue|yellow|orange|purple|pink)"
)
_ASKS = pattern(r"\b(?:is|are|was|were|why|where|who|which|when|did|does)\b|'s\b(?<!let's)")
_RESTYLE_WORDS = COURTESY_WORDS | vocabulary("how what about as into from than not with in kind of")

Fields = dict[str, Any]


@dataclass
class EditParser:
    """Parses one request, and records which of the labels in it are on the chart."""

    drawing: Drawing | None  # None while it is still being drawn
    known: list[str] = field(default_factory=list)  # labels that are on the chart
    unknown: list[str] = field(default_factory=list)  # and those that are not

    def read(self, text: str) -> EditChart | None:
        edit: Fields = {}
        for part in filter(None, map(trim, _NEXT_STEP.split(text))):
            if not (fields := self._step(_OPENING.sub("", part))):
                return None
            for name, value in fields.items():
                edit[name] = (*edit.get(name, ()), *value) if isinstance(value, list) else value
        return EditChart(**edit) if edit else None

    def _step(self, step: str) -> Fields | None:
        if titled := _TITLE.fullmatch(step):
            return None if _IDIOM.fullmatch(titled[1]) else {"title": trim(titled[1])}
        if (kind := kind_named(step)) and not topic_words(step) and not quantities(step):
            rest = set(words(step)) - _RESTYLE_WORDS
            if rest and not (_ADD.match(step) or _REMOVE.match(step) or _ASKS.search(step)):
                return {"kind": kind}
        step = _ON_THE_CHART.sub("", _TAKE_OFF.sub(r"remove \1", in_digits(step)))
        sort = _SORT.fullmatch(step)
        if sort and _SORT_WORDS.issuperset(words(how := sort[1] or sort[2] or "")):
            order = "ascending" if _RISING.search(how) else "descending"
            return {"sort": "by_label" if _BY_NAME.search(how) else order}
        if (by := _BY_AMOUNT.fullmatch(step)) and (amount := self.value(by[3])) is not None:
            label, amount = self._label(by[2]), amount if by["up"] else -amount
            return {"increase": [Point(label=label, value=amount)]} if label else None
        if _LOOKS.fullmatch(step):
            return {"other": step}
        readers: Sequence[tuple[re.Pattern[str], Callable[[str], Fields | None]]] = (
            (_KEEP, lambda item: self._row("keep", item)),
            (_REMOVE, lambda item: self._row("remove", item)),
            (_ADD, self._addition),
            (_CHANGE, self._change),
        )
        for phrase, read_item in readers:
            if found := phrase.fullmatch(step):
                return self._items(_OLD_VALUE.sub("", found[found.lastindex or 0]), read_item)
        return None

    def _items(self, text: str, read_item: Callable[[str], Fields | None]) -> Fields | None:
        """Parse each item of a list. A label on the chart is never split, even if it contains
        "and".
        """
        whole = [label for label in self._labels if _AND.search(label)]
        is_one = any(label.casefold() in text.casefold() for label in whole)
        fields: Fields = {}
        for item in [text] if is_one else _AND.split(text):
            if not (found := read_item(item)):
                return None
            for name, value in found.items():
                fields.setdefault(name, []).append(value)
        return fields

    def _row(self, name: str, item: str) -> Fields | None:
        label = self._label(item)
        return {name: label} if label else None

    def _addition(self, item: str) -> Fields | None:
        if point := self._point(item):
            return {"add": point}
        found = _VALUE_THEN_LABEL.fullmatch(item)
        if found and (value := self.value(found["value"])) is not None:
            is_a_unit = self.value(item) is not None or quantities(item)[0].unit
            if is_a_unit or not (label := self._label(found["label"])):
                return None
            onto = found["onto"] or label in self._labels
            return {"increase" if onto else "add": Point(label=label, value=value)}
        return None if quantities(item) else self._row("add_as_told", item)

    def _change(self, item: str) -> Fields | None:
        point = self._point(item)
        return {"change": point} if point else None

    def _point(self, item: str) -> Point | None:
        for phrase in (_LABEL_THEN_VALUE, _SIDE_BY_SIDE):
            if (found := phrase.fullmatch(item)) and (value := self.value(found[2])) is not None:
                label = self._label(found[1])
                return Point(label=label, value=value) if label else None
        return None

    def value(self, text: str) -> float | None:
        """Parse text that is exactly one number, optionally followed by the chart's unit."""
        unit = self.drawing.unit if self.drawing else ""
        text = text.removesuffix(f" {unit}")
        match quantities(text):
            case [one] if (one.start, one.end, one.high) == (0, len(text), one.low):
                return one.low if one.unit in ("", unit) else None
        return None

    @property
    def _labels(self) -> Sequence[str]:
        return self.drawing.labels if self.drawing else ()

    def _label(self, name: str) -> str | None:
        """Return the chart's own label. A new one must be bare: "figs", not "my list"."""
        labels = self._labels
        if place := _PLACE.fullmatch(name):
            return _label_at(place, self.drawing) if self.drawing else None
        if label := find_label(labels, name) or find_label(labels, _PART_OF_A_ROW.sub("", name)):
            self.known.append(label)
            return label
        parts = WRITTEN_WORD.findall(name)
        if not 0 < len(parts) <= MAX_LABEL_WORDS or len(keywords(name)) < len(parts):
            return None
        self.unknown.append(name)
        return name


def _label_at(place: re.Match[str], drawing: Drawing) -> str | None:
    """Return the label at a position such as "the biggest", or None if several rows tie."""
    if place["first"] or place["last"]:
        return drawing.labels[0 if place["first"] else -1]
    values = drawing.series[0].values
    extreme = max(values) if place["top"] else min(values)
    is_plain = len(drawing.series) == 1 and values.count(extreme) == 1
    return drawing.labels[values.index(extreme)] if is_plain else None
