"""`demo`: a scripted conversation with the real pipeline, which fails if an outcome is missing."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from schemas.base import Event
from schemas.codec import Envelope
from schemas.jobs import Drawing, JobFinished
from schemas.replies import ReplyFinished
from schemas.translation import TranslationChunk
from schemas.triggers import TriggersChanged
from services.cli.console.dialogue import ConsoleLine, Dialogue
from services.cli.console.terminal import show
from services.cli.harness.capture import Exchange
from services.cli.harness.demo_search import searching_offline
from services.cli.harness.outcomes import every
from services.cli.harness.scenes import SEARCH, DemoScene
from services.cli.harness.scripted_session import ScriptedSession, converse, scripted_session
from services.cli.health import survey, until_all_ready
from services.cli.instance import running, scripted_settings
from services.cli.output import Failure
from services.cli.tasks import run
from services.runtime.settings import Settings

_INPUTS = (*Dialogue.inputs, JobFinished, TranslationChunk, TriggersChanged)


def demo(user_settings: Settings, scenes: Sequence[DemoScene], wav: Path) -> None:
    if not wav.parent.is_dir() or wav.is_dir():
        raise Failure(f"{wav} cannot be written. Give --wav a file in a folder that exists.")
    cues = [cue for scene in scenes for cue in scene.cues]
    events: list[Event] = []
    with (
        searching_offline(scripted_settings(user_settings)) as settings,
        scripted_session(settings, cues) as session,
    ):
        show(
            ConsoleLine("note", "Starting. The user's English lines are scripted and synthesised.")
        )
        if SEARCH in scenes:
            show(
                ConsoleLine(
                    "note", "The search is scripted too: it finds one page, which the demo serves."
                )
            )
        show(ConsoleLine("note", "All that Deskmate hears, decides and says is real."))
        exchanges = run(_show_conversation(session, events))
        shutil.copyfile(session.capture, wav)
    lines = (it for cue, it in zip(cues, exchanges, strict=True) if isinstance(cue.speech, str))
    if latencies := ", ".join(f"{it.latency_ms:.0f}" for it in lines if it.latency_ms is not None):
        show(
            ConsoleLine("note", f"End of speech to first sound, in the recording: {latencies} ms.")
        )
    show(ConsoleLine("note", f"Saved {wav}: the user on the left, Deskmate on the right."))
    if failures := _failures(scenes, exchanges, events):
        raise Failure(f"The demo failed: {'; '.join(failures)}")


async def _show_conversation(session: ScriptedSession, events: list[Event]) -> list[Exchange]:
    dialogue = Dialogue()

    def handle(envelope: Envelope) -> None:
        events.append(event := envelope.event)
        show(*dialogue.handle(event))
        if isinstance(event, JobFinished) and event.drawing:
            show(_chart_values(event.drawing))

    async with running(session.settings):
        await until_all_ready(session.settings.paths)
        if link := (await survey(session.settings.paths)).page:
            show(ConsoleLine("note", f"Watch it on the page while it runs: {link}"))
        return await converse(session, _INPUTS, handle)


def _chart_values(drawing: Drawing) -> ConsoleLine:
    values = (
        f"{label} {value:g} {drawing.unit}".strip()
        for series in drawing.series
        for label, value in zip(drawing.labels, series.values, strict=True)
    )
    return ConsoleLine("aside", f"[{drawing.kind} chart: {', '.join(values)}]")


def _failures(
    scenes: Sequence[DemoScene], exchanges: list[Exchange], events: list[Event]
) -> list[str]:
    checks = {failure: check for scene in scenes for failure, check in scene.checks.items()}
    silent = [n for n, it in enumerate(exchanges, 1) if it.latency_ms is None and not it.overlap_ms]
    errors = [reply.error for reply in every(ReplyFinished, events) if reply.error]
    return [
        *(f"line {number} got no answer" for number in silent),
        *(failure for failure, check in checks.items() if not any(map(check, events))),
        *errors[:1],
    ]
