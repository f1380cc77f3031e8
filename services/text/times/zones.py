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
    "America/Los_Angeles": "west coast,la,san francisco,seattle,san diego,las vegas",
    "America/Denver": "salt lake city,albuquerque",
    "America/Chicago": "dallas,houston,austin,new orleans,minneapolis,nashville",
    "America/New_York": "east coast,nyc,new york city,boston,miami,atlanta,philadelphia,"
    "washington dc,dc,orlando",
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
# A state goes by the zone of nine in ten of its people. Those that are split more evenly have none.
_BY_STATE = {
    "America/Los_Angeles": "california,nevada,oregon,washington state",
    "America/Denver": "colorado,montana,new mexico,utah,wyoming",
    "America/Phoenix": "arizona",
    "America/Anchorage": "alaska",
    "America/Chicago": "alabama,arkansas,illinois,iowa,kansas,louisiana,minnesota,mississippi,"
    "missouri,nebraska,oklahoma,texas,wisconsin",
    "America/New_York": "connecticut,delaware,florida,maine,maryland,massachusetts,michigan,"
    "new hampshire,new jersey,new york state,north carolina,ohio,pennsylvania,rhode island,"
    "south carolina,vermont,virginia,west virginia",
}
# Each is the name of two places.
_AMBIGUOUS = {"georgia": ("Asia/Tbilisi", "America/New_York")}
_AMBIGUOUS["washington"] = ("America/Los_Angeles", "America/New_York")
_COUNTRY_CODES = {"US": "us,usa,america,united states of america"}
_OWN = ("my", "local", "our")


def _invert(table: dict[str, str]) -> dict[str, str]:
    """Inverts a table of comma-separated names, so that each name maps to its key."""
    return {name: zone for zone, names in table.items() for name in names.split(",")}


_NAMES = _invert(_BY_NAME)
_ZONE = pattern(
    r",? (?P<said>(?:in )?(?:(?P<name>(?:utc|gmt) ?[+ ]\d\d?(?::\d\d)?|"
    rf"{'|'.join(sorted(_NAMES, key=len, reverse=True))}|ist)"
    r"(?: standard| daylight)?(?: time)?|"
    r"(?!(?:to|that|it|it's|is|about|the|a|for|this|every|each|next|one|on|remind|say|tell)\b)"
    r"(?P<place>[a-z]+(?: [a-z]+)??) time)(?: ?zone)?)\b(?!\s*[+\d])"
)


@dataclass(frozen=True)
class Zone:
    said: str
    key: str | None  # None if it is not known, and "" for the user's own


def find_zone(name: str) -> str | None:
    """The IANA name of a zone. None for a country with several zones, or an ambiguous name."""
    said = _plain(name).removeprefix("the ")
    if zone := _zones().get(said):
        return zone
    terms = said.split()
    splits = ((" ".join(terms[:at]), " ".join(terms[at:])) for at in range(1, len(terms)))
    return next(filter(None, (_zone_within(*split) for split in splits)), None)


def _zone_within(city: str, region: str) -> str | None:
    """The zone of a city in a region.

    "Paris, Texas" takes the zone of Texas. "Sydney, Australia" must be in one of that country's
    zones.
    """
    zone, region = _zones().get(city), region.removeprefix("the ")
    zones = _regions().get(region, ())
    if zone in zones:
        return zone
    return zones[0] if zone and len(zones) == 1 else None


def find_zones(text: str, after: int) -> Iterator[tuple[int, int, Zone]]:
    """Finds a zone straight after a time that ends at `after`.

    Anywhere else, "Pacific" may be an ocean.
    """
    if found := _ZONE.match(text, after):
        name = found["name"] or found["place"]
        yield *found.span("said"), Zone(name, "" if name.lower() in _OWN else find_zone(name))


def say_zone(key: str) -> str:
    is_american = key.startswith("America/") and key in _BY_NAME
    name = _BY_NAME[key].split(",")[0].title() if is_american else key.rpartition("/")[2]
    return key if key == "UTC" else f"{name.replace('_', ' ')} time"


@cache
def _zones() -> dict[str, str]:
    every = (zone for _, _, zone, *_ in _table("zone.tab"))
    cities = {_plain(zone.rpartition("/")[2].replace("_", " ")): zone for zone in every}
    regions = {name: zones[0] for name, zones in _regions().items() if len(zones) == 1}
    return cities | regions | _NAMES


@cache
def _regions() -> dict[str, tuple[str, ...]]:
    """The zones of each country, state and well-known place."""
    by_code: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for code, _, zone, *_ in _table("zone.tab"):
        by_code[code] += (zone,)
    codes = {_plain(name): code for code, name in _table("iso3166.tab")} | _invert(_COUNTRY_CODES)
    places = _invert(_BY_PLACE) | _invert(_BY_STATE)
    countries = {name: by_code[code] for name, code in codes.items()}
    return countries | {name: (zone,) for name, zone in places.items()} | _AMBIGUOUS


def _plain(name: str) -> str:
    return " ".join(words(name.replace(".", "")))


def _table(name: str) -> Iterator[list[str]]:
    lines = (files("tzdata.zoneinfo") / name).read_text("utf-8").splitlines()
    return csv.reader((line for line in lines if not line.startswith("#")), delimiter="\t")
