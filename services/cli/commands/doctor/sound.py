"""Listens to the microphone, then plays a hiss and looks for its echo. Nothing is kept."""

import asyncio
from collections.abc import AsyncIterator

import numpy as np
import soxr

from schemas.hearing import SPEECH_RATE
from services.audio.devices.microphone_check import SAMPLE_S, microphone_problem
from services.audio.devices.sound_card import ROLES, SoundCard, device_names
from services.audio.echo_path import COMPARED, LONGEST_DELAY, SPAN, find_delay
from services.audio.frames import FRAME, FRAMES_PER_S, frames, power
from services.cli.commands.doctor.finding import Finding
from services.cli.output import libraries_silenced
from services.cli.tasks import first_to_end
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.speech.pcm import Samples

HISS_S, HISS_LEVEL = 1.5, power(-26) ** 0.5  # about as loud as the voice
SEARCHES = 3  # each covers the next LONGEST_DELAY, so that an echo which is too late is found too


async def check_sound(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.audio or settings.device != "sound-card":
        way = f"the {settings.device} hears and speaks" if settings.audio else "audio is off"
        yield Finding("note", "sound card", f"Not tried, as {way}.")
        return
    try:
        for direction, role in ROLES.items():
            with libraries_silenced():
                names = device_names(direction)
            yield Finding("note", f"{role}s", ", ".join(names) or "none")
        with libraries_silenced():
            card = SoundCard(settings, lambda _: None)
            room, heard, played = await _try_out(card)
    except Unavailable as fault:
        yield Finding("fault", "sound card", str(fault))
        return
    yield Finding("ok", "loudspeaker", f"{card.loudspeaker}, at {card.format.rate:,} Hz")
    if problem := microphone_problem(room):
        yield Finding("fault", "microphone", f"{card.microphone}: {problem}")
    else:
        level = 10 * np.log10(room.var())
        yield Finding("ok", "microphone", f"{card.microphone}; the room is at {level:.0f} dBFS")
    yield _echo(heard, played)


async def _try_out(card: SoundCard) -> tuple[Samples, Samples, Samples]:
    """The room at the card's rate, then what was heard and played at the rate of speech."""
    rate = card.format.rate
    hiss = HISS_LEVEL * np.random.default_rng(0).standard_normal(frames(HISS_S) * FRAME, np.float32)
    script = np.concatenate(
        [np.zeros(int(SAMPLE_S * rate)), soxr.resample(hiss, SPEECH_RATE, rate)]
    )
    script = script.astype(np.float32).reshape(-1, rate // FRAMES_PER_S)
    taken: list[Samples] = []

    def step(microphone: Samples) -> Samples:
        if len(taken) == len(script):
            return np.zeros_like(microphone)
        taken.append(microphone)
        frame: Samples = script[len(taken) - 1]
        return frame

    async def until_played() -> None:
        while len(taken) < len(script):  # noqa: ASYNC110 (the card's thread fills it)
            await asyncio.sleep(0.05)

    try:
        await first_to_end(card.run(step), until_played())
    finally:
        card.close()
    room, heard = np.split(np.concatenate(taken), [int(SAMPLE_S * rate)])
    return room, soxr.resample(heard, rate, SPEECH_RATE), hiss


def _echo(heard: Samples, played: Samples) -> Finding:
    heard, played = heard[-COMPARED * FRAME :], np.pad(played, (SPAN, 0))
    for skipped in range(0, SEARCHES * LONGEST_DELAY, LONGEST_DELAY):
        end = len(played) - skipped * FRAME
        if (delay := find_delay(heard, played[end - SPAN : end])) is None:
            continue
        late = f"{(skipped + delay) * 1000 // FRAMES_PER_S} ms late"
        if skipped:
            return Finding(
                "fault",
                "echo",
                f"It is {late}, and over {LONGEST_DELAY * 1000 // FRAMES_PER_S} ms Deskmate "
                "may take its own voice for yours. Use headphones or a wired loudspeaker.",
            )
        level = 20 * np.log10(heard.std() / HISS_LEVEL)
        return Finding("ok", "echo", f"{late}, at {level:+.0f} dB")
    return Finding("note", "echo", "None, as with headphones. If you heard no hiss, unmute them.")
