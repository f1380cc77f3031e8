"""Time zones by the names of zones, cities and countries."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from services.text.patterns import pattern
from services.text.words import words

# "EST" in July means whatever New York's clocks show. "IST" and "CST" abroad are left out.
_BY_NAME = {
    "America/Los_Angeles": "pacific,pt,pst,pdt",
    "America/Denver": "mountain,mt,mst,mdt",
    "America/Chicago": "central,ct,cst,cdt",
    "America/New_York": "eastern,et,est,edt",
    "Europe/Paris": "central european,cet,cest",
    "Europe/London": "bst",
    "Asia/Tokyo": "jst",
    "Australia/Sydney": "aest,aedt",
    "UTC": "utc,gmt,greenwich,greenwich mean",
}
# Well-known places that the tz database does not name, or has several zones for.
_BY_PLACE = {
    "America/Los_Angeles": "california,west coast,la,san francisco,seattle,san diego,las vegas",
    "America/Chicago": "dallas,houston,austin,new orleans,minneapolis",
    "America/New_York": "east coast,nyc,new york city,boston,miami,atlanta,philadelphia,"
    "washington dc",
    "America/Toronto": "montreal,ottawa",
    "America/Sao_Paulo": "rio,rio de janeiro",
    "Pacific/Honolulu": "hawaii",
    "Pacific/Auckland": "new zealand,wellington",
    "Europe/London": "uk,united kingdom,britain,british,england,scotland,wales,edinburgh",
    "Europe/Berlin": "germany,munich,frankfurt,hamburg",
    "Europe/Madrid": "spain,barcelona",
    "Europe/Lisbon": "portugal",
    "Europe/Rome": "milan",
    "Europe/Zurich": "geneva",
    "Africa/Johannesburg": "cape town",
    "Asia/Kolkata": "indian,delhi,new delhi,mumbai,bangalore,bengaluru,chennai,hyderabad",
    "Asia/Shanghai": "china,beijing,shenzhen",
    "Asia/Seoul": "south korea",
    "Asia/Tokyo": "osaka,kyoto",
}
_OWN = ("my", "local", "our")


def _spread(table: dict[str, str]) -> dict[str, str]:
    return {name: zone for zone, names in table.items() for name in names.split(",")}


_NAMES = _spread(_BY_NAME)
_ZONE = pattern(
    rf",? (?P<said>(?:in )?(?:(?P<name>{'|'.join(sorted(_NAMES, key=len, reverse=True))}|ist)"
    r"(?: standard| daylight)?(?: time)?|"
    r"(?!(?:to|that|it|it's|is|about|the|a|for|this|every|each|next|one|on|remind|say|tell)\b)"
    r"(?P<place>[a-z]+(?: [a-z]+)??) time)(?: ?zone)?)\b(?!\s*[+\d])"
)


@dataclass(frozen=True)
class Zone:
    said: str
    key: str | None  # None if it is not known, and "" for the user's own


def find_zone(name: str) -> str | None:
    """The IANA name. A country with several zones has none."""
    return _zones().get(" ".join(words(name.replace(".", ""))).removeprefix("the "))


def find_zones(text: str, after: int) -> Iterator[tuple[int, int, Zone]]:
    """Only straight after a time, which ends at `after`: elsewhere "Pacific" may be an ocean."""
    if found := _ZONE.match(text, after):
        name = found["name"] or found["place"]
        yield *found.span("said"), Zone(name, "" if name.lower() in _OWN else find_zone(name))


def say_zone(key: str) -> str:
    is_american = key.startswith("America/") and key in _BY_NAME
    name = _BY_NAME[key].split(",")[0].title() if is_american else key.rpartition("/")[2]
    return key if key == "UTC" else f"{name.replace('_', ' ')} time"


@cache
def _zones() -> dict[str, str]:
    by_country = defaultdict(list)
    for country, _, zone, *_ in _table("zone.tab"):
        by_country[country].append(zone)
    every = (zone for zones in by_country.values() for zone in zones)
    cities = {" ".join(words(zone.rpartition("/")[2].replace("_", " "))): zone for zone in every}
    countries = {
        " ".join(words(name)): by_country[code][0]
        for code, name in _table("iso3166.tab")
        if len(by_country[code]) == 1
    }
    return cities | countries | _spread(_BY_PLACE) | _NAMES


def _table(name: str) -> Iterator[list[str]]:
    lines = (files("tzdata.zoneinfo") / name).read_text("utf-8").splitlines()
    return csv.reader((line for line in lines if not line.startswith("#")), delimiter="\t")
