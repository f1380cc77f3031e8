"""Answers from the clock, the camera and the registry, none of which a chat model can see."""

from pydantic import AwareDatetime

from schemas.base import Value
from services.text.phrasing import counted
from services.text.times import say_roughly
from services.tools.reports import abilities, clock, reader
from services.tools.reports.arguments import Report
from services.tools.state import State
from services.tools.tool import Outcome, Refused, Tool
from services.tools.watches.conditions import CAMERA_OFF


class Reported(Value):
    """Only what was asked about is set."""

    moment: AwareDatetime | None = None
    elapsed_s: int | None = None
    people: int | None = None


def run(report: Report, state: State) -> Outcome[Reported]:
    if report.about in ("time", "date"):
        said, moment = clock.describe(report, state.now)
        return Outcome(said, Reported(moment=moment))
    if report.place or report.when:
        raise Refused("I can only tell you that for here and now.")
    if report.about == "elapsed":
        seconds = max(1, round(state.now.timestamp() - (state.began or state.now).timestamp()))
        said = f"We've been talking for {say_roughly(seconds)}."
        return Outcome(said, Reported(elapsed_s=seconds))
    if "vision" not in state.ready:
        raise Refused(CAMERA_OFF)
    count = state.people_in_view
    said = f"I see {counted(count, 'person', 'people')}." if count else "I don't see anyone."
    return Outcome(said, Reported(people=count))


TOOLS = [
    Tool(
        name="report",
        arguments=Report,
        result=Reported,
        effect="reads",
        examples=(
            "What time is it?",
            "What time is it in Nairobi?",
            "What's the date tomorrow?",
            "How long have we been talking?",
            "How many people do you see?",
        ),
        cue=reader.CUE,
        read=reader.read,
        run=run,
        ability="tell the time",
    ),
    Tool(
        name="help",
        arguments=abilities.Help,
        result=abilities.Abilities,
        effect="reads",
        examples=("What can you do?",),
        cue=abilities.CUE,
        read=abilities.read,
        run=abilities.run,
    ),
]
