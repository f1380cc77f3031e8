import errno
import html
import os
import re
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from schemas.conversation import Source, Turn
from schemas.triggers import Timer, Trigger
from services.broker.saved_state import SavedConversation, SavedRun, SavedState
from services.cli.commands.conversations import conversations, resumed
from services.cli.commands.transcript import as_markdown
from services.cli.instance import throwaway_home
from services.cli.output import Failure, one_line
from services.runtime.lifetime import claim
from services.storage.conversations import append_turn, file_of, to_resume

AT = datetime(2027, 1, 2, 9, 30).astimezone().astimezone(timezone(timedelta(hours=5.5)))
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def turn(id, text, **fields):
    return Turn(id=id, at=AT, role="assistant" if "." in id else "user", text=text, **fields)


@pytest.fixture
def run(settings, capsys):
    talks = {
        "a-1": [
            turn("1", "Where is"),
            turn("1", "Where is the Café?"),
            turn("1.2", "By the mill."),
        ],
        "b-2": [
            turn("1", "A story\x1b[2J"),
            turn("1.1", "A mill. A river.", interrupted=True, heard="A mill."),
        ],
    }
    for name, turns in talks.items():
        for each in turns:
            append_turn(file_of(settings.paths, name), each)

    def run(verb, *words):
        conversations(settings, verb, words)
        return capsys.readouterr()

    return run


def test_one_unreadable_file_hides_no_other(run, settings):
    file_of(settings.paths, "a-2").write_text('{"version": 3}\n')
    out, err = run("list")
    assert [line.split(maxsplit=5) for line in out.splitlines()] == [
        ["a-1", "2027-01-02", "09:30", "2", "turns", "Where is the Café?"],
        ["b-2", "2027-01-02", "09:30", "2", "turns", "A story\ufffd[2J"],
    ]
    assert "a-2.jsonl is of version 3" in err
    assert len(run("search", "mill").out.splitlines()) == 2
    assert run("delete", "a-2").out == "Deleted a-2.\n"


def test_show_gives_the_latest_as_text(run):
    assert run("show").out.splitlines() == [
        "2027-01-02",
        "09:30 you> A story\ufffd[2J",
        "09:30 deskmate> A mill. A river.",
        '                [interrupted after "A mill."]',
    ]


def test_search_heeds_neither_case_accents_nor_order(run):
    assert run("search", "CAFE", "where").out.split(maxsplit=3)[::3] == [
        "a-1",
        "you> Where is the Café?\n",
    ]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["search", ".*"], "No turn holds"),
        (["search", " "], "what to find"),
        (["delete"], "takes ids"),
        (["delete", "a", "c"], "no conversation 'c'"),
        (["export", "a", "b"], "one id"),
    ],
)
def test_a_bad_request_is_refused_and_loses_nothing(run, settings, command, cause):
    with pytest.raises(Failure, match=cause):
        run(*command)
    assert len(list(settings.paths.conversations.iterdir())) == 2


def test_export_is_markdown(run):
    assert run("export", "a").out == (
        "# Conversation a-1\n\n## 2027-01-02\n\n"
        "**You** (09:30): Where is the Café?\n\n**Deskmate** (09:30): By the mill.\n"
    )


PIECES = [*"\n\r\\`*_[]()<>&|~#-+=!: a\x1b", "```", "1.", "2)", "<b>", "&amp;", "    ", "---"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_what_anyone_wrote_stays_text_in_markdown(text):
    sources = (
        Source(title=f"t{text}", url=f"https://example.org/{text}", text=""),
        Source(title="t", url=f"javascript:{text}", text=""),
    )
    reply = turn("1.1", text, interrupted=True, heard=text, sources=sources)
    page = MARKDOWN.render("\n\n".join(as_markdown("id", [reply])))
    tags = [tag for tag in re.findall(r"<(\w+)", page) if tag != "br"]
    assert tags == ["h1", "h2", "p", "strong", "p", "em", "ul", "li", "a", "li"]
    shown = re.search(r"\(09:30\):(.*?)</p>", page, re.S)[1].replace("<br />", "")
    assert html.unescape(shown).split() == one_line(text).split()


def test_deleting_clears_what_the_broker_kept_of_it_but_not_the_triggers(run, settings):
    triggers = (Trigger(id="t", rule=Timer(seconds=5), description="tell you"),)
    SavedState(triggers=triggers, conversation=SavedConversation(id="a-1", began=AT)).save(
        settings.paths
    )
    run("delete", "b")
    assert SavedState.load(settings.paths)[0].conversation
    run("delete", "a")
    assert SavedState.load(settings.paths)[0] == SavedState(triggers=triggers)
    assert not any(settings.paths.conversations.iterdir())


def test_the_conversation_in_use_is_not_deleted(run, settings):
    SavedRun(id="run", conversation="a-1").save(settings.paths)
    with claim(settings.paths, "broker"):
        with pytest.raises(Failure, match="in use"):
            run("delete", "b", "a")
        assert run("delete", "b").out == "Deleted b-2.\n"
    assert run("delete", "a").out == "Deleted a-1.\n"


def test_resuming_names_the_whole_id_and_shows_the_last_turns(run, settings, capsys):
    assert resumed(settings.model_copy(update={"resume": "a"})).resume == "a-1"
    assert "you> Where is the Café?\ndeskmate> By the mill." in capsys.readouterr().out
    with pytest.raises(Failure, match="no conversation 'c'"):
        resumed(settings.model_copy(update={"resume": "c"}))


def test_a_resumed_id_does_not_reach_the_demo(run, settings):
    with throwaway_home(settings.model_copy(update={"resume": "a-1"})) as staged:
        assert to_resume(staged.paths, staged.resume) is None


@pytest.mark.parametrize("words", [["list"], ["show"], ["export"], ["search", "e"]])
def test_reading_changes_nothing_so_the_home_may_be_read_only(run, settings, monkeypatch, words):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    expected = run(*words)
    with monkeypatch.context() as read_only:  # permissions would not stop root
        for change in ("mkdir", "chmod", "open", "utime"):
            read_only.setattr(os, change, refuse)
        assert run(*words) == expected


def test_listing_makes_no_home(settings, capsys):
    conversations(settings, "list", [])
    assert "no conversations" in capsys.readouterr().err and not settings.home.exists()
