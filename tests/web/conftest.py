import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.harness import PATIENCE_S

OFF_THE_NETWORK = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(autouse=True)
def any_port(own_home, monkeypatch):
    monkeypatch.setenv("DESKMATE_PORT", "0")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser(slow):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs Chromium on PATH")
    expect.set_options(timeout=1000 * PATIENCE_S / 4)
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=chromium, args=OFF_THE_NETWORK)


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    """In a profile of its own. A script error or a breach of the CSP fails the test."""
    async with await browser.new_context(locale="en-US") as context:
        page = await context.new_page()
        errors = []
        page.on("pageerror", errors.append)
        page.on("console", lambda said: "Security Policy" in said.text and errors.append(said.text))
        yield page
        assert not errors
