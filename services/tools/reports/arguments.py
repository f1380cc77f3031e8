"""The arguments of `report`."""

from typing import Literal

from pydantic import Field

from schemas.base import Text
from services.tools.tool import Arguments

Subject = Literal["time", "date", "elapsed", "people"]


class Report(Arguments):
    """Tell the time, the date, how long we have talked, or how many people are in view."""

    about: Subject
    place: Text | None = Field(
        default=None, description="A city, country or time zone, if the user names one."
    )
    when: Text | None = Field(
        default=None, description='Unless it is now, the user\'s words: "tomorrow", "in 3 days".'
    )
