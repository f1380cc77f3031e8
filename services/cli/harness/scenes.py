"""The demo's scenes: what the scripted user says, and the outcomes that must follow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from schemas.base import Event
from schemas.conversation import TurnRecorded
from schemas.jobs import JobFinished
from schemas.translation import TranslationChunk
from schemas.triggers import TriggersChanged
from services.cli.harness.outcomes import ANNOUNCEMENT, ANSWER, NO_JOB_LEFT, TRANSLATION
from services.cli.harness.scripted_session import Cue
from services.cli.output import Failure

# How far into a reply the user interrupts. Earlier speech could count as part of the last turn.
BARGE_IN_S = 1.2


@dataclass(frozen=True)
class DemoScene:
    cues: Sequence[Cue]
    # Maps a failure message to a check. The failure is reported unless some event passes the check.
    checks: Mapping[str, Callable[[Event], bool]]


CONVERSATION = DemoScene(
    (
        Cue("Tell me about the planets of the solar system."),
        Cue("Which city is the capital of France?", "reply_began", BARGE_IN_S, leads_to=[ANSWER]),
        Cue("Remind me in three seconds to stretch.", leads_to=[ANNOUNCEMENT]),
    ),
    {
        "no reply was interrupted": lambda it: isinstance(it, TurnRecorded) and it.turn.interrupted,
        "no reminder was set": lambda it: isinstance(it, TriggersChanged) and bool(it.triggers),
    },
)

SEARCH = DemoScene(
    (
        Cue(  # no commas, because this voice pauses at one long enough to end the turn
            "What are typical human reaction times for auditory visual and tactile cues? "
            "Could you search?",
            leads_to=[ANNOUNCEMENT],
        ),
        Cue("Can you visualize them in a bar chart?"),
        Cue(
            "In the meantime, why is auditory faster than visual?",
            "reply_began",
            BARGE_IN_S,
            leads_to=[ANSWER, NO_JOB_LEFT],
        ),
    ),
    {
        "the search found nothing": lambda it: isinstance(it, JobFinished) and bool(it.sources),
        "no chart was drawn": lambda it: isinstance(it, JobFinished) and bool(it.drawing),
    },
)


def interpreting(recording: Path, language: str | None) -> DemoScene:
    request = f"I'll speak in {language or 'another language'}."
    return DemoScene(
        (
            Cue(f"{request} Can you translate to English in real time?", leads_to=[ANSWER]),
            Cue(recording, leads_to=[TRANSLATION]),
            Cue("Thank you. Which city is the capital of France?", leads_to=[ANSWER]),
        ),
        {
            "nothing was translated: give speech that is not English": lambda it: (
                isinstance(it, TranslationChunk) and it.language != "en" and bool(it.text)
            ),
        },
    )


def chosen(only: str | None, recording: Path | None, language: str | None) -> list[DemoScene]:
    if recording and only:
        raise Failure("--translate is a scene of its own. Leave out --only.")
    if recording:
        if not recording.is_file():
            raise Failure(f"There is no file {recording}. Give --translate a WAV, FLAC or MP3.")
        return [interpreting(recording, language)]
    if language:
        raise Failure("--language names a recording's language. Add --translate RECORDING.")
    return [
        scene
        for name, scene in (("talk", CONVERSATION), ("search", SEARCH))
        if only in (None, name)
    ]
