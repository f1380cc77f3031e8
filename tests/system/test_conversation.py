"""The real processes under supervisord, with the smallest real models."""

import asyncio
from pathlib import Path

import soundfile

from schemas.conversation import TurnRecorded
from schemas.events import EVENTS
from schemas.replies import PlaybackProgress
from services.cli.commands.manage import restart
from services.cli.commands.say import ask, typed
from services.cli.harness import recording
from services.cli.harness.scripted_session import Cue, run_session, scripted_session
from services.cli.health import connect, until_all_ready
from services.cli.instance import running
from services.runtime.settings_loader import load_settings
from tests.chat_server import saying
from tests.harness import PATIENCE_S, Probe

STORY = "Once upon a time there was a fox. " * 3 + "He lived in a very deep wood. " * 3


async def test_the_demo_with_the_embedded_model(terminal, monkeypatch):
    monkeypatch.setenv("DESKMATE_REPLY_TOKENS", "24")
    shown = await terminal.run("deskmate", "demo", "--only", "talk", "--wav", "talk.wav")
    assert "France" in shown and "[interrupted" in shown and "#token=" in shown
    sound, _ = soundfile.read("talk.wav")
    assert (abs(sound).max(axis=0) > 0.1).all()


async def test_a_barge_in_and_its_replay_into_each_service(terminal, chat_server, monkeypatch):
    monkeypatch.setenv("DESKMATE_LLM_URL", chat_server.url)
    chat_server.answer = lambda request: saying(
        "It is Paris." if "France" in request["messages"][-1]["content"] else STORY
    )
    cues = [
        Cue("Tell me a story about a fox.", after="last_step"),
        Cue("What is the capital of France?", after="reply_began", wait_s=1.5),
    ]
    with (
        scripted_session(load_settings(), cues) as session,
        recording.recorder(Path("talk"), session.settings) as recorder,
    ):
        talk = run_session(session, list(EVENTS.values()), recorder.write)
        story, capital = await asyncio.wait_for(talk, PATIENCE_S)
    assert story.latency_ms and capital.latency_ms and capital.overlap_ms

    with recording.read(Path("talk")) as envelopes:
        turns = [it.event.turn for it in envelopes if isinstance(it.event, TurnRecorded)]
    # A pause within the barge-in may draw a reply too, which the rest of it then cuts off.
    question, cut, barge_in, *_, answer = {turn.id: turn for turn in turns}.values()
    assert "story" in question.text and "France" in barge_in.text
    assert cut.interrupted and cut.text.strip() == STORY.strip()
    assert cut.heard and STORY.startswith(cut.heard) and len(cut.heard) < len(STORY) / 2
    assert (answer.text, answer.interrupted) == ("It is Paris.", False)

    for service in ("broker", "asr", "foreground", "tts", "audio", "web"):
        assert "said the same" in await terminal.run(
            "deskmate", "replay", "talk", "--into", service
        )
    chat_server.answer = lambda _: (401, {"error": {"message": "Wrong key."}})
    differing = await terminal.run("deskmate", "replay", "talk", "--into", "foreground", status=1)
    assert "missing: reply_finished" in differing


async def hear_an_answer_begin(probe, paths):
    await probe.bus.join([PlaybackProgress])
    answer = await ask(paths, typed("Describe the sea in a long sentence."))
    assert answer.finished and answer.reply.text and not answer.error
    await probe.expect(PlaybackProgress, lambda progress: progress.reply_id == answer.reply.id)


async def test_after_any_restart_in_mid_reply_the_very_next_turn_is_answered(
    monkeypatch,
):
    monkeypatch.setenv("DESKMATE_REPLY_TOKENS", "16")
    with (
        scripted_session(load_settings(), []) as session,
        connect(session.settings.paths, "probe") as bus,
    ):
        paths, probe = session.settings.paths, Probe(bus)
        async with running(session.settings):
            before = await until_all_ready(paths)
            await hear_an_answer_begin(probe, paths)
            for name in before:
                await restart(paths, name)
                await hear_an_answer_begin(probe, paths)
            assert not set(before.values()) & set((await until_all_ready(paths)).values())


async def test_ten_programs_at_once_each_get_their_answer(terminal, chat_server, monkeypatch):
    monkeypatch.setenv("DESKMATE_LLM_URL", chat_server.url)
    monkeypatch.setenv("DESKMATE_AUDIO", "false")
    chat_server.answer = lambda request: saying(request["messages"][-1]["content"].split()[-1])
    settings = load_settings()
    async with running(settings):
        await until_all_ready(settings.paths)
        turns = [typed(f"Tell me a joke about the number {count}") for count in range(10)]
        answers = await asyncio.gather(*(ask(settings.paths, turn) for turn in turns))
    assert [(it.reply.text, it.cancelled) for it in answers] == [(str(n), False) for n in range(10)]
