"""What can be watched for: how each condition is named, and what is said of it by default."""

from dataclasses import dataclass

from schemas import vision
from schemas.actions import Condition, Timer, Watch
from schemas.base import Event
from services.broker import phrasing


@dataclass(frozen=True)
class Wording:
    when: str
    default: str
    cooldown_s: float


WORDINGS: dict[Condition, Wording] = {
    "person_enters": Wording("someone comes in", "Someone just came in.", 1),
    "person_leaves": Wording("someone leaves", "Someone just left.", 1),
    "slouch": Wording("you slouch", "You're slouching. Sit up a little.", 10),
    "hand_raised": Wording("you raise your hand", "Your hand is up.", 2),
    "repetition": Wording("you finish a repetition", "{count}", 0),
    "phrase": Wording('you say "{phrase}"', 'You said "{phrase}".', 1),
}


def seen_in(event: Event) -> set[Condition]:
    match event:
        case vision.PersonCountChanged():
            counts: dict[Condition, int] = {
                "person_enters": event.entered,
                "person_leaves": event.left,
            }
            return {condition for condition, count in counts.items() if count}
        case vision.PoseStateChanged(state="slouching"):
            return {"slouch"}
        case vision.HandRaised():
            return {"hand_raised"}
        case vision.RepetitionCompleted():
            return {"repetition"}
    return set()


def describe(rule: Watch | Timer) -> str:
    """Completes "I'll ..."."""
    if isinstance(rule, Timer):
        what = f'say "{rule.say.rstrip(".")}"' if rule.say else "tell you"
        if rule.at is not None:
            return f"{what} {'every day ' if rule.repeating else ''}at {phrasing.clock(rule.at)}"
        return (
            f"{what} {'every' if rule.repeating else 'in'} {phrasing.duration(rule.seconds or 0)}"
        )
    if rule.when == "repetition" and not rule.say and not rule.respond:
        return "count your repetitions"
    what = (
        f'say "{rule.say.rstrip(".")}"' if rule.say else "respond" if rule.respond else "tell you"
    )
    when = WORDINGS[rule.when].when.format(phrase=rule.phrase)
    return f"{what} {'the next time' if rule.once else 'whenever'} {when}"


def words_for(rule: Watch | Timer, count: int) -> str:
    """What to say when the rule fires for the `count`th time, or what to ask of the model."""
    if rule.say:
        return rule.say
    if isinstance(rule, Timer):
        if rule.at is not None:
            return f"It's {phrasing.clock(rule.at)}."
        return f"Your timer for {phrasing.duration(rule.seconds or 0)} is up."
    wording = WORDINGS[rule.when]
    default = wording.default.format(phrase=rule.phrase, count=count)
    if rule.respond:
        return f'You just noticed this about me: "{default}" In one short sentence, {rule.respond}'
    return default
