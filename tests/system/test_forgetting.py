"""The real processes, and every file that they write."""

from services.runtime.settings_loader import load_settings
from tests.chat_server import saying


async def test_a_forgotten_fact_is_in_no_file_and_no_later_prompt(
    terminal, chat_server, monkeypatch
):
    def holding(text):
        files = (file for file in load_settings().home.rglob("*") if file.is_file())
        return {file.name for file in files if text in file.read_bytes().lower()}

    async def run(*turns):
        up = await terminal.start("deskmate", "--no-audio", "--log-level", "debug")
        try:
            await terminal.ready()
            return [await terminal.run("deskmate", "say", turn) for turn in turns]
        finally:
            up.terminate()
            await terminal.finish(up)

    monkeypatch.setenv("DESKMATE_LLM_URL", chat_server.url)
    chat_server.answer = lambda request: saying(
        "Try a rhyme for zq4417." if "rhyme" in request["messages"][-1]["content"] else "Light."
    )
    poem = "Is there a rhyme for my door code?"
    await run("Remember that my door code is zq4417.", poem)
    assert "zq4417" in str(chat_server.requests[-1]) and len(holding(b"zq4417")) >= 2

    told, _, forgotten, _ = await run(
        "What's my door code?", poem, "Forget the door code.", "Why is the sky blue?"
    )
    assert "zq4417" in told and "forgotten" in forgotten
    assert "sky" in str(chat_server.requests[-1]) and "zq4417" not in str(chat_server.requests[-1])
    assert holding(b"zq4417") == set()
