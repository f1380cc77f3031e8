"""Chromium as a user's browser, with files for its microphone and camera."""

import asyncio
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile
from playwright.async_api import async_playwright, expect

from schemas.events import EVENTS
from schemas.hearing import SPEECH_RATE
from services.cli.health import connect, survey, until_loaded
from services.cli.instance import running
from services.runtime.processes import PROCESSES
from tests.harness import PATIENCE_S, Probe
from tests.web.conftest import OFF_THE_NETWORK

# Keeps hold of the page's connections, to read what the browser itself says of them.
SPY = """
window.peers = [];
window.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(...options) { super(...options); peers.push(this); }
};
"""
STATS = "async () => [...(await peers.at(-1).getStats()).values()]"


def set_microphone(*parts):
    """Sounds, and seconds of silence. Chromium reads this as a call begins, and loops it."""
    sounds = [np.zeros(int(it * SPEECH_RATE)) if np.isscalar(it) else it for it in parts]
    soundfile.write("microphone.wav", np.concatenate(sounds), SPEECH_RATE)


def set_camera(images, fps):
    import cv2

    height, width = images[0].shape[:2]
    with Path("camera.y4m").open("wb") as film:
        film.write(f"YUV4MPEG2 W{width} H{height} F{fps}:1 Ip A1:1 C420\n".encode())
        for image in images:
            film.write(b"FRAME\n" + cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).tobytes())


@asynccontextmanager
async def chromium(files=True, **options):
    """Yields a profile that has allowed both devices. No flag touches how WebRTC connects."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on PATH")
    fakes = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={Path.cwd() / 'microphone.wav'}",
        f"--use-file-for-fake-video-capture={Path.cwd() / 'camera.y4m'}",
    ]
    flags = [f"{flag}, EXCLUDE 127.0.0.2" if "MAP" in flag else flag for flag in OFF_THE_NETWORK]
    expect.set_options(timeout=1000 * PATIENCE_S / 4)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=program,
            args=flags + fakes * files,
            ignore_default_args=[] if files else ["--mute-audio"],
        )
        profile = await browser.new_context(permissions=["microphone", "camera"], **options)
        await profile.add_init_script(SPY)
        errors = []
        profile.on("weberror", lambda fault: errors.append(fault.error))
        yield profile
        assert not errors


@asynccontextmanager
async def instance(settings):
    """The real processes. Yields a probe on their bus, and the page's link."""
    async with running(settings):
        await until_loaded(settings.paths, *PROCESSES)
        with connect(settings.paths, "probe") as bus:
            await bus.join(EVENTS.values())
            yield Probe(bus), (await survey(settings.paths)).page


async def open_tab(profile, link):
    tab = await profile.new_page()
    await tab.goto(link)
    return tab


async def press(tab, button, medium="audio"):
    await tab.get_by_role("button", name=button, exact=True).click()
    await until_state(tab, "live", medium)


async def until_state(tab, state, medium="audio"):
    await expect(tab.locator(f"#call-{medium}")).to_have_attribute("data-state", state)


async def stats(tab, kind):
    return [it for it in await tab.evaluate(STATS) if it["type"] == kind]


async def until_it_sounds(tab):
    async with asyncio.timeout(PATIENCE_S):
        while not any(it["totalAudioEnergy"] > 0.01 for it in await stats(tab, "inbound-rtp")):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
