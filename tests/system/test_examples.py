"""Types the examples of the README, the docs and the tools into the real processes.

examples.txt is the transcript, and says how to add to it.
"""

import json
import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pytest

from schemas.conversation import TurnRecorded
from schemas.jobs import CancelRequested
from schemas.replies import ReplyOpened
from services.cli.commands.say import ask, typed
from services.cli.health import connect, survey, until_loaded
from services.cli.instance import running
from services.runtime.settings_loader import load_settings
from services.text.words import words
from services.tools.registry import tools
from tests.background.search_server import PAGES, Page, SearchServer
from tests.chat_server import saying
from tests.harness import Probe
from tests.test_docs import ROOT, tokens

LOCAL_HOUR = 14  # so that "at 5" and "tomorrow" mean the same whenever this runs
WEB = (
    *PAGES,
    Page("Porto", "https://example.com/porto", "Porto had a population of 231,800 in 2021."),
    Page("Euro", "https://example.com/euro", "The euro rate is 1.08 dollars."),
    Page("Cheetah", "https://example.com/cheetah", "Cheetahs run at up to 104 km/h."),
    Page("Pixel", "https://example.com/pixel", "Reviews of the Pixel praise its camera."),
)
LABELS = re.compile("auditory|visual|tactile|Lisbon|Porto|Canada")

TRANSCRIPT, NO_REQUESTS = (
    Path(__file__).with_name("examples.txt").read_text("utf-8").split("\n## No requests\n")
)


@dataclass
class Turn:
    text: str
    tools: str = ""
    reply: str = ""
    later: str | None = None


def lines(text):
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def dialogues():
    for dialogue in TRANSCRIPT.split("\n## ")[1:]:
        turns = []
        for line in lines(dialogue)[1:]:
            if line.startswith("you> "):
                turns.append(Turn(line.removeprefix("you> ")))
            elif line.startswith("later> "):
                turns[-1].later = line.removeprefix("later> ")
            else:
                turns[-1].tools, turns[-1].reply = re.fullmatch(r"\[(.*?)\] (.+)", line).groups()
        yield turns


def matches(said, expected):
    return re.search(".*".join(map(re.escape, expected.split(" ... "))), said) is not None


def scripted_model(request):
    """The mock model only picks a chart's labels, as code finds the numbers. It calls no tool."""
    if "response_format" not in request:
        return saying("The model answers.")
    labels = dict.fromkeys(LABELS.findall(request["messages"][-1]["content"]))
    return saying(json.dumps({"rows": [{"label": label} for label in labels]}))


@pytest.fixture
def afternoon():
    now = datetime.now(UTC)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", f"LOC{(now.hour - LOCAL_HOUR + 12) % 24 - 12:+}")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def paths(afternoon, chat_server, monkeypatch):
    chat_server.answer = scripted_model
    with SearchServer(WEB) as web:
        # The docs describe the embedded model, which has no tools.
        own = {"audio": "false", "llm_url": chat_server.url, "llm_tools": "false"}
        for name, value in (own | web.settings("serper")).items():
            monkeypatch.setenv(f"DESKMATE_{name.upper()}", value)
        yield load_settings().paths


async def mismatch(turn, paths, probe):
    """Returns the turn's actual outcome if it differs from the transcript, and otherwise None."""
    sent = typed(re.sub("[{}]", "", turn.text))
    answer = await ask(paths, sent)
    called = ", ".join(result.call.tool for result in answer.calls)
    if called != turn.tools or not matches(answer.reply.text, turn.reply):
        return f"[{called}] {answer.reply.text}"
    await probe.expect(ReplyOpened, lambda opened: opened.turn_id == sent.turn_id)
    if turn.later:
        announcement = await probe.expect(ReplyOpened, lambda opened: opened.turn_id is None)
        recorded = await probe.expect(TurnRecorded, lambda it: it.turn.id == announcement.reply_id)
        if not matches(recorded.turn.text, turn.later):
            return f"later> {recorded.turn.text}"
    return None


async def test_every_dialogue_goes_as_written(paths):
    failures = []
    async with running(load_settings()):
        await until_loaded(paths, "broker", "foreground", "background")
        with connect(paths, "examples") as bus:
            await bus.join([ReplyOpened, TurnRecorded])
            probe = Probe(bus)
            for dialogue in dialogues():
                for turn in dialogue:
                    if failure := await mismatch(turn, paths, probe):
                        failures.append(f"you> {turn.text}\n{failure}")
                left = await survey(paths)
                probe.send(*(CancelRequested(id=row.id) for row in (*left.triggers, *left.alerts)))
    assert not failures, "\n".join(failures)


def quoted_in_the_docs():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for token in tokens(page):
            if token.type == "fence":
                yield from re.findall("(?m)^you> (.+)", token.content)
            prose = (it.content or " " for it in token.children or () if it.type != "code_inline")
            yield from re.findall('["“](.+?)["”]', "".join(prose))


def by_words(texts):
    return {" ".join(words(text)): text for text in texts}


def test_every_example_is_in_the_transcript():
    turns = [turn.text for dialogue in dialogues() for turn in dialogue]
    parts = re.findall("{(.+?)}", "\n".join(turns))
    untyped = by_words(example for tool in tools().values() for example in tool.examples)
    for key in by_words(turns):
        untyped.pop(key, None)
    known = by_words([*turns, *parts, *lines(NO_REQUESTS)])
    unknown = [text for key, text in by_words(quoted_in_the_docs()).items() if key not in known]
    assert [*untyped.values(), *unknown] == [], "Add these to examples.txt."


def test_what_is_listed_as_no_request_is_still_quoted():
    quoted = by_words(quoted_in_the_docs())
    assert [text for key, text in by_words(lines(NO_REQUESTS)).items() if key not in quoted] == []
