"""Records the microphone, then plays white noise and looks for its echo. No audio is saved."""

import asyncio
from collections.abc import AsyncIterator

import numpy as np
import soxr

from schemas.hearing import SPEECH_RATE
from services.audio.devices.microphone_check import SAMPLE_S, microphone_problem
from services.audio.devices.sound_card import ROLES, SoundCard, device_names
from services.audio.echo_path import COMPARED, MAX_DELAY, SPAN, find_delay
from services.audio.frames import FRAME, FRAMES_PER_S, frames, power
from services.cli.commands.doctor.finding import Finding
from services.cli.output import libraries_silenced
from services.cli.tasks import first_to_end
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import Samples

HISS_S, HISS_LEVEL = 1.5, power(-26) ** 0.5  # about as loud as the voice
# Each window covers another MAX_DELAY, so an echo that is too late to cancel is also found.
ECHO_SEARCH_WINDOWS = 3


async def check_sound(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.audio or settings.device != "sound-card":
        reason = f"the {settings.device} hears and speaks" if settings.audio else "audio is off"
        yield Finding("note", "sound card", f"Not tried, as {reason}.")
        return
    try:
        for direction, role in ROLES.items():
            with libraries_silenced():
                names = device_names(direction)
            yield Finding("note", f"{role}s", ", ".join(names) or "none")
        with libraries_silenced():
            card = SoundCard(settings, lambda _: None)
            room, heard, played = await _play_and_record(card)
    except Unavailable as error:
        yield Finding("fault", "sound card", str(error))
        return
    yield Finding("ok", "loudspeaker", f"{card.loudspeaker}, at {card.format.rate:,} Hz")
    if problem := microphone_problem(room):
        yield Finding("fault", "microphone", f"{card.microphone}: {problem}")
    else:
        level = 10 * np.log10(room.var())
        yield Finding("ok", "microphone", f"{card.microphone}; the room is at {level:.0f} dBFS")
    yield _check_echo(heard, played)


async def _play_and_record(card: SoundCard) -> tuple[Samples, Samples, Samples]:
    """Return the room noise, the audio recorded during the hiss, and the hiss itself.

    The room noise is at the sound card's sample rate. The other two are at `SPEECH_RATE`.
    """
    rate = card.format.rate
    hiss = HISS_LEVEL * np.random.default_rng(0).standard_normal(frames(HISS_S) * FRAME, np.float32)
    script = np.concatenate(
        [np.zeros(int(SAMPLE_S * rate)), soxr.resample(hiss, SPEECH_RATE, rate)]
    )
    script = script.astype(np.float32).reshape(-1, rate // FRAMES_PER_S)
    recorded: list[Samples] = []

    def step(microphone: Samples) -> Samples:
        if len(recorded) == len(script):
            return np.zeros_like(microphone)
        recorded.append(microphone)
        frame: Samples = script[len(recorded) - 1]
        return frame

    async def until_played() -> None:
        while len(recorded) < len(script):  # noqa: ASYNC110 (the card's thread fills it)
            await asyncio.sleep(0.05)

    try:
        await first_to_end(card.run(step), until_played())
    finally:
        card.close()
    room, heard = np.split(np.concatenate(recorded), [int(SAMPLE_S * rate)])
    return room, soxr.resample(heard, rate, SPEECH_RATE), hiss


def _check_echo(heard: Samples, played: Samples) -> Finding:
    heard, played = heard[-COMPARED * FRAME :], np.pad(played, (SPAN, 0))
    for skipped in range(0, ECHO_SEARCH_WINDOWS * MAX_DELAY, MAX_DELAY):
        end = len(played) - skipped * FRAME
        if (delay := find_delay(heard, played[end - SPAN : end])) is None:
            continue
        late = f"{(skipped + delay) * 1000 // FRAMES_PER_S} ms late"
        if skipped:
            return Finding(
                "fault",
                "echo",
                f"It is {late}, and over {MAX_DELAY * 1000 // FRAMES_PER_S} ms Deskmate "
                "may take its own voice for yours. Use headphones or a wired loudspeaker.",
            )
        level = 20 * np.log10(heard.std() / HISS_LEVEL)
        return Finding("ok", "echo", f"{late}, at {level:+.0f} dB")
    return Finding("note", "echo", "None, as with headphones. If you heard no hiss, unmute them.")
