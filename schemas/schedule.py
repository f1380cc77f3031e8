"""A time of day or a date in local terms, so that it stays right when the clocks change."""

from pydantic import NaiveDatetime

from schemas.base import Value


class Schedule(Value):
    start: NaiveDatetime  # what the clock shows the first time
    zone: str | None = None  # an IANA name, if the user named one; else wherever the machine is
    recurrence: str | None = None  # an RFC 5545 rule, such as "FREQ=WEEKLY;BYDAY=MO,TH"
