"""Watches for something seen or heard, and sets the posture that slouching is judged against."""

from schemas.base import Value
from schemas.triggers import Trigger, Watch
from schemas.vision import PostureResetRequested
from services.text.patterns import pattern
from services.text.words import words
from services.tools.limits import ensure_room
from services.tools.scope import asks_for_more
from services.tools.state import State
from services.tools.tool import Arguments, Ask, Outcome, Reading, Refused, Request, Tool
from services.tools.watches import reader
from services.tools.watches.arguments import SetWatch
from services.tools.watches.conditions import CAMERA_OFF, WORDINGS, describe

SURE, DOUBTFUL = 0.7, 0.6  # the classifier's probability of a posture reset

_SITTING = pattern(
    r"\b(?:postur|upright|straight|baseline|(?:re)?calibrat|sit|position|slouch|pose)"
)
_IN_DOUBT = pattern(
    r"^(?:please )?(?:don't|do not|never|is|am|was|does|did|how|why|what)\b|"
    r"\b(?:when(?! I'm (?:up|sit))|whenever|if(?! you)|unless|later|every)\b"
)


class ResetPosture(Arguments):
    """Take the way the user sits now as upright."""


class PostureReset(Value):
    reset: bool = True


def set_watch(watch: SetWatch, state: State) -> Outcome[Trigger]:
    listens = watch.when == "phrase"
    if listens and not words(watch.phrase or ""):
        raise Ask("Which words should I listen for?", field="phrase")
    rule = Watch(
        when=watch.when,
        phrase=watch.phrase if listens else None,
        say=watch.say,
        respond=None if watch.say else watch.respond,
        once=watch.once,
    )
    same = [row for row in state.triggers if row.rule == rule]
    if not same:
        ensure_room(state)
    row = Trigger(
        id=state.new_id,
        rule=rule,
        description=describe(rule),
        cooldown_s=WORDINGS[rule.when].cooldown_s,
    )
    if (limit := _limit(watch)) and not state.confirmed:
        raise Ask(f"{limit} Should I {row.description}?", options=[("", watch)])
    opening = "Okay," if listens or "vision" in state.ready else f"{CAMERA_OFF} Once it's on,"
    said = f"{opening} I'll {row.description}."
    if watch.during:
        said += f" It stays on until {'then, or until ' if watch.once else ''}you cancel it."
    return Outcome(said, row, doing=row.description, save=[row], delete=same)


def _limit(watch: SetWatch) -> str | None:
    """Say why the camera cannot do exactly what was asked, or return None if it can."""
    if watch.exercise and watch.when == "repetition" and "squat" not in watch.exercise.lower():
        return f"I can't count {watch.exercise}, only squats."
    if watch.who and watch.when in ("person_enters", "person_leaves"):
        return "I can't tell people apart, so it could be anyone."
    return None


def read_reset(request: Request) -> Reading | None:
    probability = request.probability("reset_posture")
    if probability < DOUBTFUL or asks_for_more(request, "reset_posture", "remember"):
        return None
    return Reading(
        [ResetPosture()], sure=probability >= SURE and not _IN_DOUBT.search(request.text)
    )


def reset_posture(_: ResetPosture, state: State) -> Outcome[PostureReset]:
    if "vision" not in state.ready:
        raise Refused(CAMERA_OFF)
    doing = "take the way you sit now as upright"
    return Outcome(
        f"Okay, I'll {doing}.",
        PostureReset(),
        doing=doing,
        events=[PostureResetRequested()],
        inverse=[PostureResetRequested(undo=True)],
    )


TOOLS = [
    Tool(
        name="watch",
        arguments=SetWatch,
        result=Trigger,
        effect="changes",
        examples=(
            "Tell me when I start slouching.",
            "Every time someone comes in, say 'friend'.",
            "Count my squats.",
            "If I say 'basically', tell me.",
        ),
        cue=reader.CUE,
        read=reader.read,
        run=set_watch,
        answer=reader.answer,
        ability="tell you when you slouch or someone comes in",
    ),
    Tool(
        name="reset_posture",
        arguments=ResetPosture,
        result=PostureReset,
        effect="changes",
        examples=("This is me sitting up straight.", "Recalibrate my posture."),
        cue=_SITTING,
        read=read_reset,
        run=reset_posture,
    ),
]
