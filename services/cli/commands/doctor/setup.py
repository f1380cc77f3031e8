"""Checks of the camera, the models, the configured servers and the page's port."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

import psutil

from models.store import ModelError, Store
from services.chat.client import Chat, Server
from services.chat.endpoint import CONVERSATION_SLOT
from services.chat.errors import ChatError
from services.chat.nearby import suggestions
from services.cli.commands import hardware
from services.cli.commands.doctor.finding import Finding
from services.cli.commands.models import needed
from services.cli.output import libraries_silenced
from services.runtime.service import Unavailable
from services.runtime.settings import Settings
from services.vision.opencv import load_opencv
from services.web.server import listen

WAIT_S = 5.0  # the timeout for a camera frame or a connection
MIN_BRIGHTNESS = 12  # out of 255; a covered lens gives under 10
EMBEDDED_BYTES = 3.5e9  # the memory that all services need with the default chat model
SERVERS = ("asr_url", "translation_url", "background_url", "searxng_url", "omni_url", "robot_url")


async def check_camera(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.cam or settings.camera in ("browser", "robot"):
        reason = f"the {settings.camera}'s is used" if settings.cam else "it is off"
        yield Finding("note", "camera", f"Not tried, as {reason}.")
        return
    try:
        with libraries_silenced():
            finding = await _check_frame(settings.camera)
    except Unavailable as error:
        finding = Finding("fault", "camera", str(error))
    yield finding


async def _check_frame(source: str) -> Finding:
    load_opencv()
    from services.vision.cameras.local import LocalCamera

    loop, captured = asyncio.get_running_loop(), asyncio.Event()
    camera = LocalCamera(source)
    try:
        camera.start(lambda: loop.call_soon_threadsafe(captured.set))
        await asyncio.wait([asyncio.create_task(captured.wait())], timeout=WAIT_S)
        frame = camera.newest()
    finally:
        camera.close()
    if frame is None:
        return Finding("fault", "camera", f"{source} gives no picture. Unplug it and plug it in.")
    if frame.image.mean() < MIN_BRIGHTNESS:
        return Finding("fault", "camera", f"{source} is black. Open its cover, or light the room.")
    height, width = frame.image.shape[:2]
    return Finding("ok", "camera", f"{source}, {width} by {height}")


async def check_hardware(settings: Settings) -> AsyncIterator[Finding]:
    hardware.measure_once(settings)
    if settings.hardware.gflops:
        yield Finding("ok", "machine", hardware.describe(settings))
    else:
        yield Finding("note", "machine", "Not measured, so the usual models are used.")


async def check_models(settings: Settings) -> AsyncIterator[Finding]:
    store = Store(settings.models)
    names = dict.fromkeys(needed(settings))
    try:
        missing = store.missing(names)
    except ModelError as error:
        yield Finding("fault", "models", str(error))
        return
    if not missing:
        yield Finding("ok", "models", f"All {len(names)} are in place.")
        return
    if not store.missing(needed(settings, to_start=True)):
        fix = "Each downloads while Deskmate runs, or with `deskmate models fetch`."
        yield Finding("note", "models", f"Ready to talk. Yet to come: {', '.join(missing)}. {fix}")
        return
    folder = next(it for it in (settings.models, *settings.models.parents) if it.exists())
    yield Finding(
        "fault",
        "models",
        f"Missing or damaged: {', '.join(missing)}. Run `deskmate models fetch`. "
        f"{settings.models} has {shutil.disk_usage(folder).free / 1e9:.0f} GB free.",
    )


async def check_chat(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.llm_url:
        yield _check_embedded_model_memory(settings)
        for suggestion in await asyncio.to_thread(list, suggestions(settings)):
            yield Finding("note", "other server", suggestion)
        return
    loop = asyncio.get_running_loop()
    chat, started = Chat(Server.of(settings, CONVERSATION_SLOT), lambda _: None), loop.time()
    try:
        await chat.warm_up()
    except ChatError as error:
        yield Finding("fault", "chat server", str(error))
    else:
        host = urlsplit(settings.llm_url).hostname
        yield Finding("ok", "chat server", f"{host} answered in {loop.time() - started:.1f} s.")
        if chat.reasons:
            fix = "One that does not, often named `instruct`, speaks sooner."
            yield Finding("note", "chat model", f"It reasons before each answer. {fix}")


def _check_embedded_model_memory(settings: Settings) -> Finding:
    total = psutil.virtual_memory().total
    text = f"The embedded one, on a machine with {total / 1e9:.0f} GB of memory."
    if settings.llm_model or total > EMBEDDED_BYTES:
        return Finding("ok", "chat server", text)
    fix = "That is too little: use `--llm-model smollm2-360m`, or `--llm-url`."
    return Finding("fault", "chat server", f"{text} {fix}")


async def check_servers(settings: Settings) -> AsyncIterator[Finding]:
    """Connect without sending a request, which could cost money or take a place in a queue."""
    for name in SERVERS:
        if not (address := getattr(settings, name)):
            continue
        url = urlsplit(address)
        port = url.port or (443 if url.scheme in ("https", "wss") else 80)
        try:
            _, writer = await asyncio.wait_for(asyncio.open_connection(url.hostname, port), WAIT_S)
        except OSError:
            fix = "Start that server, or correct the setting."
            yield Finding("fault", name, f"Nothing answers at {url.hostname}:{port}. {fix}")
        else:
            writer.close()
            yield Finding("ok", name, f"{url.hostname}:{port} takes connections.")


async def check_port(settings: Settings) -> AsyncIterator[Finding]:
    try:
        with listen(settings.port, 0) as listener:
            yield Finding("ok", "port", f"{listener.getsockname()[1]} is free for the page.")
    except Unavailable as error:
        yield Finding("fault", "port", str(error))
