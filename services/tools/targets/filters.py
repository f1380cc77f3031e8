"""Whether one item fits the kind, the words and the times of a target."""

from datetime import datetime, timedelta

from schemas.jobs import Job
from schemas.triggers import Alert, Timer, Trigger, Watch
from services.text.numerals import NUMBER, number
from services.text.patterns import pattern
from services.text.times import Mention, Unclear, next_due, read_period
from services.text.times.clocks import DAY_MINUTES, Daypart
from services.text.times.durations import MINUTE_S, Length
from services.text.words import stems, words
from services.tools.targets.target import Target
from services.tools.watches import conditions

Item = Trigger | Alert | Job

_NUMBER = pattern(NUMBER)


def is_timer(item: Item) -> bool:
    return not isinstance(item, Job) and isinstance(item.rule, Timer)


def is_of_kind(item: Item, target: Target) -> bool:
    if isinstance(item, Job):
        return item.action.kind in target.kinds or target.is_everything
    if isinstance(item.rule, Timer):
        return not target.kinds or item.rule.type in target.kinds
    # People call the watch on their posture a reminder too.
    is_loosely_named = target.condition == item.rule.when == "slouch"
    return not target.kinds or "watch" in target.kinds or is_loosely_named


def unmatched(target: Target, item: Item) -> frozenset[str]:
    """The target's words that do not fit the item."""
    left = target.terms - set(stems(_words_of(item)))
    if not isinstance(item, Job) and isinstance(item.rule, Watch) and target.condition:
        if target.condition != item.rule.when:
            return left if target.terms else frozenset({target.condition})
        return left & set(stems(_without_conditions(target.text)))
    # In "stop listening", only a filler word shows that a watch is meant.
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
    """Whether the item matches every time that the target names."""
    return all(_is_at(item, it, target.text[it.body : it.end], now) for it in target.times)


def _is_at(item: Item, mention: Mention, said: str, now: datetime) -> bool:
    """Whether the item matches one mention of a time."""
    if set(words(said)) <= set(words(_words_of(item))):  # "the daily report"
        return True
    if isinstance(item, Job) or not isinstance(rule := item.rule, Timer):
        return False
    if mention.lead in ("after", "until", "from", "starting", "except") or mention.shift:
        return False
    if isinstance(length := mention.meaning, Length):
        if mention.lead == "in" and rule.type == "timer":  # "cancel the timer in 5 minutes"
            return False
        return rule.seconds == length.seconds or (length.is_in_days and rule.repeating)
    if rule.seconds and mention.lead != "at" and _NUMBER.fullmatch(said):
        return rule.seconds == MINUTE_S * number(said)
    due = item.due and item.due.astimezone(now.tzinfo)
    shown = filter(None, (due, rule.schedule.start if rule.schedule else None))
    minutes = [60 * it.hour + it.minute for it in shown]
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
