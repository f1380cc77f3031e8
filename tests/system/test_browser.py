"""The real processes, with real Chromium as their microphone, loudspeaker and camera."""

import psutil
from playwright.async_api import expect

from schemas.conversation import TurnRecorded
from schemas.replies import PlaybackProgress
from schemas.system import Heartbeat
from schemas.vision import PersonCountChanged
from services.cli.commands.manage import restart
from services.cli.commands.say import typed
from services.cli.health import survey
from services.runtime.settings_loader import load_settings
from tests.caller import (
    chromium,
    instance,
    open_tab,
    press,
    set_camera,
    set_microphone,
    stats,
    until_it_sounds,
    until_state,
)
from tests.chat_server import saying
from tests.vision.toy_pose import FPS, someone_walks_in

STORY = "Once upon a time there was a fox, who lived in a very deep wood. "


async def answer_to(probe, text):
    probe.send(typed(text))
    return await next_answer(probe)


async def next_answer(probe, where=lambda _: True):
    def is_it(event):
        return event.turn.role == "assistant" and where(event.turn)

    return (await probe.expect(TurnRecorded, is_it)).turn


async def until_audio_is(probe, state):
    await probe.expect(Heartbeat, lambda beat: (beat.service, beat.state) == ("audio", state))


async def bound_addresses(settings, service):
    process = psutil.Process((await survey(settings.paths)).services[service].pid)
    return [socket.laddr.ip for socket in process.net_connections("inet")]


async def test_a_conversation_through_the_page(chat_server, speak, monkeypatch):
    """One instance and one browser for all of it, as starting them is what takes the time."""
    monkeypatch.setenv("DESKMATE_LLM_URL", chat_server.url)
    monkeypatch.setenv("DESKMATE_DEVICE", "browser")
    monkeypatch.setenv("DESKMATE_CAM", "true")
    settings = load_settings()
    set_microphone(1, speak("What is the capital of France?"), 3)
    set_camera(someone_walks_in(), FPS)

    async with instance(settings) as (probe, link), chromium() as profile:
        # With no page open, Deskmate answers in text.
        assert (await answer_to(probe, "Hello there.")).text == "Hello."
        assert not probe.all(PlaybackProgress)

        # The microphone loops, so the repeated question interrupts its own answer.
        chat_server.answer = lambda _: saying(STORY * 10)
        first = await open_tab(profile, link)
        await press(first, "Talk")
        await next_answer(probe, lambda turn: turn.interrupted and "Once" in turn.heard)
        await until_it_sounds(first)
        chat_server.answer = lambda _: saying("Paris.")
        await next_answer(probe, lambda turn: turn.text == "Paris." and not turn.interrupted)
        await expect(first.locator("#turns")).to_contain_text("capital of France")

        await first.get_by_role("button", name="Hang up").click()
        await until_audio_is(probe, "unavailable")
        set_microphone(1)
        await press(first, "Talk")

        # A second tab is offered a takeover. The first tab then closes its connection.
        second = await open_tab(profile, link)
        await expect(second.locator("#call-audio")).to_contain_text("Another tab is connected")
        await press(second, "Take over")
        await until_state(first, "taken")
        assert await first.evaluate("peers.at(-1).connectionState") == "closed"
        await answer_to(probe, "Are you there?")

        # A reload needs no click, and the reply is finished.
        chat_server.answer = lambda _: saying(STORY * 2)
        probe.send(typed("Tell me a story."))
        await probe.expect(PlaybackProgress, lambda it: it.played_s > 1.5)
        await second.reload()
        await until_state(second, "live")
        await until_it_sounds(second)
        assert not (await next_answer(probe, lambda turn: "fox" in turn.text)).interrupted

        await press(second, "Share camera", "video")
        await probe.expect(PersonCountChanged)
        await answer_to(probe, "Every time one of my friends enters the frame, say 'friend'.")
        await next_answer(probe, lambda turn: turn.text.lower().startswith("friend"))

        assert await bound_addresses(settings, "audio") == ["127.0.0.1"]
        assert await bound_addresses(settings, "vision") == ["127.0.0.1"]
        assert {it["address"] for it in await stats(second, "remote-candidate")} == {"127.0.0.1"}
        await second.get_by_role("button", name="Stop camera").click()

        # The page calls again when the other end has gone.
        await restart(settings.paths, "audio")
        await until_audio_is(probe, "starting")
        await until_audio_is(probe, "ready")
        await until_state(first, "taken")
