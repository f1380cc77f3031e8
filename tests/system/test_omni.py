"""The real processes and a scripted microphone, with the strict gateway as the engine."""

import asyncio

from schemas.conversation import TurnRecorded
from schemas.replies import SpeechAudio
from services.cli.harness.outcomes import ANNOUNCEMENT, ANSWER, every
from services.cli.harness.scripted_session import Cue, converse, scripted_session
from services.cli.instance import running
from services.runtime.settings_loader import load_settings
from tests.omni.conftest import certify, gateway  # noqa: F401
from tests.omni.gateway import STORY


async def test_a_conversation_a_barge_in_and_a_timer(gateway, chat_server, monkeypatch):  # noqa: F811
    monkeypatch.setenv("DESKMATE_LLM_URL", chat_server.url)
    monkeypatch.setenv("DESKMATE_OMNI_URL", gateway.url)
    monkeypatch.setenv("DESKMATE_OMNI_CA_FILE", str(gateway.ca_file))
    gateway.answers += [STORY[:4]] * 20  # a busy machine can split a question in two
    cues = [
        Cue("Tell me a story about a fox."),
        Cue("Tell me another story.", after="reply_began", wait_s=1.2, leads_to=[ANSWER]),
        Cue("Set a timer for two seconds.", wait_s=0.3, leads_to=[ANNOUNCEMENT]),
    ]
    envelopes = []
    with scripted_session(load_settings(), cues) as session:
        async with running(session.settings) as supervisor:
            await converse(session, [TurnRecorded, SpeechAudio], envelopes.append)
            (worker,) = gateway.workers
            await asyncio.to_thread(supervisor.restart, "omni")  # while the gateway can answer

    turns = [it.turn for it in every(TurnRecorded, [it.event for it in envelopes])]
    cut = next(turn for turn in turns if turn.heard)
    story, timer, ring = (it for it in turns if it.role == "assistant" and not it.interrupted)
    assert cut.heard.startswith("Once") and len(cut.heard) < len(cut.text)
    assert story.text == "".join(STORY[:4]) and timer.calls[0].result["seconds"] == 2
    sounds = [it for it in envelopes if isinstance(it.event, SpeechAudio)]
    voices = [
        {it.source for it in sounds if it.event.reply_id == turn.id}
        for turn in (cut, story, timer, ring)
    ]
    assert voices == [{"omni"}, {"omni"}, {"tts"}, {"tts"}]
    assert any(worker.forced) and worker.closed_for == "user_stop"
