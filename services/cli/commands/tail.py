"""`tail`: the live event stream."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

from schemas.base import Event
from schemas.codec import Envelope
from schemas.conversation import History, TurnTraced
from schemas.events import EVENTS
from schemas.hearing import UserAudio
from schemas.machines import UplinkChanged
from schemas.replies import PlaybackProgress, SpeechAudio
from schemas.system import Heartbeat, Ping, StateRequested
from services.cli.commands.follow import follow
from services.cli.output import Failure, printable
from services.runtime.paths import Paths

_HIGH_FREQUENCY_EVENTS = (
    *(Ping, Heartbeat, StateRequested, UplinkChanged),
    *(History, UserAudio, SpeechAudio, PlaybackProgress),
)
_BAR_COLUMNS = 30


def chosen(patterns: Sequence[str]) -> list[type[Event]]:
    """Return the event types whose names match, or by default all but the high-frequency ones."""
    if not patterns:
        return [kind for kind in EVENTS.values() if kind not in _HIGH_FREQUENCY_EVENTS]
    kinds = []
    for pattern in patterns:
        found = [kind for name, kind in EVENTS.items() if fnmatchcase(name, f"*{pattern.lower()}*")]
        if not found:
            raise Failure(f"No event matches {pattern!r}. There are: {', '.join(EVENTS)}.")
        kinds += found
    return kinds


def fields(event: Event) -> dict[str, object]:
    """Return the event's fields as JSON values, with audio replaced by its size."""
    sound = {name: f"<{len(value)} bytes>" for name, value in event if isinstance(value, bytes)}
    return event.model_dump(mode="json", exclude=set(sound)) | sound


def as_json(envelope: Envelope) -> str:
    return json.dumps({"time": envelope.time, "source": envelope.source} | fields(envelope.event))


def as_text(envelope: Envelope) -> str:
    event = envelope.event
    clock = datetime.fromtimestamp(envelope.time).time().isoformat("milliseconds")
    head = f"{clock} {envelope.source:<10} {event.topic():<22} "
    lines = _trace(event) if isinstance(event, TurnTraced) else [describe(event)]
    return "\n".join(map(printable, [(head + lines[0]).rstrip(), *lines[1:]]))


def describe(event: Event, without: Collection[str] = ()) -> str:
    return " ".join(
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in _prune(fields(event), {"type", *without}).items()
    )


def _prune(value: Any, names: Collection[str]) -> Any:
    """Drop fields that are None or listed in `names`, at any depth."""
    if isinstance(value, dict):
        kept = {name: it for name, it in value.items() if name not in names and it is not None}
        return {name: _prune(it, names) for name, it in kept.items()}
    return [_prune(it, names) for it in value] if isinstance(value, list) else value


def _trace(trace: TurnTraced) -> list[str]:
    """Draw a waterfall chart, in which each bar runs from the previous stage to its own."""
    lines = [f"{trace.latency_ms:.0f} ms for {trace.reply_id}, model requests: {trace.requests}"]
    times = [0.0, *trace.stages_ms.values()]
    per_ms = _BAR_COLUMNS / max(max(times), 1)
    before = 0.0
    for stage, at in sorted(trace.stages_ms.items(), key=lambda item: item[1]):
        if at < 0:
            bar = "worked ahead"
        else:
            start, end = round(before * per_ms), round(at * per_ms)
            bar = f"{' ' * start + '#' * (end - start):<{_BAR_COLUMNS}} +{at - before:.0f}"
            before = at
        lines.append(f"{'':13}{stage:<22}{at:>6.0f} ms  {bar}")
    return lines


async def tail(
    paths: Paths, patterns: Sequence[str], sources: Sequence[str], in_json: bool
) -> None:
    def write(envelope: Envelope) -> None:
        if not sources or envelope.source in sources:
            print(as_json(envelope) if in_json else as_text(envelope), flush=True)

    await follow(paths, chosen(patterns), write)
