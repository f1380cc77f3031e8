"""The terminal's part: it gives the link, and prints the usage at exit."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE

from schemas.usage import Usage, UsageChanged, UsageReported
from services.cli.health import connect, until_all_ready
from services.storage.page_key import read_key
from tests.harness import PATIENCE_S, Probe

DESKMATE = (sys.executable, "-c", "from services.cli.main import main; main()")


async def deskmate(*arguments):
    prices = {"DESKMATE_PRICES": json.dumps({"serper": {"per_search": 0.001}})}
    return await asyncio.create_subprocess_exec(
        *DESKMATE, *arguments, stdin=DEVNULL, stdout=PIPE, env=os.environ | prices
    )


async def test_up_and_status_give_the_link_and_up_ends_with_the_usage(settings, store):
    store.get("chart.js")
    up = await deskmate("up", "--no-audio", "--no-cam", "--llm-model", "smollm2-135m")
    try:
        async with asyncio.timeout(PATIENCE_S):
            await up.stdout.readuntil(b"The page is at ")
            link = (await up.stdout.readline()).decode().strip()
            key = read_key(settings.paths)
            assert link == f"http://127.0.0.1:{key.port}/#token={key.token}"
            await until_all_ready(settings.paths)
            with connect(settings.paths, "probe") as bus:
                await bus.join([UsageChanged])
                bus.publish(UsageReported(usage=Usage(name="serper", searches=3)))
                await Probe(bus).expect(UsageChanged, lambda usage: usage.costs)
            status, _ = await (await deskmate("status")).communicate()
            assert link in status.decode()
    finally:
        up.terminate()
        last_words, _ = await up.communicate()
    assert "Usage of serper: searches 3." in last_words.decode()
    assert "Estimated cost: 0.0030." in last_words.decode()
