import re
from pathlib import Path

import pytest

from services.runtime.processes import PROCESSES
from services.runtime.settings import PAGE_SETTINGS, Settings
from services.web.settings.restarts import affected_services, values_read

NEAR, FAR = "http://localhost:1", "https://far.example"
CHAT = "broker foreground background"


def summary(change):
    signs = {"-": change.stopping, "+": change.starting, "": change.restarting}
    return " ".join(sign + name for sign, names in signs.items() for name in names)


@pytest.mark.parametrize(
    ("before", "change", "expected"),
    [
        ({}, {"persona": "Gruff."}, "foreground"),
        ({}, {"voice_speed": 1.5}, "tts"),
        ({"audio": False}, {"voice_speed": 1.5}, ""),
        ({}, {"language": "de"}, "broker foreground asr tts"),
        ({}, {"llm_url": FAR}, f"-llm {CHAT}"),
        ({"llm_url": NEAR}, {"llm_url": None}, f"+llm {CHAT} asr"),
        ({"llm_url": FAR}, {"llm_url": f"{FAR}/v2"}, "foreground background"),
        ({"llm_url": FAR, "llm_api_key": "a"}, {"llm_api_key": "b"}, "foreground background"),
        ({}, {"cam": False, "camera": "1"}, "-vision"),
        ({}, {"device": "browser"}, "audio vision"),
        ({"camera": "1"}, {"device": "browser"}, "audio"),
        ({"cam": False}, {"cam": True}, "+vision"),
    ],
)
def test_only_the_affected_services_are_restarted(before, change, expected):
    running = Settings(**before)
    assert summary(affected_services(running, running, Settings(**before | change))) == expected


def test_an_edit_by_hand_is_put_to_use_or_undone_whether_or_not_it_was_read(settings):
    by_hand = Settings(voice_speed=2)
    assert summary(affected_services(settings, by_hand, by_hand)) == "tts"
    assert summary(affected_services(settings, by_hand, settings)) == "tts"


class Spy:
    def __init__(self, settings):
        self.settings, self.read = settings, set()

    def __getattr__(self, key):
        self.read.add(key)
        return getattr(self.settings, key)


# `link` reads them only to check a pairing.
@pytest.mark.parametrize("name", [name for name in PROCESSES if name != "link"])
def test_the_table_knows_of_every_setting_that_a_service_names(name, settings):
    files = (Path(__file__).parents[3] / "services" / name).rglob("*.py")
    source = "".join(file.read_text() for file in files if file.parent.name != "settings")
    named = set(re.findall(r"settings\.(\w+)", source)) & PAGE_SETTINGS.keys()
    values_read(name, spy := Spy(settings))
    assert named - spy.read == set()
