"""Settings changed on the page, with the real processes under `deskmate`."""

import pytest
from playwright.async_api import expect

from services.runtime.supervisor import Supervisor
from tests.chat_server import ChatServer
from tests.harness import PATIENCE_S
from tests.system.conftest import Terminal

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_change_touches_only_the_services_concerned(page, settings):
    def pids():
        return {name: it["pid"] for name, it in Supervisor(settings.paths).processes().items()}

    async def change(label, value, outcome):
        """Gives the services that came, went or got a new process."""
        before = pids()
        await page.get_by_label(label).fill(value)
        await page.get_by_role("button", name="Save").click()
        await expect(page.locator("#settings-outcome")).to_have_text(f"Saved. {outcome}")
        await terminal.ready()
        return {name for name, _ in before.items() ^ pids().items()}

    terminal, chat = Terminal(), "broker, foreground, background"
    async with ChatServer().running() as server:
        settings.home.mkdir(exist_ok=True)
        settings.paths.settings_file.write_text(f'LLM-URL = "{server.url}"  # mine\n')
        up = await terminal.start("deskmate", "--no-audio")
        try:
            await page.goto((await terminal.ready())["page"])
            await page.get_by_role("button", name="Settings").click()
            await expect(page.get_by_label("Server")).to_have_value(server.url)

            assert await change("Persona", "Be gruff.", "Restarted foreground.") == {"foreground"}
            await terminal.run("deskmate", "say", "How are you?")
            assert server.requests[-1]["messages"][0]["content"].startswith("Be gruff.")

            await terminal.run("deskmate", "say", "Remember that my sister is Ana.")
            concerned = {"llm", *chat.split(", ")}
            assert await change("Server", "", f"Started llm. Restarted {chat}.") == concerned
            assert (
                await change("Server", server.url, f"Stopped llm. Restarted {chat}.") == concerned
            )
            assert "llm" not in pids()
            await expect(page.locator("#health")).not_to_contain_text("llm")
            await expect(page.locator("#status")).to_have_text("Ready", timeout=1000 * PATIENCE_S)
            await expect(page.get_by_role("log")).to_contain_text("How are you?")
            await page.keyboard.press("Escape")
            await page.get_by_role("button", name="Forget: my sister is Ana").click()
            await expect(page.locator("#facts")).to_be_empty()
        finally:
            up.terminate()
        printed = await terminal.finish(up)
    assert "The settings were changed" in printed and "says why" not in printed
    assert "# mine" in settings.paths.settings_file.read_text()
