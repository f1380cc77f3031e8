"""A second loopback address stands in for the network."""

import asyncio
import ssl
import stat
import sys
from datetime import timedelta

import httpx
import pytest
from playwright.async_api import expect

from schemas.page import PageServed
from schemas.system import Heartbeat, Notice
from services.audio.service import Audio
from services.runtime.bus import Address, Bus, hub
from services.runtime.shell import Shell
from services.storage.page_key import read_key
from services.web import network_access
from services.web.network_access import own_certificate
from services.web.service import Web
from tests.caller import chromium, open_tab, press, set_microphone, stats
from tests.harness import PATIENCE_S, Probe
from tests.web.samples import address_of, link_to

HOST = "127.0.0.2"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason=f"only Linux answers at {HOST}")


@pytest.fixture
def settings(settings):
    changes = {"page_address": HOST, "device": "browser", "chart_js": "absent.js"}
    return settings.model_copy(update=changes)


@pytest.fixture
async def link(slow, settings):
    """Of `web`, with `audio` on the same bus."""
    address = Address.inproc()
    with (
        hub(address),
        Bus(address, "probe") as bus,
        Bus(address, "web") as web,
        Bus(address, "audio") as audio,
    ):
        await bus.join([Heartbeat, PageServed])
        shells = [Shell(Web, settings, web), Shell(Audio, settings, audio)]
        tasks = [asyncio.create_task(shell.run()) for shell in shells]
        probe = Probe(bus)
        await probe.expect(Heartbeat, lambda beat: (beat.service, beat.state) == ("web", "ready"))
        yield await link_to(probe, settings)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def test_a_phone_needs_the_token_and_calls_at_that_address(link, settings):
    set_microphone(1)
    async with chromium(ignore_https_errors=True) as profile:
        laptop = await open_tab(profile, link)
        await expect(laptop.locator("#phone-address")).to_contain_text(f"https://{HOST}:")
        address = await laptop.locator("#phone-address").text_content()
        mobile = await open_tab(profile, address)
        await expect(mobile.locator("#gate")).to_be_visible()
        await mobile.goto(read_key(settings.paths).link(address))
        for tab, button, host in ((mobile, "Talk", HOST), (laptop, "Take over", "127.0.0.1")):
            await press(tab, button)
            assert {it["address"] for it in await stats(tab, "remote-candidate")} == {host}


async def test_the_users_certificate_is_served_and_nothing_without_tls(start, settings, tmp_path):
    both = own_certificate(HOST, tmp_path).read_text()
    cut = both.index("-----BEGIN PRIVATE")
    files = {"page_certificate": tmp_path / "public", "page_private_key": tmp_path / "private"}
    files["page_certificate"].write_text(both[:cut])
    files["page_private_key"].write_text(both[cut:])
    probe = await start(Web, settings.model_copy(update=files))
    plain = (await address_of(probe)).replace("127.0.0.1", HOST)
    secure = plain.replace("http:", "https:")
    trust = ssl.create_default_context(cadata=both[:cut])
    transport = httpx.AsyncHTTPTransport(verify=trust, retries=8)  # it opens a moment later
    async with httpx.AsyncClient(transport=transport, timeout=PATIENCE_S) as client:
        assert (await client.get(secure)).status_code == 200
        assert (await client.get(secure, headers={"Origin": plain[:-1]})).status_code == 403
        with pytest.raises(httpx.TransportError):
            await client.get(plain)


@pytest.mark.parametrize(
    ("change", "fix"),
    [
        ({"page_address": "0.0.0.0"}, "page_address"),
        ({"page_address": "127.0.0.1"}, "page_address"),
        ({"page_certificate": "absent.pem"}, "page_certificate"),
    ],
)
async def test_a_failure_is_reported_and_the_laptops_page_stays(start, settings, change, fix):
    probe = await start(Web, settings.model_copy(update=change))
    assert fix in (await probe.expect(Notice)).text
    async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE_S) as client:
        assert (await client.get(await address_of(probe))).status_code == 200


def test_its_own_certificate_is_private_and_reused_while_valid(tmp_path, monkeypatch):
    file = own_certificate(HOST, tmp_path)
    first = file.read_bytes()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert own_certificate(HOST, tmp_path).read_bytes() == first
    moved = own_certificate("laptop.local", tmp_path).read_bytes()
    assert moved != first
    monkeypatch.setattr(
        network_access, "RENEWED_WITHIN", network_access.LIFETIME + timedelta(days=1)
    )
    assert own_certificate("laptop.local", tmp_path).read_bytes() != moved
    file.write_text("damaged")
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(own_certificate(HOST, tmp_path))
