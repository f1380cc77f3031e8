from pathlib import Path

import pytest

from services.background.service import Background
from services.runtime.hosts import ROUTES, chat_place, outflows
from services.runtime.processes import PROCESSES, wanted
from services.runtime.settings import Settings

FAR = "https://ana:password@far.example:8443/v1"
WIKIPEDIA = ("background", "en.wikipedia.org")


def sent_by(service, settings):
    return outflows(settings, service, Background.routes)


def leaving(**values):
    settings = Settings(**values)
    return {(it.name, to.host) for it in wanted(settings) for to in sent_by(it.name, settings)}


def test_by_default_only_a_search_leaves(settings):
    (only,) = [it for name in PROCESSES for it in sent_by(name, settings)]
    assert (only.host, only.only_for_a_search) == ("en.wikipedia.org", True)


@pytest.mark.parametrize(
    ("values", "senders"),
    [
        ({"llm_url": FAR}, ["foreground", "background"]),
        ({"llm_url": FAR, "background_url": "http://localhost:1"}, ["foreground"]),
        ({"llm_url": "http://[::1]:1", "background_url": FAR}, ["background"]),
        ({"asr_url": FAR}, ["asr"]),
        ({"asr_url": FAR, "audio": False}, []),
        ({"translation_url": FAR}, ["asr"]),
        ({"omni_url": "wss://far.example"}, ["omni"]),
        ({"robot_url": FAR}, ["robot"]),
        ({"robot_url": "http://127.0.0.1:8000", "device": "robot"}, []),
        ({"stun_url": "stun:far.example:3478"}, []),
        ({"stun_url": "stun:far.example:3478", "page_address": "::1"}, ["web"]),
        ({"page_address": "far.example"}, ["web"]),
    ],
)
def test_who_sends_to_a_host_that_is_set(values, senders):
    assert leaving(**values) == {WIKIPEDIA, *((name, "far.example") for name in senders)}


def test_a_robot_on_the_network_is_called_by_way_of_a_third_party():
    to_the_robot = {("robot", "far.example"), ("audio", "far.example")}
    assert leaving(robot_url=FAR, device="robot", cam=False) == {
        *to_the_robot,
        ("audio", "stun.l.google.com"),
        WIKIPEDIA,
    }


def test_only_the_search_engine_in_use_is_named():
    assert leaving(searxng_url=FAR) == {("background", "far.example")}
    assert leaving(searxng_url=FAR, serper_api_key="k") == {("background", "google.serper.dev")}
    assert leaving(searxng_url="http://localhost:8888") == set()


def test_every_setting_that_names_a_host_has_a_route_and_a_place_in_the_docs():
    hosts = {name for name in Settings.model_fields if name.endswith(("_url", "_address"))}
    routes = (*ROUTES, *Background.routes)
    assert {route.setting for route in routes} >= hosts
    page = (Path(__file__).parents[2] / "docs/guide/privacy.md").read_text()
    assert [route.setting for route in routes if f"`{route.setting}`" not in page] == []


@pytest.mark.parametrize(
    ("url", "place"),
    [(None, "embedded"), ("http://LOCALHOST:1", "local"), ("http://localhost.example", "remote")],
)
def test_where_the_chat_server_is(url, place):
    assert chat_place(Settings(llm_url=url)) == place
