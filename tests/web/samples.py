"""Events as the broker would send them, and the way into a running `Web`."""

from datetime import UTC, datetime

from schemas.conversation import Source, Turn
from schemas.jobs import Drawing, Series
from schemas.page import PageServed
from schemas.system import StateRequested
from services.storage.page_key import read_key

SOURCE = Source(title="Reaction time", url="https://example.org/reaction", text="About 160 ms.")


def turn(id_, role, text, **more):
    return Turn(id=id_, at=datetime(2026, 1, 5, 9, 30, tzinfo=UTC), role=role, text=text, **more)


def drawing(**changes):
    return Drawing(
        id="reactions",
        kind="bar",
        title="Reaction times",
        labels=("Auditory", "Visual", "Tactile"),
        series=(Series(name="Typical", values=(160, 190, 155.5)),),
        unit="ms",
        sources=(SOURCE,),
    ).model_copy(update=changes)


async def address_of(probe):
    probe.send(StateRequested())
    return (await probe.expect(PageServed)).address


async def link_to(probe, settings):
    address = await address_of(probe)
    return read_key(settings.paths).link(address)
