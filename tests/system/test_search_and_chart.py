"""A search, a chart and an interruption, by voice, on the real processes and the default models."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from schemas.conversation import TurnRecorded
from services.cli.harness import demo_search
from services.cli.harness.scenes import SEARCH
from services.cli.harness.scripted_session import converse, scripted_session
from services.cli.health import survey, until_all_ready
from services.cli.instance import running
from services.runtime.settings import Settings
from services.runtime.settings_loader import load_settings
from services.tools.search.engines import choose_engine
from tests.background.search_server import PAGES, SearchServer

pytestmark = pytest.mark.asyncio(loop_scope="module")

PLOTTED = """canvas => {
    const { config, data } = Chart.getChart(canvas);
    return [config.type, data.labels.map((label, at) => [`${label}`, data.datasets[0].data[at]])];
}"""


@pytest.fixture
def search_server(monkeypatch):
    with SearchServer() as server:
        for name, value in server.settings("serper").items():
            monkeypatch.setenv(f"DESKMATE_{name.upper()}", value)
        yield server


async def test_the_result_is_announced_and_charted_while_an_interruption_is_answered(
    page, search_server, store, monkeypatch
):
    monkeypatch.delenv("DESKMATE_ASR_MODEL")
    monkeypatch.delenv("DESKMATE_LLM_MODEL")
    monkeypatch.setenv("DESKMATE_REPLY_TOKENS", "48")
    store.get("chart.js")
    turns = {}

    def take(envelope):
        turns[envelope.event.turn.id] = envelope.event.turn

    with scripted_session(load_settings(), SEARCH.cues) as session:
        async with running(session.settings):
            await until_all_ready(session.settings.paths)
            link = (await survey(session.settings.paths)).page
            await asyncio.gather(converse(session, [TurnRecorded], take), page.goto(link))
            await expect(page.locator("#charts canvas")).to_be_visible()
            kind, bars = await page.locator("#charts canvas").evaluate(PLOTTED)
            await expect(page.get_by_role("log")).to_contain_text("chart is on the page")

    assert kind == "bar"
    plotted = {label.split()[0].lower(): value for label, value in bars}
    assert plotted == {"auditory": 170, "visual": 250, "tactile": 150}
    assert "tactile" in search_server.requests[-1].fields["q"].lower()

    talk = list(turns.values())
    acknowledged = next(n for n, it in enumerate(talk) if "look that up" in it.text)
    told = next(it for it in talk[acknowledged:] if it.text.startswith("According to Example"))
    assert told.sources[0].url == PAGES[0].url and re.search("170|250|150", told.text)
    asked = next(n for n, it in enumerate(talk) if it.role == "user" and "faster" in it.text)
    answers = [it for it in talk[asked + 1 :] if "chart is on the page" not in it.text]
    assert answers[-1].role == "assistant" and answers[-1].text and not answers[-1].interrupted


async def test_the_demos_search_stays_on_this_machine_whatever_engine_is_set():
    with demo_search.searching_offline(Settings(searxng_url="http://127.0.0.1:9")) as settings:
        (found,) = await choose_engine(settings, lambda _: None).search("reaction times")
    assert found.text == demo_search.TEXT
