"""The arguments of `watch`. Unlike a stored rule, they may still be missing the phrase."""

from pydantic import Field

from schemas.base import Text
from schemas.triggers import Condition
from services.tools.tool import Arguments


class SetWatch(Arguments):
    """Speak up when something is seen or heard. Nothing but these conditions can be noticed."""

    when: Condition = Field(
        description="person_enters and person_leaves are about people other than the user. "
        "repetition counts squats aloud. phrase listens for words."
    )
    phrase: Text | None = Field(default=None, description="The words to listen for.")
    say: Text | None = Field(default=None, description="Exact words to speak when it happens.")
    respond: Text | None = Field(
        default=None, description="In place of `say`: an instruction to follow when it happens."
    )
    once: bool = Field(default=False, description="Only the next time, not every time.")
    exercise: Text | None = Field(default=None, description="Only if it is other than squats.")
    who: Text | None = Field(default=None, description="Only if one particular person is meant.")
    during: Text | None = Field(default=None, description='If it is wanted only "today" or so.')
