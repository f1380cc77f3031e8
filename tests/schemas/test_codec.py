from datetime import UTC, datetime
from typing import Literal, get_args, get_origin

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import AwareDatetime, BaseModel, JsonValue, ValidationError

from schemas.base import Event
from schemas.codec import BadMessage, Envelope, decode, encode
from schemas.events import EVENTS
from schemas.schedule import Schedule
from schemas.system import Notice
from schemas.triggers import Timer

SAMPLES = {
    str: "hi",
    bytes: b"\xff\x00",
    int: 1,
    float: 0.25,
    bool: True,
    AwareDatetime: datetime(2027, 1, 1, 9, 30, tzinfo=UTC),
    JsonValue: {"nested": [1, 0.5, "hi", None]},
    Timer: Timer(schedule=Schedule(start=datetime(2027, 1, 1, 7, 30), recurrence="FREQ=DAILY")),
}
NOTICE = Envelope(source="test", seq=1, time=0.5, event=Notice(text="hi"))


def sample(kind):
    """A value of this type with every field filled in."""
    if kind in SAMPLES:
        return SAMPLES[kind]
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return kind(**{name: sample(field.annotation) for name, field in kind.model_fields.items()})
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return arguments[0]
    if origin is tuple:
        return tuple(sample(argument) for argument in arguments if argument is not ...)
    if origin is dict:
        return {sample(arguments[0]): sample(arguments[1])}
    return sample(Timer if Timer in arguments else arguments[0])


@pytest.mark.parametrize("kind", EVENTS.values())
def test_every_field_of_every_event_survives_the_wire(kind):
    envelope = NOTICE.model_copy(update={"event": sample(kind)})
    assert decode(encode(envelope)) == envelope


def test_every_event_is_in_the_union():
    def leaves(kind):
        return [leaf for child in kind.__subclasses__() for leaf in leaves(child)] or [kind]

    assert set(leaves(Event)) == set(EVENTS.values())


def test_events_are_frozen():
    with pytest.raises(ValidationError):
        NOTICE.event.text = "changed"


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"event": {"type": "nonsuch"}}, {"event": {"type": "notice"}}]
)
def test_what_this_version_does_not_know_is_a_bad_message(change):
    with pytest.raises(BadMessage):
        decode(msgpack.packb(NOTICE.model_dump() | change))


@given(st.integers(0, len(encode(NOTICE)) - 1), st.binary(max_size=4))
def test_damage_gives_an_envelope_or_a_bad_message(at, junk):
    wire = encode(NOTICE)
    try:
        envelope = decode(wire[:at] + junk + wire[at + 1 :])
    except BadMessage as error:
        assert str(error)
    else:
        assert isinstance(envelope.event, Notice)
