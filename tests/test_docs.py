import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from scripts import reference
from services.runtime.settings import Settings
from services.tools.registry import tools

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
DEVELOPING = ROOT / "docs/internals/developing.md"


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (it.attrs.get("href") or it.attrs.get("src") for it in inline)
    return [it for it in targets if it and "://" not in it]


def anchors(page):
    """The anchors that GitHub makes from the headings."""
    found = tokens(page)
    titles = (found[at + 1].content for at, it in enumerate(found) if it.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_and_anchor_leads_somewhere(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_the_readme_links_to_every_page():
    pages = {str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md")}
    assert pages - set(links(ROOT / "README.md")) == set()


@pytest.mark.parametrize("name", reference.GENERATORS)
def test_the_generated_reference_is_current(name):
    stored = reference.page_path(name).read_text("utf-8")
    assert stored == reference.current_text(name), "Run `python -m scripts.reference`."


def test_every_setting_has_a_row():
    rows = re.findall(r"(?m)^\| `(\w+)` ", reference.setting_tables())
    assert rows == list(Settings.model_fields)


@pytest.mark.parametrize("after", ["", '    """"""', '    cam: bool = True\n    """Its own."""'])
def test_a_setting_with_no_meaning_is_refused(after):
    source = f"class Settings:\n    # Section: General\n    port: int = 0\n{after}"
    with pytest.raises(ValueError, match="what port means"):
        reference.setting_docstrings(source)


def copy_with_examples(folder, *packages):
    """Copies the source, and adds the developing page's files whose paths start with `packages`."""
    for top in ("schemas", "services"):
        shutil.copytree(ROOT / top, folder / top)
    for block in (it.content for it in tokens(DEVELOPING) if it.type == "fence"):
        name = block.splitlines()[0].removeprefix("# ")
        if name.startswith(packages):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).with_name("__init__.py").touch()
            (folder / name).write_text(block)


def run_in_copy(folder, program):
    path = {"PYTHONPATH": os.pathsep.join(map(str, (folder, ROOT)))}
    command = [sys.executable, "-P", "-c", program]
    return subprocess.check_output(command, env=os.environ | path, text=True)


TRY_THE_TALLY = """
import asyncio
from datetime import UTC, datetime
from schemas.conversation import Turn, TurnRecorded
from schemas.tally import WordsCounted
from services.runtime.processes import PROCESSES
from services.runtime.settings_loader import load_settings
from tests.harness import alone

async def main():
    turn = Turn(id="t1", at=datetime.now(UTC), role="user", text="one two three")
    async with alone(PROCESSES["tally"].load(), load_settings()) as probe:
        probe.send(TurnRecorded(turn=turn))
        print((await probe.expect(WordsCounted)).total)

asyncio.run(main())
"""


@pytest.mark.usefixtures("slow")
def test_the_service_that_the_developing_page_adds_works(tmp_path):
    copy_with_examples(tmp_path, "schemas/tally", "services/tally")
    (row,) = re.findall(r"`(Process\(.+?\))`", DEVELOPING.read_text())
    table = tmp_path / "services/runtime/processes.py"
    table.write_text(table.read_text().replace("_TABLE = (", f"_TABLE = ({row},"))

    assert run_in_copy(tmp_path, TRY_THE_TALLY) == "3\n"


TRY_THE_COIN = """
import json
from models.store import Store
from services.cli.commands.tools import list_tools
from services.foreground.model_tools import definitions
from services.runtime.settings_loader import load_settings
from services.text.embedding import Embedder
from tests.tools.talk import Talk

talk = Talk(Embedder(Store(load_settings().models).get("minilm")))
print(json.dumps([talk.say("Could you flip a coin?"), talk.say("What can you do?"), definitions()]))
list_tools(load_settings(), as_json=True)
"""


@pytest.mark.usefixtures("slow")
def test_the_tool_that_the_developing_page_adds_works_as_one_folder(tmp_path):
    copy_with_examples(tmp_path, "services/tools/")
    output = run_in_copy(tmp_path, TRY_THE_COIN)

    (tossed, spoken_help, definitions), listed = map(json.loads, output.splitlines())
    assert tossed in ("It's heads.", "It's tails.")
    assert "toss a coin" in spoken_help
    assert "coin" in {it["function"]["name"] for it in definitions}
    assert {it["name"] for it in listed} == {*tools(), "coin"}
