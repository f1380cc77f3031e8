"""Reports the time or date, here or elsewhere. It declines an unknown place or day."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from services.text.patterns import pattern
from services.text.times import Unclear, find_zone, read_duration, read_period, say_clock
from services.text.times.durations import DAY_S, MONTH_S, YEAR_S
from services.tools.reports.arguments import Report
from services.tools.tool import Refused

MAX_ABBREVIATION_LENGTH = 3  # letters, as in "UK" and "PST"

_ZONE_WORDS = pattern(r"^the |(?: standard| daylight)?(?: time)?(?: ?zone)?$")
_HERE = pattern(r"here|local|(?:my|our) (?:area|location|city|town|time ?zone)")
_NOW = pattern(r"(?:right )?now|(?:for )?today")
_DAYS_AGO = {"yesterday": "1 day ago", "the day before yesterday": "2 days ago"}
_WAIT = pattern(r"(?:in|after) (?P<ahead>.+)|(?P<later>.+ (?:from now|later))|(?P<ago>.+) ago")
_FROM_TODAY = pattern(r"from today$")
_LONG_UNIT = pattern(r"\b(?:month|year)")


def zone_of(place: str) -> str | None:
    return find_zone(_ZONE_WORDS.sub("", place))


def describe(report: Report, now: datetime) -> tuple[str, datetime]:
    """Return the sentence to say, and the moment that it describes."""
    there, where = now, ""
    if report.place and not _HERE.fullmatch(report.place):
        if not (zone := zone_of(report.place)):
            name = _as_a_name(report.place)
            raise Refused(f"I can't tell the {report.about} in {name}: I don't know its time zone.")
        there, where = now.astimezone(ZoneInfo(zone)), f" in {_as_a_name(report.place)}"
    moment = there if not report.when or _NOW.fullmatch(report.when) else _moment(report, there)
    ahead_s = moment.timestamp() - now.timestamp()
    if report.about == "time":
        opening = "It will be" if ahead_s > 0 else "It was" if ahead_s < 0 else "It's"
        day = "" if moment.date() == now.date() else f" on {moment:%A}"
        return f"{opening} {say_clock(moment.time())}{day}{where}.", moment
    ahead = (moment.date() - there.date()).days
    opening = "That's" if ahead > 0 else "That was" if ahead < 0 else "It's"
    return f"{opening} {moment:%A, %B} {moment.day}, {moment.year}{where}.", moment


def _moment(report: Report, now: datetime) -> datetime:
    when = (report.when or "").lower().removeprefix("for ")
    when = _FROM_TODAY.sub("from now", _DAYS_AGO.get(when, when))
    for read in (_after_a_wait, _on_a_day) if report.about == "date" else (_after_a_wait,):
        try:
            return read(when, now)
        except (Unclear, OverflowError):
            continue
    raise Refused(f"I can't work out that {report.about}.")


def _after_a_wait(when: str, now: datetime) -> datetime:
    if not (wait := _WAIT.fullmatch(when)):
        raise Unclear
    length = wait["ahead"] or wait["later"] or wait["ago"]
    seconds = read_duration(length) * (-1 if wait["ago"] else 1)
    if _LONG_UNIT.search(length):
        years, rest_s = divmod(abs(seconds), YEAR_S) if "year" in length else (0, abs(seconds))
        if rest_s % MONTH_S or "day" in length or "week" in length:
            raise Unclear
        months = int(12 * years + rest_s // MONTH_S)
        return now + relativedelta(months=months if seconds > 0 else -months)
    if "day" in length or "week" in length:  # by the calendar, whatever daylight saving does
        return now + timedelta(seconds=seconds)
    return (now.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(now.tzinfo)


def _on_a_day(when: str, now: datetime) -> datetime:
    period = read_period(f"on {when.removeprefix('on ')}", now)
    if period.start == now or (period.end - period.start).total_seconds() > DAY_S:
        raise Unclear
    return period.start


def _as_a_name(place: str) -> str:
    """Capitalise a place's name, because a transcript may have no capitals."""
    if not place.islower():
        return place
    name = place.removeprefix("the ")
    article = place[: -len(name)]
    return article + (name.upper() if len(name) <= MAX_ABBREVIATION_LENGTH else name.title())
