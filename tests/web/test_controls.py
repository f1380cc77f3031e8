"""Listening, facts, privacy and the settings dialog, in real Chromium."""

import asyncio
from datetime import UTC, datetime

import pytest
import pytest_asyncio
from playwright.async_api import expect

from schemas.facts import Fact, FactsChanged, ForgetRequested
from schemas.jobs import Job, JobsChanged, Search
from schemas.listening import ListeningChanged, ListeningRequested
from schemas.system import Heartbeat
from services.background.service import Background
from services.runtime.hosts import outflows
from services.runtime.settings import Settings
from services.web.service import Web
from tests.harness import alone
from tests.web.samples import link_to

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(loop_scope="module")
async def probe(page, settings, monkeypatch):
    """Stands in for the other services, with `audio` alive and the page open."""

    async def keep_beating():
        while True:
            probe.beat("audio")
            await asyncio.sleep(0.3)

    monkeypatch.setenv("DESKMATE_LANGUAGE", "en")
    async with alone(Web, settings.model_copy(update={"chart_js": "absent.js"})) as probe:
        beating = asyncio.create_task(keep_beating())
        await page.goto(await link_to(probe, settings))
        await expect(page.locator("#health")).to_contain_text("audio is ready")
        yield probe
        beating.cancel()


def listening(mode, *, muted=False, open=False):
    return ListeningChanged(mode=mode, muted=muted, open=open, wake_phrase="Hello Ada")


async def asked(probe):
    request = await probe.expect(ListeningRequested)
    return request.model_dump(exclude={"type"}, exclude_none=True)


async def test_the_sign_follows_audio_and_the_controls_and_hotkeys_ask_it(page, probe):
    sign = page.locator("#ear")
    probe.send(listening("vad", open=True))
    await expect(sign).to_have_text("Listening")
    await page.get_by_role("button", name="Mute").click()
    assert await asked(probe) == {"muted": True}
    await expect(sign).to_have_text("Listening")  # until audio has really shut
    probe.send(listening("vad", muted=True))
    await expect(sign).to_have_text("Muted")
    await page.get_by_label("Type to Deskmate").press("F2")
    assert await asked(probe) == {"muted": False}
    await page.keyboard.press("F3")
    assert await asked(probe) == {"mode": "push-to-talk"}
    await page.get_by_label("When to listen").select_option("wake-word")
    assert await asked(probe) == {"mode": "wake-word"}
    probe.send(listening("wake-word"))
    await expect(sign).to_have_text("Waiting for “Hello Ada”")
    await page.get_by_role("button", name="Wake", exact=True).click()
    assert await asked(probe) == {"talking": True}


async def test_hold_to_talk_is_always_let_go(page, probe):
    button, box = page.get_by_text("Hold to talk"), page.get_by_label("Type to Deskmate")

    async def hold_the_pointer():
        await button.hover()
        await page.mouse.down()

    async def let_go_elsewhere():
        await page.mouse.move(5, 5)
        await page.mouse.up()

    async def hold_space():
        await box.focus()
        await page.keyboard.down("Space")
        await page.keyboard.down("Space")  # it repeats

    async def lose_focus():
        await page.evaluate("dispatchEvent(new Event('blur'))")

    probe.send(listening("push-to-talk"))
    await expect(button).to_be_visible()
    await box.press_sequentially("a b")
    await expect(box).to_have_value("a b")
    await box.clear()
    for press, release in (
        (hold_the_pointer, let_go_elsewhere),
        (hold_space, lambda: page.keyboard.up("Space")),
        (hold_space, lose_focus),
        (hold_the_pointer, page.close),
    ):
        await expect(box).to_have_value("")
        await press()
        assert await asked(probe) == {"talking": True}
        await release()
        assert await asked(probe) == {"talking": False}


async def test_facts_are_listed_as_text_and_forgotten(page, probe):
    texts = ["my sister is Ana", "<b>I hate</b> olives"]
    facts = [Fact(id=str(n), at=datetime.now(UTC), text=text) for n, text in enumerate(texts)]
    probe.send(FactsChanged(facts=facts))
    await expect(page.locator("#facts .what")).to_have_text(texts[::-1])
    await page.get_by_role("button", name="Forget: my sister").press("Enter")
    assert (await probe.expect(ForgetRequested)).id == "0"


async def test_a_remote_service_shows_while_it_is_in_use(page, probe):
    def beat(service, **values):
        sends = outflows(Settings(**values), service, Background.routes)
        probe.send(Heartbeat(service=service, pid=1, state="ready", outflows=sends))

    sign = page.locator("#remote")
    beat("background")
    await expect(page.locator("#outflows")).to_contain_text("en.wikipedia.org")
    await expect(sign).to_be_hidden()
    probe.send(JobsChanged(running=(Job(id="j", action=Search(query="owls")),), drawings=()))
    await expect(sign).to_have_text("Using en.wikipedia.org")
    probe.send(JobsChanged(running=(), drawings=()))
    beat("foreground", llm_url="https://far.example/v1")
    await expect(sign).to_have_text("Using far.example")
    beat("foreground")
    await expect(sign).to_be_hidden()


@pytest_asyncio.fixture(loop_scope="module")
async def file(page, probe, settings):
    """The settings file, open in the dialog."""
    file = settings.paths.settings_file
    file.write_text('llm_url = "https://one.example"\nllm_api_key = "sk-secret"\n')
    await page.get_by_role("button", name="Settings").click()
    await expect(page.get_by_label("Server")).to_have_value("https://one.example")
    return file


async def save(page, outcome):
    await page.get_by_role("button", name="Save").click()
    await expect(page.locator("#settings-outcome")).to_contain_text(outcome)


async def test_a_refusal_marks_the_value_and_keeps_every_edit(page, file):
    before = file.read_text()
    await page.get_by_label("Persona").fill("Be <gruff>.\nAnd brief.")
    for label, bad, complaint, good in (
        ("Speed", "7", "less than or equal to 2", "1,5"),
        ("Voice", "ljspeech", "en_US-ljspeech-medium", ""),
    ):
        box = page.get_by_label(label, exact=True)
        await box.fill(bad)
        await save(page, "Nothing was saved")
        await expect(box).to_be_focused()
        await expect(page.locator(".error")).to_contain_text(complaint)
        assert file.read_text() == before
        await box.fill(good)
    await save(page, "Saved, but in use only from the next start")
    assert file.read_text() == f'{before}persona = "Be <gruff>.\\nAnd brief."\nvoice_speed = 1.5\n'


async def test_a_fixed_value_and_a_key_show_as_such_on_a_phone(page, file):
    await page.set_viewport_size({"width": 320, "height": 640})
    language = page.get_by_label("Language")
    await expect(language).to_be_disabled()
    fixed = "Fixed by DESKMATE_LANGUAGE in the environment."
    await expect(language).to_have_accessible_description(fixed)
    await expect(page.get_by_label("Key", exact=True)).to_have_value("")
    await expect(page.locator("#names-voice [value=en_US-ljspeech-medium]")).to_have_count(1)
    await page.get_by_label("Server").fill("https://two.example")
    await save(page, "Nothing was saved")
    await page.get_by_role("button", name="Remove").click()
    await save(page, "Saved")
    assert file.read_text() == 'llm_url = "https://two.example"\n'
    assert await page.locator(".sheet").evaluate("it => it.scrollWidth <= it.clientWidth")


async def test_edits_by_hand_are_kept_or_shown_before_they_are_replaced(page, file):
    await page.get_by_label("Wake phrase").fill("Hello Ada")
    file.write_text('wake_phrase = "Hello Bea"\ncamera = 2\n')
    await save(page, "Nothing was saved")
    await expect(page.locator(".error")).to_contain_text("changed to 'Hello Bea' meanwhile")
    await save(page, "Saved")
    assert file.read_text() == 'wake_phrase = "Hello Ada"\ncamera = 2\n'
    await page.get_by_label("Wake phrase").fill("Hello Cleo")
    file.write_text("vioce = 1")
    await save(page, f"{file}: there is no setting 'vioce'. The nearest is 'voice'.")
    assert file.read_text() == "vioce = 1"
