"""Which timers, alerts, watches and jobs some words name, as in "the pasta timer" or "it"."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from pydantic import Field

from schemas.jobs import Job
from schemas.triggers import Alert, Condition, Timer, Trigger, Watch
from services.text.patterns import pattern
from services.text.phrasing import listed
from services.text.times import Mention, Unclear, blanked, find_mentions, next_due, read_period
from services.text.times.clocks import DAY_MINUTES, DAYPARTS, Daypart
from services.text.times.durations import MINUTE_S, Length
from services.text.times.numerals import NUMBER, number
from services.text.words import COURTESY_WORDS, stems, vocabulary, words
from services.tools.state import State
from services.tools.timers import wording
from services.tools.tool import Arguments, Ask
from services.tools.watches import conditions

Item = Trigger | Alert | Job
T = TypeVar("T", bound="Targeted")

MOST_CHOICES_SAID = 4
TIMERS = frozenset({"timer", "alarm", "reminder"})

_KINDS = {
    pattern(r"\b(?:timers?|count ?downs?)\b"): {"timer"},
    pattern(r"\b(?:alarms?|wak(?:e|ing)(?: ?up)?)\b"): {"alarm"},
    pattern(r"\bremind(?:ers?|ing)?\b"): {"reminder"},
    pattern(
        r"\b(?:watch(?:es|ing| out| for)|(?:the|my|that|posture) watch|monitor\w*|"
        r"look(?:ing)? ?out|(?:keep\w* )?an eye|keep\w* track)\b"
    ): {"watch"},
    pattern(r"\b(?:triggers?|alerts?|notifications?|warnings?)\b"): {"watch", *TIMERS},
    pattern(r"\bsearch(?:es|ing)?\b"): {"search"},
    pattern(r"\bchart(?:s|ing)?\b"): {"chart"},
}
_ALL = pattern(
    r"\b(?:all|every ?thing|anything|every|each|any|both|them|those|these|the (?:whole )?lot|"
    r"timers|alarms|reminders|watches|triggers|alerts|notifications|warnings|things)\b"
)
_EVERYTHING = pattern(r"\b(?:every ?thing|anything|the (?:whole )?lot|all)\b")
_ANY_ONE = pattern(r"\b(?:one of|either)\b")
_POINTING = pattern(r"\b(?:it|that|this|them|those|these|both)\b")
_LATEST = pattern(r"\b(?:last|latest|most recent|newest|just (?:set|asked|added|made))\b")
_PLACE = pattern(r"\b(first|second|third|next|other|shorter|shortest|longer|longest)\b ?")
_PLACES = {"first": 0, "second": 1, "third": 2}
_EXCEPT = pattern(r",? (?:except(?: for)?|but(?: not)?|apart from|other than|besides) ")
_AND = pattern(r",? and |, ")
_NUMBER = pattern(NUMBER)
_TASK = pattern(r"(?<!\bme) \b(?:to|about|called|named)\b|\bme (?:to|about)\b")
_FILLER = COURTESY_WORDS | vocabulary(
    """about active added alerting all announcing anymore anything asked at both called current
    currently each either every everything flagging from had has her last latest listening lot made
    more most named nagging newest notifying off on one ones our out pending recent running saying
    says scheduled set stuff telling them these thing things this those told upcoming warning were
    what when whenever which whole word you're you've your already keeping kitchen
    clock watch wakeup up time"""
)


class Targeted(Arguments):
    which: str = Field(
        default="", description='As the user named it: "the pasta timer", "all alarms", "it".'
    )
    ids: tuple[str, ...] = Field(default=(), description="In place of `which`, from a result.")


@dataclass(frozen=True)
class Target:
    text: str
    kinds: frozenset[str]
    terms: frozenset[str]  # stems of the words that name it
    times: tuple[Mention, ...]
    condition: Condition | None
    is_all: bool
    is_any_one: bool
    place: str  # among those that fit, such as "first" or "other"

    @classmethod
    def of(cls, text: str) -> "Target":
        text = text.replace("'s ", " ")  # "tomorrow's alarms"
        rest = blanked(text)
        # In "the reminder to watch all the news", the task says nothing of the kind or number.
        head = _TASK.split(rest)[0]
        if place := _PLACE.search(head):
            rest = _PLACE.sub("", rest, count=1)
        kinds: set[str] = set()
        for form, named in _KINDS.items():
            if form.search(head):
                kinds |= named
                rest = form.sub("", rest, count=1)
        is_any_one = bool(_ANY_ONE.search(head))
        return cls(
            text=text,
            kinds=frozenset(kinds),
            terms=frozenset(stems(" ".join(word for word in words(rest) if word not in _FILLER))),
            times=find_mentions(text),
            condition=conditions.condition_named(text),
            is_all=bool(_ALL.search(head)) and not is_any_one,
            is_any_one=is_any_one,
            place=place[1].lower() if place else "",
        )

    @property
    def is_named(self) -> bool:
        return bool(self.terms or self.times or self.condition)

    @property
    def is_several(self) -> bool:
        return self.is_all or bool(_AND.search(self.text))

    @property
    def names_a_day(self) -> bool:
        return any(it.kind == "day" and not it.repeats for it in self.times)

    @property
    def is_everything(self) -> bool:
        return bool(_EVERYTHING.search(self.text)) and not (self.kinds or self.is_named)

    @property
    def is_pronoun(self) -> bool:
        """No words at all count as "it"."""
        is_placed = self.place or _LATEST.search(self.text)
        return not (self.kinds or self.is_named or self.is_everything or is_placed)


@dataclass(frozen=True)
class Match:
    items: Sequence[Item] = ()
    is_exact: bool = True
    is_a_list: bool = False  # the user named each of them, or each exception

    @property
    def is_certain(self) -> bool:
        return bool(self.items) and self.is_exact


def match(target: Target, items: Sequence[Item], state: State) -> Match:
    """If nothing fits every word, whatever comes near, which must then be asked about."""
    whole = _match_one(target, items, state)
    if whole.is_certain and target.terms and not target.is_all:
        return whole  # "the fish and chips timer"
    return _match_all_but(target, items, state) or _match_each(target, items, state) or whole


def _match_all_but(target: Target, items: Sequence[Item], state: State) -> Match | None:
    wanted, *spared = _EXCEPT.split(target.text, maxsplit=1)
    if not (spared and Target.of(wanted).is_all):
        return None
    found, kept = (match(Target.of(text), items, state) for text in (wanted, *spared))
    rest = [item for item in found.items if item not in kept.items]
    return Match(rest, found.is_exact, is_a_list=True) if kept.is_certain else Match()


def _match_each(target: Target, items: Sequence[Item], state: State) -> Match | None:
    """ "The pasta and rice timers". If one of them is not found, the rest are a near match."""
    if len(pieces := _AND.split(target.text)) == 1:
        return None
    found = [_match_one(Target.of(piece), items, state) for piece in pieces]
    named = [item for item in items if any(item in it.items for it in found if it.is_exact)]
    is_exact = all(it.is_certain for it in found) or not target.is_named
    return Match(named, is_exact, is_a_list=True) if named else None


def _match_one(target: Target, items: Sequence[Item], state: State) -> Match:
    in_focus = [item for item in items if item in state.focus]
    if target.is_pronoun:
        is_one_of_two = "both" in words(target.text) and len(in_focus) < 2
        return Match([it for it in items if _is_timer(it)] if is_one_of_two else in_focus)
    timely = [item for item in items if is_timely(item, target, state.now)]
    named = [item for item in timely if not _unmatched(target, item)]
    if exact := [item for item in named if _is_of_kind(item, target)]:
        if target.place:
            return _in_place(target.place, exact, in_focus)
        if _LATEST.search(target.text):
            return Match(exact[-1:])
        is_pointed_at = _POINTING.search(_TASK.split(target.text)[0]) and not target.is_all
        return Match((is_pointed_at and [it for it in exact if it in in_focus]) or exact)
    alike = [item for item in timely if _unmatched(target, item) < target.terms]
    related = [
        item for item in named if target.terms or _is_timer(item) == (target.kinds <= TIMERS)
    ]
    return Match(related or alike, is_exact=False)


def _in_place(place: str, items: Sequence[Item], in_focus: Sequence[Item]) -> Match:
    """ "The first" is exact only if it is both the first that was set and the first that is due."""
    if place == "other":
        return Match([item for item in items if item not in in_focus])
    by_due = sorted(items, key=due_order)
    if place not in _PLACES:
        return Match(
            by_due[-1:] if place.startswith("long") else by_due[:1],
            place == "next" or _are_waits(items),
        )
    as_set, as_due = (list(order[_PLACES[place] :][:1]) for order in (items, by_due))
    return Match(as_set, is_exact=as_set == as_due)


def _are_waits(items: Sequence[Item]) -> bool:
    return all(
        isinstance(it, Trigger) and it.due and getattr(it.rule, "seconds", None) for it in items
    )


def due_order(item: Item) -> float:
    return item.due.timestamp() if not isinstance(item, Job) and item.due else math.inf


def chosen(arguments: Targeted, items: Sequence[Item], state: State) -> Match:
    if arguments.ids:
        return Match([item for item in items if item.id in arguments.ids])
    return match(Target.of(arguments.which), items, state)


def ask_which(arguments: T, items: Sequence[Item], state: State) -> Ask:
    names = [name(item) for item in items]
    if len(set(names)) < len(names):
        names = [f"{name(item)} that {status(item, state.now)}" for item in items]
    options = [
        (f"{said} {_other_names(item, state.now)}".strip(), only(arguments, [item]))
        for said, item in zip(names, items, strict=True)
    ]
    if len(items) > MOST_CHOICES_SAID:
        return Ask(f"There are {len(items)} of them. Which one do you mean?", options=options)
    return Ask(f"Which one: {listed(names, 'or')}?", options=options)


def _other_names(item: Item, now: datetime) -> str:
    """What else it may be picked by: "the 20 minute one", "the morning one"."""
    if not (isinstance(item, Trigger) and isinstance(rule := item.rule, Timer)):
        return ""
    hour = rule.schedule.start.hour if rule.schedule else math.nan
    parts = (name for name, part in DAYPARTS.items() if part.first <= hour < part.last)
    return " ".join([wording.when(rule, now), *parts])


def only(arguments: T, items: Sequence[Item]) -> T:
    return arguments.model_copy(update={"ids": tuple(item.id for item in items)})


def fresh_alerts(state: State) -> list[Alert]:
    """Those that this turn is the first answer to."""
    return [
        alert
        for alert in state.alerts
        if alert.state != "answered"
        or alert.answered_by == state.turn_id
        or (alert.answered_by is None and alert in state.focus)
    ]


def name(item: Item) -> str:
    if isinstance(item, Job):
        return f"the {item.action.kind}"
    return wording.name(item.rule) if isinstance(item.rule, Timer) else conditions.name(item.rule)


def status(item: Item, now: datetime) -> str:
    if isinstance(item, Trigger) and isinstance(item.rule, Timer):
        return wording.status(item, item.rule, now)
    return "has gone off" if isinstance(item, Alert) else "is running"


def _is_timer(item: Item) -> bool:
    return not isinstance(item, Job) and isinstance(item.rule, Timer)


def _is_of_kind(item: Item, target: Target) -> bool:
    if isinstance(item, Job):
        return item.action.kind in target.kinds or target.is_everything
    if isinstance(item.rule, Timer):
        return not target.kinds or item.rule.type in target.kinds
    # People call the watch on their posture a reminder too.
    is_loosely_named = target.condition == item.rule.when == "slouch"
    return not target.kinds or "watch" in target.kinds or is_loosely_named


def _unmatched(target: Target, item: Item) -> frozenset[str]:
    """The target's words that do not fit the item."""
    left = target.terms - set(stems(_words_of(item)))
    if not isinstance(item, Job) and isinstance(item.rule, Watch) and target.condition:
        if target.condition != item.rule.when:
            return left if target.terms else frozenset({target.condition})
        return left & set(stems(_without_conditions(target.text)))
    # "Stop listening" has only a filler word to tell that it is about a watch.
    return left if target.terms or not target.condition else frozenset({target.condition})


def _without_conditions(text: str) -> str:
    for each in conditions.WORDINGS.values():
        text = each.named_by.sub("", text)
    return text


def _words_of(item: Item) -> str:
    if isinstance(item, Job):
        return " ".join(str(value) for _, value in item.action)
    if isinstance(item.rule, Timer):
        return f"{item.rule.about or ''} {item.rule.say or ''}"
    return f"{conditions.describe(item.rule)} {item.rule.respond or ''}"


def is_timely(item: Item, target: Target, now: datetime) -> bool:
    """Whether it fits every time that the target names."""
    return all(_is_at(item, it, target.text[it.body : it.end], now) for it in target.times)


def _is_at(item: Item, mention: Mention, said: str, now: datetime) -> bool:
    if set(words(said)) <= set(words(_words_of(item))):  # "the daily report"
        return True
    if isinstance(item, Job) or not isinstance(rule := item.rule, Timer):
        return False
    if mention.lead in ("after", "until", "from", "starting", "except") or mention.shift:
        return False
    if isinstance(length := mention.meaning, Length):
        is_a_delay = mention.lead == "in" and rule.type == "timer"  # "cancel it in 5 minutes"
        return not is_a_delay and (
            rule.seconds == length.seconds or (length.is_in_days and rule.repeating)
        )
    if rule.seconds and mention.lead != "at" and _NUMBER.fullmatch(said):
        return rule.seconds == MINUTE_S * number(said)
    due = item.due and item.due.astimezone(now.tzinfo)
    minutes = [
        60 * it.hour + it.minute for it in (due, rule.schedule and rule.schedule.start) if it
    ]
    if mention.clock:
        return any(at % DAY_MINUTES in minutes for at in mention.clock.readings)
    if isinstance(part := mention.meaning, Daypart):
        return any(part.place(at) is not None for at in minutes)
    return mention.kind == "zone" or _falls_on(said, rule, due, now)


def _falls_on(day: str, rule: Timer, due: datetime | None, now: datetime) -> bool:
    try:
        period = read_period(day, now)
    except Unclear:
        return False
    if rule.schedule and rule.repeating and due:
        due = next_due(rule.schedule, max(now, period.start - timedelta(seconds=1)))
    elif rule.repeating and due:
        due = max(due, period.start)
    return due is not None and period.start <= due < period.end
