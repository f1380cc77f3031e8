import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from services.tools.registry import tools

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (it.attrs.get("href") or it.attrs.get("src") for it in inline)
    return [it for it in targets if it and "://" not in it]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    titles = (found[at + 1].content for at, it in enumerate(found) if it.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_leads_somewhere(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_the_readme_links_to_every_page():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
    assert pages - set(links(ROOT / "README.md")) == set()


def test_the_table_of_tools_is_the_registry():
    page = (ROOT / "docs/understanding.md").read_text()
    rows = re.findall(r'(?m)^\| `(\w+)` \| (\w+) \| "(.+)" \|$', page)
    assert rows == sorted((it.name, it.effect, it.examples[0]) for it in tools().values())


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


def test_the_tool_that_the_developing_page_adds_works_as_one_folder(tmp_path):
    blocks = (it.content for it in tokens(ROOT / "docs/developing.md") if it.type == "fence")
    (source,) = (it for it in blocks if it.startswith("# services/tools/"))
    shutil.copytree(ROOT / "services", tmp_path / "services")
    file = tmp_path / source.splitlines()[0].removeprefix("# ")
    file.parent.mkdir()
    file.with_name("__init__.py").touch()
    file.write_text(source)

    path = {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, ROOT)))}
    output = subprocess.check_output([sys.executable, "-c", TRY_THE_COIN], env=os.environ | path)

    (tossed, spoken_help, definitions), listed = map(json.loads, output.splitlines())
    assert tossed in ("It's heads.", "It's tails.")
    assert "toss a coin" in spoken_help
    assert "coin" in {it["function"]["name"] for it in definitions}
    assert {it["name"] for it in listed} == {*tools(), "coin"}
