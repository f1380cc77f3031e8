"""The page in real Chromium, which is launched once."""

import asyncio
import subprocess
import sys
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
import pytest_asyncio
from playwright.async_api import expect

from schemas import hearing, replies
from schemas.conversation import History, Source, TurnTraced
from schemas.events import EVENTS
from schemas.jobs import CancelRequested, Job, JobsChanged, Search, Series
from schemas.preview import PreviewFrame, PreviewRequested
from schemas.system import Heartbeat, Notice
from schemas.tool_calls import Call, CallsRequested
from schemas.translation import TranslateModeChanged, TranslationChunk
from schemas.triggers import Alert, AlertsChanged, Timer, Trigger, TriggersChanged
from schemas.turn_state import TurnStateChanged
from schemas.usage import Usage, UsageChanged
from services.runtime.bus import Address, Bus
from services.web.service import Web
from tests.harness import Probe, alone
from tests.web.samples import SOURCE, address_of, drawing, link_to, turn

pytestmark = pytest.mark.asyncio(loop_scope="module")

PLOTTED = """canvas => {
    const { config, data } = Chart.getChart(canvas);
    return [config.type, data.datasets.map((set) => set.data), Object.keys(Chart.instances).length];
}"""


@pytest_asyncio.fixture(loop_scope="module")
async def probe(page, settings, store):
    """Stands in for the other services, with the page open."""
    store.get("chart.js")
    async with alone(Web, settings) as probe:
        await page.goto(await link_to(probe, settings))
        await expect(page.locator("#health")).to_contain_text("broker")
        yield probe


def drawn(*drawings):
    return JobsChanged(running=(), drawings=drawings)


async def test_the_link_lets_in_once_and_for_all_and_leaves_no_token_in_sight(page, settings):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    gate, box = page.get_by_text("deskmate status"), page.get_by_label("Type to Deskmate")
    async with alone(Web, settings) as probe:
        address = await address_of(probe)
        await page.goto(address)
        await expect(gate).to_be_visible()
        await expect(box).to_be_hidden()
        async with page.expect_event("load"):
            await page.evaluate("location.hash = 'token=stale'")
        await expect(gate).to_be_visible()
        await page.goto("about:blank")
        await page.goto(await link_to(probe, settings))
        await expect(page.locator("#health")).to_contain_text("broker")
        assert page.url == address
        await page.reload()
        await expect(page.locator("#health")).to_contain_text("broker")
        await expect(box).to_be_visible()
    assert not await page.context.cookies()
    assert all(url.startswith(address) and "token" not in url for url in requested)


async def test_a_spoken_exchange_that_is_cut_short(page, probe):
    live, text = page.locator("#live"), "Let me see. The code is 4417."
    probe.send(
        replies.ReplyOpened(reply_id="r"),
        replies.ReplyText(reply_id="r", text=text),
        hearing.PartialTranscript(first_segment=1, segment=1, text="What is the"),
    )
    await expect(live.locator(".words")).to_have_text(["What is the"])
    probe.send(
        hearing.UserFinishedSpeaking(segment=1, text="What is the code?"),
        TurnStateChanged(agent="speaking", reply_id="r"),
        replies.ReplyHeard(reply_id="r", characters=6),
    )
    await expect(live.locator(".words")).to_have_text([text])
    await expect(live.locator(".unheard")).to_have_text("see. The code is 4417.")
    stages = {"request": -50, "transcript": 200, "first_text": 350}
    cut = turn("r", "assistant", text, interrupted=True, heard="Let me see.", sources=(SOURCE,))
    probe.send(
        TurnTraced(reply_id="r", latency_ms=420, stages_ms=stages, requests=1),
        History(turns=(turn("q", "user", "What is the code?"), cut)),
    )
    await expect(live).to_be_empty()
    await page.reload()
    reply = page.get_by_role("log").locator(".assistant")
    await expect(reply.locator(".heard")).to_have_text("Let me see.")
    await expect(reply).to_contain_text("interrupted Not heard: The code is 4417.")
    await expect(reply.get_by_role("link")).to_have_attribute("href", SOURCE.url)
    await reply.get_by_text("Answered in 420 ms").press("Enter")
    waits = ["worked ahead", "200 ms", "150 ms", "70 ms"]
    await expect(reply.locator(".latency li span")).to_have_text(waits)


async def test_translations_are_marked(page, probe):
    probe.send(
        TranslateModeChanged(on=True, language="hi"),
        TranslationChunk(segment=1, language="hi", text="It is raining.", lag_s=1),
        History(turns=(turn("u1", "assistant", "It is raining."),)),
    )
    await expect(page.get_by_text("Interpreting Hindi into English")).to_be_visible()
    await expect(page.locator("#interpreting")).to_contain_text("It is raining.")
    await expect(page.get_by_role("log")).to_contain_text("Translated from Hindi")
    probe.send(TranslateModeChanged(on=False))
    await expect(page.locator("#interpreting")).to_be_hidden()


async def test_each_kind_of_chart_plots_its_numbers_and_an_edit_replaces_it(page, probe):
    values = [160, 190, 155.5]
    points = [{"x": x, "y": y} for x, y in zip((-2.5, 30, 1000), values, strict=True)]
    for kind, data in {"bar": values, "line": values, "pie": values, "scatter": points}.items():
        probe.send(drawn(drawing(kind=kind, labels=("-2.5", "30", "1,000"))))
        canvas = page.get_by_role("img", name=f"Reaction times, a {kind} chart")
        assert await canvas.evaluate(PLOTTED) == [kind, [data], 1]
    await page.emulate_media(color_scheme="dark")
    await page.get_by_text("Data", exact=True).click()
    await expect(page.get_by_role("columnheader")).to_have_text(["x", "Typical (ms)"])
    await expect(page.get_by_role("cell")).to_have_text(["160", "190", "155.5"])
    await expect(page.get_by_role("figure").get_by_role("link")).to_have_text(SOURCE.title)
    assert await canvas.evaluate(PLOTTED) == ["scatter", [points], 1]


async def test_without_chart_js_the_table_and_the_fix_show(page, settings, monkeypatch):
    monkeypatch.setenv("DESKMATE_STARTED_AS", "scripts/start")
    async with alone(Web, settings.model_copy(update={"chart_js": "absent.js"})) as probe:
        await page.goto(await link_to(probe, settings))
        probe.send(drawn(drawing(series=(Series(name="Short", values=(1, float("nan"))),))))
        await expect(page.get_by_role("figure")).to_contain_text("scripts/start restart web")
        await expect(page.get_by_role("cell")).to_have_text(["1", "\N{EN DASH}", "\N{EN DASH}"])


async def test_text_stays_text_and_fits_a_phone(page, probe):
    text = f"<b id=markup>{'long' * 40}</b>"
    urls = ("javascript:void(0)", "data:text/html,hello", "/ws", " HTTPS://example.org/a")
    sources = tuple(Source(title=f"{text}{url}", url=url, text=text) for url in urls)
    await page.set_viewport_size({"width": 320, "height": 640})
    probe.send(
        History(turns=(turn("a", "user", text), turn("b", "assistant", text, sources=sources))),
        TriggersChanged(triggers=(Trigger(id="t", rule=Timer(seconds=5), description=text),)),
        JobsChanged(
            running=(Job(id="j", action=Search(query=text)),),
            drawings=(drawing(title=text, labels=(text,), unit=text, sources=()),),
        ),
        UsageChanged(totals=(Usage(name=text, searches=1),), costs={}),
        Heartbeat(service="asr", pid=1, state="unavailable", detail=text),
        Notice(text=text),
    )
    for part in ("turns", "triggers", "jobs", "charts", "usage", "notices"):
        await expect(page.locator(f"#{part}")).to_contain_text(text)
    await expect(page.locator("#markup")).to_have_count(0)
    await expect(page.locator(".sources a")).to_have_attribute("href", "https://example.org/a")
    assert await page.evaluate("document.documentElement.scrollWidth") == 320


async def test_a_paused_timer_and_a_far_date_are_shown_as_such(page, probe):
    tea = Trigger(id="tea", rule=Timer(seconds=300), description="tea", left_s=90.2)
    far = datetime(datetime.now().year + 2, 3, 7, 12, tzinfo=UTC)
    visa = Trigger(id="visa", rule=Timer(seconds=300), description="visa", due=far)
    probe.send(TriggersChanged(triggers=(tea, visa)))
    await expect(page.locator("#triggers li")).to_contain_text(
        ["Paused, with 1 min 30 s left", f"Due Mar 7, {far.year}"]
    )


async def test_a_timer_that_fell_due_shows_until_it_is_answered_or_dismissed(page, probe):
    rule, due = Timer(seconds=300, about="pasta"), datetime.now(UTC)
    states = ("ringing", "answered", "missed")
    probe.send(AlertsChanged(alerts=[Alert(id=it, rule=rule, due=due, state=it) for it in states]))
    await expect(page.locator("#triggers .quiet")).to_contain_text(["Ringing", "Missed"])
    await expect(page.locator("#triggers li")).to_have_count(2)
    await page.get_by_label("Dismiss: timer: pasta").first.click()
    assert (await probe.expect(CancelRequested)).id == "ringing"


async def test_cancelling_and_dismissing_by_keyboard(page, probe):
    tea = Trigger(id="t", rule=Timer(seconds=5), description="tea")
    probe.send(
        TriggersChanged(triggers=(tea,)),
        JobsChanged(running=(Job(id="j", action=Search(query="owls")),), drawings=()),
        Notice(text="Over the cap."),
    )
    await page.get_by_role("button", name="Cancel: owls").press("Enter")
    assert (await probe.expect(CancelRequested)).id == "j"
    probe.send(drawn())
    await expect(page.get_by_text("Searches run while you talk on")).to_be_visible()
    await page.keyboard.press("Tab")
    await page.keyboard.press("Space")
    assert (await probe.expect(CancelRequested)).id == "t"
    await page.get_by_role("button", name="Dismiss").press("Enter")
    await expect(page.locator("#notices")).to_be_empty()


async def test_usage_and_its_cost(page, probe):
    totals = (
        Usage(name="chat", prompt_tokens=1200, completion_tokens=34),
        Usage(name="serper", searches=2),
    )
    probe.send(UsageChanged(totals=totals, costs={"serper": 0.002}))
    usage = page.locator("#usage")
    cells = ["1,200 in, 34 out", "\N{EN DASH}", "2 searches", "0.002"]
    await expect(usage.get_by_role("cell")).to_have_text(cells)
    await expect(usage).to_contain_text("1,234 of 100,000 tokensEstimated cost 0.002")


async def test_typing_has_a_limit_and_loses_nothing(page, probe):
    box, too_long = page.get_by_label("Type to Deskmate"), "a" * (hearing.MAX_TYPED_CHARACTERS + 3)
    await box.fill(too_long)
    await box.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("Shorten this by 3")
    await expect(box).to_have_value(too_long)
    await page.clock.install()
    await box.fill("Hello 🦉")
    await box.press("Enter")
    assert (await probe.expect(hearing.UserTyped)).text == "Hello 🦉"
    await expect(box).to_have_value("")
    await page.clock.fast_forward("00:10")  # and no broker has recorded it
    await expect(box).to_have_value("Hello 🦉")


async def test_frames_are_asked_for_only_while_shown(page, probe):
    async def keep_beating():
        while True:
            probe.send(Heartbeat(service="vision", pid=1, state="ready"))
            await asyncio.sleep(0.5)

    frame = PreviewFrame(jpeg=cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1].tobytes())
    beating = asyncio.create_task(keep_beating())
    await probe.expect(PreviewRequested)
    probe.send(frame)
    await expect(page.locator("#frame")).to_have_js_property("naturalWidth", 64)
    await probe.expect(PreviewRequested)
    await page.get_by_role("button", name="Hide the picture").click()
    asked = []
    for _ in range(2):
        probe.send(frame, Notice(text=f"after frame {len(asked)}"))
        await page.get_by_text(f"after frame {len(asked)}").wait_for()
        await page.get_by_label("Type to Deskmate").fill("a marker")
        await page.keyboard.press("Enter")
        await probe.expect(hearing.UserTyped)
        asked.append(len(probe.all(PreviewRequested)))
    beating.cancel()
    assert asked[0] == asked[1]
    await expect(page.locator("#frame")).to_be_hidden()


@pytest.fixture
def restart(monkeypatch):
    """Starts a service as a process of its own, after killing its last one."""
    monkeypatch.setenv("DESKMATE_AUDIO", "false")
    processes = {}

    def kill_and_start(name):
        if old := processes.get(name):
            old.kill()
            old.wait()
        processes[name] = subprocess.Popen([sys.executable, "-m", "services", name])
        return processes[name].pid

    yield kill_and_start
    for process in processes.values():
        process.kill()
        process.wait()


async def test_the_page_outlives_the_web_service_and_the_broker(page, settings, restart):
    async def up(name):
        pid = restart(name)
        await probe.expect(Heartbeat, lambda beat: (beat.pid, beat.state) == (pid, "ready"))

    async def ask_for_a_timer(text):
        await page.get_by_label("Type to Deskmate").fill(text)
        await page.keyboard.press("Enter")
        reply = await probe.expect(replies.ReplyOpened)
        timer = Call(tool="timer", arguments={"when": "in 600 seconds", "say": text})
        probe.send(CallsRequested(reply_id=reply.reply_id, calls=(timer,)))

    asked, timers = page.locator("#turns .user .words"), page.locator("#triggers li")
    with Bus(Address.ipc(settings.paths.run), "probe") as bus:
        probe = Probe(bus)
        restart("broker")
        await bus.join(EVENTS.values())
        await up("web")
        await page.goto(await link_to(probe, settings))
        await expect(page.locator("#health")).to_contain_text("broker is ready")
        await ask_for_a_timer("tea")
        await expect(timers).to_have_count(1)

        await asyncio.gather(
            up("web"), expect(page.locator("#status")).to_contain_text("disconnected")
        )
        await expect(page.locator("#status")).not_to_contain_text("disconnected")
        await ask_for_a_timer("toast")
        await expect(timers).to_have_count(2)

        await up("broker")
        await bus.join()
        await address_of(probe)
        await timers.first.get_by_role("button").click()
        await expect(timers).to_have_count(1)
        await page.reload()
        await expect(asked).to_have_text(["tea", "toast"])
        await expect(timers).to_contain_text("toast")
