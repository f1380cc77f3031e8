"""Cancels what is set. Unless the words name exactly one thing, it asks first."""

from collections.abc import Sequence
from dataclasses import replace

from schemas.base import Value
from schemas.triggers import Alert, Timer, Trigger
from services.text.patterns import pattern, trim
from services.text.phrasing import listed, sentence
from services.text.words import COURTESY_WORDS, vocabulary, words
from services.tools import targets
from services.tools.state import State
from services.tools.targets import Item, Target, Targeted
from services.tools.timers import wording
from services.tools.timers.alerts import Dismiss, is_dismissal
from services.tools.tool import Ask, Outcome, Reading, Refused, Request

MAX_NAMED = 3
LIKELY = 0.5  # the classifier's probability

_VERB = (
    r"cancel|delete|remove|clear|erase|wipe|scrap|scrub|ditch|drop|kill|bin|unset|disable|end|"
    r"deactivate|discontinue|abort|stop(?: with)?|quit|cease|dismiss|silence|forget(?: about)?|"
    r"never ?mind|get rid of|do away with|(?:turn|switch|shut|call|knock|leave|take) off|no more|"
    r"(?:that's )?enough(?: with| about| of)?|no need (?:to|for)|no longer (?:need|want)|"
    r"stopped|no longer wish to|(?:don'?t|do not) (?:need|want|bother|have to)|"
    r"(?:don'?t|do not)(?= (?:remind|wake|tell|watch|warn|count|listen))"
)
CUE = pattern(rf"\b(?:{_VERB}|off|away)\b")
# "Those warnings are annoying, turn them off" names them before it asks.
_COMPLAINT = pattern(
    r"(?:I've had (?:it|enough) (?:with|of) |I'm (?:sick|tired) of |I'm done with )?"
    r"(?P<which>(?:the|those|these|that|my) (?:\w+ ){0,2}(?:timer|alarm|reminder|warning|alert)s?)"
    r"(?: (?:is|are) [\w ]+)?, (?:so |just |please )*(?P<order>.+ (?:it|them)(?: off)?)"
)
_FORMS = (
    pattern(rf"(?P<before>.*?)\b(?P<verb>{_VERB})\b,? (?P<which>.+)"),
    pattern(r"(?P<before>.*?)\b(?P<verb>turn|switch|shut|take|call) (?P<which>.+) (?:off|away)"),
    pattern(r"(?P<before>)(?P<which>(?:\w+ )?(?:timer|alarm|reminder)s?) (?P<verb>off|cancel)"),
    pattern(r"(?P<before>)(?P<verb>cancel)(?P<which>)"),
)
_BEFORE = COURTESY_WORDS | vocabulary("nah no rather ya'll try")
_PLAIN_VERBS = ("cancel", "delete", "remove", "scrap", "get rid of", "don't need", "dont need")
_NAMING_VERBS = ("cancel", "delete", "stop")
_SILENCING = ("stop", "silence", "dismiss")
_WATCH_ACTIVITY = pattern(
    r"\b(?:listen|tell|told|say|warn|notif|nag|greet|announc|count|flag|nudg|ping|shout)\w*|"
    r"\b(?:posture|slouch\w*|one (?:about|for))\b"
)
_THINKING_ALOUD = pattern(r"\b(?:sh(?:ould|all) I|I'll|I will|I may)\b")


class Cancel(Targeted):
    """Cancel timers, alarms, reminders, watches, or a search or chart that is under way."""


class Cancelled(Value):
    cancelled: tuple[str, ...]


def read(request: Request) -> Reading | None:
    if not (command := _parse_command(trim(request.text))) or is_dismissal(request):
        return None
    verb, which = command
    target = Target.of(which)
    if not _is_cancellable(target, verb, request):
        # "Cancel the dentist" may be about the reminder, or about the appointment.
        is_possible = target.terms and _is_set(target, request.state) and verb in _NAMING_VERBS
        return Reading([Cancel(which=which)], sure=False) if is_possible else None
    # With nothing ringing, "stop the alarm" may be about one that has just ended.
    may_be_late = verb in _SILENCING and target.kinds == {"alarm"} and not target.is_named
    if may_be_late and not _is_set(target, request.state):
        return Reading([Dismiss()])
    # The conversation has moved on since "it" was last mentioned.
    is_stale = target.is_pronoun and not (request.state.last_results or request.previous)
    return Reading([Cancel(which=which)], sure=not (may_be_late or is_stale))


def _parse_command(text: str) -> tuple[str, str] | None:
    """Splits a command into its verb and the words for what is to be cancelled."""
    if (complaint := _COMPLAINT.fullmatch(text)) and (
        command := _parse_command(complaint["order"])
    ):
        return command[0], complaint["which"]
    found = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if not found or not _BEFORE.issuperset(words(found["before"])):
        return None
    return (
        None
        if _THINKING_ALOUD.search(found["before"])
        else (found["verb"].lower(), trim(found["which"]))
    )


def run(cancel: Cancel, state: State) -> Outcome[Cancelled]:
    target = Target.of(cancel.which)
    found = targets.chosen(cancel, _items(state), state)
    items = list(found.items)
    means_several = target.is_all or found.is_a_list or cancel.ids
    if not means_several and (alert := _matching_alert(target, state)):
        return _turn_off(cancel, alert, state)
    if not cancel.ids:
        items = [item for item in items if not isinstance(item, Alert)]
    if target.is_any_one and len({targets.name(item) for item in items}) == 1:
        items = items[-1:]
    if not items:
        raise Refused("I found nothing like that to cancel.")
    if len(items) > 1 and not means_several:
        raise targets.ask_which(cancel, items, state)
    if not state.confirmed:
        _ask_if_in_doubt(cancel, replace(found, items=items), state)
    return Outcome(
        f"Okay, I've cancelled {_named(items)}.",
        Cancelled(cancelled=tuple(map(targets.name, items))),
        doing=f"cancel {_named(items)}",
        delete=items,
    )


def _ask_if_in_doubt(cancel: Cancel, found: targets.TargetMatch, state: State) -> None:
    target, items = Target.of(cancel.which), found.items
    if target.names_a_day:
        _ask_about_series(cancel, items)  # "tomorrow's alarm" is not every day's
    may_mean_the_alert = not target.is_named and any(it in state.focus for it in state.alerts)
    if len(items) > 1 or not found.is_exact or may_mean_the_alert:
        doubt = "" if found.is_exact else "I found nothing quite like that. "
        question = f"{doubt}Should I cancel {_named(items)}?"
        raise Ask(question, options=[("", targets.only(cancel, items))])


def _is_cancellable(target: Target, verb: str, request: Request) -> bool:
    """Whether the words refer to something that this tool can cancel.

    "Cancel my order", "turn it off" said of a lamp, and "forget everything" do not.
    """
    is_set = _is_set(target, request.state)
    is_likely = request.probability("cancel") + request.probability("dismiss") >= LIKELY
    if target.is_pronoun:
        is_just_set = is_set and bool(request.state.last_results)
        if not target.text:  # a mere "cancel" may only be meant to stop the reply
            return is_just_set and any(it.changed for it in request.state.last_results)
        return (is_likely and (is_just_set or verb == "cancel")) or (
            is_set and verb in _PLAIN_VERBS
        )
    if any(row in request.state.focus for row in request.state.drawings) and not target.kinds:
        return verb == "cancel" and target.is_everything  # "remove all but pears" edits the chart
    if target.is_everything:
        return verb == "cancel" or (is_likely and not verb.startswith("forget"))
    if target.kinds and target.kinds <= targets.TIMERS:
        return is_set or is_likely or verb in _PLAIN_VERBS
    if target.kinds or _WATCH_ACTIVITY.search(target.text):
        return is_likely or (is_set and target.is_named)
    is_one_of_ours = bool(target.place) or "one" in words(target.text)  # "the 11 o'clock one"
    return is_set and (is_likely or (is_one_of_ours and verb in _PLAIN_VERBS))


def _is_set(target: Target, state: State) -> bool:
    """Whether an existing item matches the target exactly."""
    return targets.match(target, _items(state), state).is_certain


def _items(state: State) -> list[Item]:
    return [*state.alerts, *state.triggers, *state.jobs]


def _matching_alert(target: Target, state: State) -> Alert | None:
    """The alert that the words may refer to. While one rings, "the alarm" means any kind."""
    found = targets.match(target, targets.fresh_alerts(state), state)
    fitting = found.items if found.is_exact or not target.is_named else ()
    return next((item for item in reversed(fitting) if isinstance(item, Alert)), None)


def _turn_off(cancel: Cancel, alert: Alert, state: State) -> Outcome[Cancelled]:
    """Turns an alert off. If its timer repeats, asks whether to cancel the series."""
    name = targets.name(alert)
    _ask_about_series(cancel, [row for row in state.triggers if row.rule == alert.rule])
    return Outcome(
        f"Okay, {name} is off.",
        Cancelled(cancelled=(name,)),
        doing=f"turn off {name}",
        delete=[] if alert.state == "answered" else [alert],
        about=[alert],
    )


def _ask_about_series(cancel: Cancel, items: Sequence[Item]) -> None:
    """Raises `Ask` if any of the items is a repeating timer."""
    rules = (item.rule for item in items if isinstance(item, Trigger))
    if series := [rule for rule in rules if isinstance(rule, Timer) and rule.repeating]:
        repeats = sentence(f"{wording.name(series[0])} repeats")
        what = "it" if len(items) == 1 else _named(items)
        options = [("", targets.only(cancel, items))]
        raise Ask(f"{repeats} Should I cancel {what} for good?", options=options)


def _named(items: Sequence[Item]) -> str:
    if len(items) > MAX_NAMED:
        return f"all {len(items)} of them"
    return listed([targets.name(item) for item in items])
