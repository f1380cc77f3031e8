"""Parses and formats spoken times.

This is done in code because a small model turns "five minutes" into 5 seconds.
"""

from services.text.times.amendments import HALF, amended
from services.text.times.corrections import corrected
from services.text.times.dates import Unclear
from services.text.times.formatting import (
    say_clock,
    say_day,
    say_duration,
    say_interval,
    say_moment,
    say_roughly,
    say_schedule,
)
from services.text.times.lists import each_time
from services.text.times.mentions import BLANK, Mention, blanked, find_mentions, in_words
from services.text.times.parsing import Wait, read_duration, read_when
from services.text.times.periods import Period, read_period
from services.text.times.schedules import later, next_due
from services.text.times.time_of_day import Hint
from services.text.times.zones import find_zone

__all__ = [
    "BLANK",
    "HALF",
    "Hint",
    "Mention",
    "Period",
    "Unclear",
    "Wait",
    "amended",
    "blanked",
    "corrected",
    "each_time",
    "find_mentions",
    "find_zone",
    "in_words",
    "later",
    "next_due",
    "read_duration",
    "read_period",
    "read_when",
    "say_clock",
    "say_day",
    "say_duration",
    "say_interval",
    "say_moment",
    "say_roughly",
    "say_schedule",
]
