import pytest

from services.cli.console.dialogue import ConsoleLine
from services.runtime.command_name import STARTED_AS, command, program, with_command


@pytest.mark.parametrize(
    ("started_as", "typed"),
    [("scripts/start", "scripts/start"), (r"/a b/\1/start", r"'/a b/\1/start'")],
)
def test_each_mention_becomes_what_the_user_typed(monkeypatch, started_as, typed):
    monkeypatch.setenv(STARTED_AS, started_as)
    message = "It's off. Run `deskmate`, as llama.cpp's log is in `deskmate logs llm`."
    assert with_command(message) == message.replace("deskmate", typed)


def test_the_bare_name_is_used_only_if_the_shell_would_find_this_program(monkeypatch, tmp_path):
    monkeypatch.delenv(STARTED_AS)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert str(program()) in command()
    (tmp_path / "deskmate").symlink_to(program())  # as pipx does
    assert command() == "deskmate"


@pytest.mark.parametrize(
    "line",
    [
        ConsoleLine("you", "What does `deskmate down` do?"),
        ConsoleLine("deskmate", "Try `deskmate down`."),
        ConsoleLine("aside", "[Try `deskmate down`]"),
        ConsoleLine("warning", 'It answered 404: {"error": "The model `deskmate` does not exist"}'),
        ConsoleLine("warning", "There is no model named '`deskmate x`'."),
        ConsoleLine("note", "See /home/ana/deskmate and `deskmate-demo.wav`."),
    ],
)
def test_the_words_of_others_stay_as_they_are(monkeypatch, line):
    monkeypatch.setenv(STARTED_AS, "scripts/start")
    assert str(line).endswith(line.text)
    assert "`scripts/start logs`" in str(
        ConsoleLine("warning", f"{line.text} See `deskmate logs`.")
    )
