"""Brings what version 1 stored into the shape of version 2. Free of I/O.

Plain JSON goes in and comes out, for the present schemas to check. What is too damaged to
convert raises a `ValueError`, or is left as it is for them to reject.
"""

from collections.abc import Callable
from datetime import datetime, time
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel

from schemas.triggers import TimerType

Json = dict[str, Any]

# Version 1 did not mark its apologies and refusals, so they are recognised by their words.
_NOTICES = (
    "Sorry, I can't get an answer from the language model.",
    "Sorry, I couldn't do that. Could you put it another way?",
    "Sorry, I have no answer to that.",
    "Sorry, I couldn't come up with an answer.",
    "Sorry, I can't interpret right now.",
    "Sorry, I missed that part.",
    "Sorry, my speech recognition is failing.",
    "Sorry, I gave up on that ",
    "Sorry, that search ",
    "Sorry, that chart ",
    "Sorry, the search service ",
    "Sorry, I couldn't get the model to make that chart.",
    "Sorry, I couldn't work out that chart.",
    "I can't save our talk: ",
    "I can't hear you right now. You can still type",
    "I can't hear you until ",
    "I've lost the camera, so I can't keep watch.",
    "I can't notice that. I can see people",
    "I can't pause or extend a timer",
    "I can time anything from a second to a week.",
)
# Nor did it store whether an action had changed anything, but it always confirmed one that had.
_CONFIRMATIONS = ("Okay, I", "Once it's on, I'll", "Sure, go ahead", "I'll look", "I'll work on")
_TARGETS = {
    "latest": "that",
    "timer": "the timer",
    "watches": "all watches",
    "person_enters": "the watch for someone coming in",
    "person_leaves": "the watch for someone leaving",
    "slouch": "the watch for slouching",
    "hand_raised": "the watch for a raised hand",
    "repetition": "the watch for squats",
    "phrase": "the watch for a word",
}


class _Timer(BaseModel):
    """In version 1, both the request and the rule in the table."""

    kind: Literal["timer"]
    seconds: float | None = None
    at: time | None = None
    repeating: bool = False
    say: str | None = None

    @property
    def type(self) -> TimerType:
        return "reminder" if self.say else "alarm" if self.at else "timer"

    @property
    def in_words(self) -> str:
        if self.at:
            return f"{'every day ' if self.repeating else ''}at {_clock(self.at)}"
        return f"{'every' if self.repeating else 'in'} {self.seconds or 0:.10g} seconds"


class _Cancel(BaseModel):
    target: str
    seconds: float | None = None
    at: time | None = None
    about: str | None = None

    @property
    def in_words(self) -> str:
        details = (
            f"for {self.seconds:.10g} seconds" if self.seconds else "",
            f"at {_clock(self.at)}" if self.at else "",
            f"about {self.about}" if self.about else "",
        )
        return " ".join(filter(None, (_TARGETS.get(self.target, self.target), *details)))


class _TimerRow(BaseModel):
    rule: _Timer
    due: AwareDatetime


def upgrade_turn(turn: Any) -> Any:
    match turn:
        case {"action": dict(action), "text": str(text)}:
            return _without(turn, "action") | {"calls": [_call_result(action, text)]}
        case {"role": "assistant", "text": str(text)} if any(it in text for it in _NOTICES):
            return _without(turn, "action") | {"notice": True}
        case {"action": None}:
            return _without(turn, "action")
    return turn


def upgrade_broker_state(state: Json) -> Json:
    """Upgrades the broker's saved state."""
    return _with_each(state, "triggers", _upgrade_trigger) | {"version": 2}


def upgrade_event(event: Any) -> list[Any]:
    """The version 2 events that replace a version 1 event."""
    match event:
        case {"type": "action_understood", "reply_id": reply_id, "action": dict(action)}:
            return [{"type": "calls_requested", "reply_id": reply_id, "calls": [_call(action)]}]
        case {"type": "reply_finished", "reply_id": reply_id, "action": dict(action)}:
            results = [_call_result(action, said="")]  # its words came in a `reply_text`
            finished = {"type": "calls_finished", "reply_id": reply_id, "results": results}
            return [finished, _without(event, "action")]
        case {"type": "reply_finished"}:
            return [_without(event, "action")]
        case {"type": "turn_recorded", "turn": turn}:
            return [event | {"turn": upgrade_turn(turn)}]
        case {"type": "history" | "job_requested"}:
            return [_with_each(event, "turns", upgrade_turn)]
        case {"type": "triggers_changed"}:
            return [_with_each(event, "triggers", _upgrade_trigger)]
    return [event]


def _upgrade_trigger(row: Any) -> Any:
    match row:
        case {"rule": {"kind": "timer"}}:
            old = _TimerRow.model_validate(row)
            rule = old.rule.model_dump(exclude={"at"}) | {"type": old.rule.type}
            if old.rule.at:
                # `due` was stored with the local offset, so its date is the local one.
                start = datetime.combine(old.due.date(), old.rule.at).isoformat()
                recurrence = "FREQ=DAILY" if old.rule.repeating else None
                rule["schedule"] = {"start": start, "recurrence": recurrence}
            return row | {"rule": rule}
    return row


def _call_result(action: Json, said: str) -> Json:
    """Version 1 stored no result, so the whole action is used as the result."""
    changed = action.get("kind") != "list" and any(it in said for it in _CONFIRMATIONS)
    return {"call": _call(action), "said": said, "result": _given(action), "changed": changed}


def _call(action: Json) -> Json:
    """Each kind of action became the tool of that name."""
    arguments: Json
    match action:
        case {"kind": "timer"}:
            timer = _Timer.model_validate(action)
            arguments = {"type": timer.type, "when": timer.in_words, "say": timer.say}
        case {"kind": "cancel"}:
            arguments = {"which": _Cancel.model_validate(action).in_words}
        case {"kind": "forget"}:
            arguments = {"about": action["about"]} if action.get("about") else {"everything": True}
        case _:
            arguments = _without(action, "kind")
    return {"tool": action.get("kind"), "arguments": _given(arguments)}


def _clock(at: time) -> str:
    return f"{at.hour % 12 or 12}:{at.minute:02} {'AM' if at.hour < 12 else 'PM'}"


def _with_each(value: Json, field: str, upgrade: Callable[[Any], Any]) -> Json:
    if not isinstance(items := value.get(field), list):
        return value
    return value | {field: [upgrade(item) for item in items]}


def _given(value: Json) -> Json:
    return {field: it for field, it in value.items() if it is not None}


def _without(value: Json, *fields: str) -> Json:
    return {field: it for field, it in value.items() if field not in fields}
