"""Finds the items that a target refers to, and says whether the match is exact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from schemas.jobs import Job
from schemas.triggers import Alert, Timer, Trigger
from services.text.numerals import ORDINAL_WORDS
from services.text.patterns import pattern
from services.text.words import words
from services.tools.state import State
from services.tools.targets.filters import Item, is_of_kind, is_timely, is_timer, unmatched
from services.tools.targets.target import TIMERS, Target, Targeted

_POSITIONS = {word: index for index, word in enumerate(ORDINAL_WORDS[:3])}
_EXCEPT = pattern(r",? (?:except(?: for)?|but(?: not)?|apart from|other than|besides) ")


@dataclass(frozen=True)
class TargetMatch:
    items: Sequence[Item] = ()
    is_exact: bool = True
    is_a_list: bool = False  # the user named each of them, or each exception

    @property
    def is_certain(self) -> bool:
        return bool(self.items) and self.is_exact


def match(target: Target, items: Sequence[Item], state: State) -> TargetMatch:
    """The items that match every word, or else near matches, which the user must confirm."""
    whole = _match_one(target, items, state)
    if whole.is_certain and target.terms and not target.is_all:
        return whole  # "the fish and chips timer"
    return _match_all_but(target, items, state) or _match_each(target, items, state) or whole


def _match_all_but(target: Target, items: Sequence[Item], state: State) -> TargetMatch | None:
    """Matches a target with exceptions, such as "all the timers except the pasta"."""
    wanted, *spared = _EXCEPT.split(target.text, maxsplit=1)
    if not (spared and Target.of(wanted).is_all):
        return None
    found, kept = (match(Target.of(text), items, state) for text in (wanted, *spared))
    rest = [item for item in found.items if item not in kept.items]
    return TargetMatch(rest, found.is_exact, is_a_list=True) if kept.is_certain else TargetMatch()


def _match_each(target: Target, items: Sequence[Item], state: State) -> TargetMatch | None:
    """Matches a list such as "the pasta and rice timers". It is inexact if one is not found."""
    if len(target.pieces) == 1:
        return None
    found = [_match_one(Target.of(piece), items, state) for piece in target.pieces]
    named = [item for item in items if any(item in it.items for it in found if it.is_exact)]
    is_exact = all(it.is_certain for it in found) or not target.is_named
    return TargetMatch(named, is_exact, is_a_list=True) if named else None


def _match_one(target: Target, items: Sequence[Item], state: State) -> TargetMatch:
    in_focus = [item for item in items if item in state.focus]
    if target.is_pronoun:
        is_one_of_two = "both" in words(target.text) and len(in_focus) < 2
        return TargetMatch([it for it in items if is_timer(it)] if is_one_of_two else in_focus)
    timely = [item for item in items if is_timely(item, target, state.now)]
    named = [item for item in timely if not unmatched(target, item)]
    if exact := [item for item in named if is_of_kind(item, target)]:
        if target.place:
            return _at_position(target.place, exact, in_focus)
        if target.is_latest:
            return TargetMatch(exact[-1:])
        return TargetMatch(
            (target.is_pointed_at and [it for it in exact if it in in_focus]) or exact
        )
    alike = [item for item in timely if unmatched(target, item) < target.terms]
    related = [item for item in named if target.terms or is_timer(item) == (target.kinds <= TIMERS)]
    return TargetMatch(related or alike, is_exact=False)


def _at_position(place: str, items: Sequence[Item], in_focus: Sequence[Item]) -> TargetMatch:
    """Picks by position. "The first" is exact only if it was both set first and is due first."""
    if place == "other":
        return TargetMatch([item for item in items if item not in in_focus])
    by_due = sorted(items, key=due_order)
    if place.startswith(("short", "long")):
        by_due.sort(key=lambda it: _length_s(it) or 0)
        picked = by_due[-1:] if place.startswith("long") else by_due[:1]
        return TargetMatch(picked, is_exact=all(map(_length_s, items)))
    if place not in _POSITIONS:
        return TargetMatch(by_due[-1:] if place == "later" else by_due[:1])
    as_set, as_due = (list(order[_POSITIONS[place] :][:1]) for order in (items, by_due))
    return TargetMatch(as_set, is_exact=as_set == as_due)


def _length_s(item: Item) -> float | None:
    return item.rule.seconds if isinstance(item, Trigger) and isinstance(item.rule, Timer) else None


def due_order(item: Item) -> float:
    return item.due.timestamp() if not isinstance(item, Job) and item.due else math.inf


def chosen(arguments: Targeted, items: Sequence[Item], state: State) -> TargetMatch:
    """The items that a call's `ids` or `which` refer to."""
    if arguments.ids:
        return TargetMatch([item for item in items if item.id in arguments.ids])
    return match(Target.of(arguments.which), items, state)


def fresh_alerts(state: State) -> list[Alert]:
    """The alerts that no earlier turn has answered."""
    return [
        alert
        for alert in state.alerts
        if alert.state != "answered"
        or alert.answered_by == state.turn_id
        or (alert.answered_by is None and alert in state.focus)
    ]
