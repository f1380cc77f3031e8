"""Snoozes or dismisses a timer that has gone off."""

from dataclasses import replace

from pydantic import Field

from schemas.base import MAX_TEXT_LENGTH, Value
from schemas.triggers import Alert
from services.text.patterns import pattern, trim
from services.text.times import blanked, find_mentions, in_words
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools import targets
from services.tools.state import State
from services.tools.targets import Target
from services.tools.timers.setting import TimerSet, added, with_time
from services.tools.tool import Arguments, Outcome, Reading, Refused, Request

DEFAULT_SNOOZE = "10 minutes"

SNOOZE_CUE = pattern(r"\b(?:snooze|more|again|later|another|remind)\b")
DISMISS_CUE = pattern(r"\b(?:stop|off|silence|dismiss|quiet|enough|mute|shut)\b")

_SNOOZE_WORDS = COURTESY_WORDS | vocabulary(
    """snooze hit press this alarm timer reminder remind ring tell wake give sleep bit while later
    in more another not yet busy button about"""
)
_DISMISS_WORDS = COURTESY_WORDS | vocabulary(
    """stop off silence dismiss quiet enough mute shut turn switch make ringing beeping noise sound
    chime buzzer thing heard got awake yes with"""
)


class Snooze(Arguments):
    """Have the timer, alarm or reminder that has just gone off ring again later."""

    when: str = Field(default="", max_length=MAX_TEXT_LENGTH, description='Such as "5 minutes".')


class Dismiss(Arguments):
    """Silence the timer, alarm or reminder that has just gone off. It cancels nothing."""


class Dismissed(Value):
    dismissed: tuple[str, ...]


def read_snooze(request: Request) -> Reading | None:
    text, alerts = trim(request.text), targets.fresh_alerts(request.state)
    rest, when = set(words(blanked(text))), in_words(text, find_mentions(text))
    if "snooze" in rest:
        rest -= {word for alert in alerts for word in words(alert.rule.about or "")}
    elif not (alerts and (when or "later" in rest) and _asks_again(rest, alerts[-1])):
        return None
    return Reading([Snooze(when=when)]) if _SNOOZE_WORDS.issuperset(rest) else None


def _asks_again(said: set[str], alert: Alert) -> bool:
    """Whether the words ask to snooze without saying "snooze".

    "Five more minutes" does. "Wake me at 7" after a timer does not.
    """
    is_new = said & {"timer", "alarm", "reminder"} or (
        "wake" in said and alert.rule.type != "alarm"
    )
    return not is_new and not {"i'll", "i'm"} & said


def snooze(snooze: Snooze, state: State) -> Outcome[TimerSet]:
    if not (alerts := targets.fresh_alerts(state) or state.alerts):
        raise Refused("Nothing has gone off, so there's nothing to snooze.")
    return ring_again(alerts[-1], snooze.when or DEFAULT_SNOOZE, state)


def ring_again(alert: Alert, when: str, state: State) -> Outcome[TimerSet]:
    """Snoozes by setting a new timer, so that a repeating timer keeps its schedule."""
    as_a_timer = alert.rule.model_copy(update={"type": "timer"})  # so "for five" is minutes
    rule = with_time(as_a_timer, when, state.now).model_copy(update={"type": alert.rule.type})
    return replace(added([rule], state), delete=[alert])


def is_dismissal(request: Request) -> bool:
    """Whether the words ask for silence, and name nothing but what is ringing."""
    alerts = targets.fresh_alerts(request.state)
    if not (alerts and DISMISS_CUE.search(request.text)):
        return False
    target = Target.of(" ".join(it for it in words(request.text) if it not in _DISMISS_WORDS))
    if "reminding" in words(request.text) or (target.is_all and request.state.triggers):
        return False  # these ask to cancel
    if not target.is_named:
        return target.kinds <= targets.TIMERS
    return targets.match(target, alerts, request.state).is_certain


def read_dismiss(request: Request) -> Reading | None:
    return Reading([Dismiss()]) if is_dismissal(request) else None


def dismiss(_: Dismiss, state: State) -> Outcome[Dismissed]:
    if not (alerts := targets.fresh_alerts(state)):
        raise Refused("There's nothing ringing.")
    return Outcome(
        "Okay, it's off.",
        Dismissed(dismissed=tuple(map(targets.name, alerts))),
        doing=f"turn off {targets.name(alerts[-1])}",
        delete=[alert for alert in alerts if alert.state != "answered"],
        about=alerts,
    )
