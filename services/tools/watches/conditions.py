"""The conditions that can be watched for, with their names and default announcements."""

import re
from dataclasses import dataclass

from schemas.triggers import Condition, Watch
from services.text.patterns import pattern

CAMERA_OFF = "I can't see right now, because the camera is off."


@dataclass(frozen=True)
class Wording:
    when: str
    default: str
    cooldown_s: float
    named_by: re.Pattern[str]  # what people call such a watch, to cancel it or ask about it


def any_of(words: str) -> re.Pattern[str]:
    return pattern(rf"\b(?:{words})\b")


# Names are tried in this order, since "stop telling me when people leave" matches two conditions.
WORDINGS: dict[Condition, Wording] = {
    "slouch": Wording(
        "you slouch",
        "You're slouching. Sit up a little.",
        10,
        any_of(
            r"slouch\w*|posture|slump\w*|hunch\w*|sit(?:ting)? (?:up|straight)|how I sit|droop\w*|"
            r"stoop\w*|lean\w*|sag|spine|shoulders|neck|my back|upright"
        ),
    ),
    "hand_raised": Wording(
        "you raise your hand", "Your hand is up.", 2, any_of(r"hands?|arms?|wav(?:e|ing)")
    ),
    "phrase": Wording(
        'you say "{phrase}"',
        'You said "{phrase}".',
        1,
        any_of(
            r"listen\w*|flagging|words?|phrases?|keyword|I (?:say|mention)|you hear|"
            r"(?:when|time) you say|ear"
        ),
    ),
    "repetition": Wording(
        "you finish a repetition",
        "{count}",
        0,
        any_of(r"count(?:ing|er)?(?! ?down)|reps?|repetitions?|squats?|push.?ups?|tally\w*"),
    ),
    "person_leaves": Wording(
        "someone leaves",
        "Someone just left.",
        1,
        any_of(
            r"leav(?:es?|ing)|exits?|depart\w*|gone|(?:walk|go|head|step)\w* (?:out|away|off|home)"
        ),
    ),
    "person_enters": Wording(
        "someone comes in",
        "Someone just came in.",
        1,
        any_of(
            r"enter\w*|(?:com|walk|step|pop)\w* in|arriv\w+|(?:show|turn)s? up|door\w*|greet\w*|"
            r"visitors?|people|person|friends?|(?:some|any)(?:one|body)|behind me|announcing"
        ),
    ),
}


def condition_named(text: str) -> Condition | None:
    return next((it for it, wording in WORDINGS.items() if wording.named_by.search(text)), None)


def describe(rule: Watch) -> str:
    """Describe the rule in words that complete "I'll ..."."""
    if rule.when == "repetition" and not rule.say and not rule.respond:
        return "count your squats"
    what = (
        f'say "{rule.say.rstrip(".")}"' if rule.say else "respond" if rule.respond else "tell you"
    )
    return f"{what} {'the next time' if rule.once else 'whenever'} {_when(rule)}"


def name(rule: Watch) -> str:
    """Name the watch aloud. Its words tell it apart from others on the same condition."""
    when = f"{'the next time' if rule.once else 'when'} {_when(rule)}"
    if rule.say:
        return f'the watch that says "{rule.say.rstrip(".")}" {when}'
    if rule.respond:
        return f'the watch to "{rule.respond}" {when}'
    return f"the watch for {when}"


def announcement(rule: Watch, count: int) -> str:
    """Return the words to say, or the model's prompt, for the rule's `count`th firing."""
    if rule.say:
        return rule.say
    default = WORDINGS[rule.when].default.format(phrase=rule.phrase, count=count)
    if rule.respond:
        return f'You just noticed this about me: "{default}" In one short sentence, {rule.respond}'
    return default


def _when(rule: Watch) -> str:
    return WORDINGS[rule.when].when.format(phrase=rule.phrase)
