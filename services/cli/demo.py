"""`demo`: a scripted talk with the real pipeline. It fails unless the talk really happened."""

import shutil
from collections.abc import Callable
from pathlib import Path

from schemas.base import Event
from schemas.codec import Envelope
from schemas.conversation import TurnRecorded
from schemas.hearing import UserFinishedSpeaking
from schemas.replies import ReplyFinished, ReplyOpened
from services.cli.capture import Exchange
from services.cli.dialogue import Dialogue, Line
from services.cli.output import Failure
from services.cli.rehearsal import Cue, perform, staged
from services.cli.tasks import run
from services.cli.terminal import show
from services.runtime.settings import Settings

SCENE = (
    Cue("Tell me about the planets of the solar system.", after="last_step"),
    Cue("What is the capital of France?", after="reply_began", wait_s=1),
    Cue("Remind me in three seconds to stretch."),
    Cue(None, after="last_step", wait_s=3),  # the talk must not end before the reminder is due
)

MUST_HAPPEN: dict[str, Callable[[Event], bool]] = {
    "the user was never heard": lambda event: isinstance(event, UserFinishedSpeaking),
    "no reply was interrupted": lambda event: (
        isinstance(event, TurnRecorded) and event.turn.interrupted
    ),
    "the reminder never came": lambda event: isinstance(event, ReplyOpened) and not event.turn_id,
}


def demo(settings: Settings, wav: Path) -> None:
    if not wav.parent.is_dir() or wav.is_dir():
        raise Failure(f"{wav} cannot be written. Give --wav a file in a folder that exists.")
    dialogue = Dialogue()
    events: list[Event] = []

    def take(envelope: Envelope) -> None:
        events.append(envelope.event)
        show(*dialogue.take(envelope.event))

    with staged(settings.model_copy(update={"cam": False}), SCENE) as stage:
        show(Line("note", "Starting. The user's lines are synthesised; the rest is real."))
        exchanges = run(perform(stage, Dialogue.inputs, take))
        shutil.copyfile(stage.capture, wav)
    spoken = [it for cue, it in zip(SCENE, exchanges, strict=True) if cue.speech]
    latencies = ", ".join(f"{it.latency_ms:.0f}" for it in spoken if it.latency_ms is not None)
    if latencies:
        show(Line("note", f"End of speech to first sound, in the recording: {latencies} ms."))
    show(Line("note", f"Saved {wav}: the user on the left, Deskmate on the right."))
    if faults := _faults(spoken, events):
        raise Failure(f"The demo failed: {'; '.join(faults)}")


def _faults(spoken: list[Exchange], events: list[Event]) -> list[str]:
    unanswered = [number for number, it in enumerate(spoken, 1) if it.latency_ms is None]
    errors = [event.error for event in events if isinstance(event, ReplyFinished) and event.error]
    return [
        *(f"line {number} got no answer" for number in unanswered),
        *(fault for fault, shows in MUST_HAPPEN.items() if not any(map(shows, events))),
        *errors[:1],
    ]
