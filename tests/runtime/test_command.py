import pytest

from services.cli.dialogue import Line
from services.runtime.command import STARTED_AS, command, program, with_command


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
        Line("you", "What does `deskmate down` do?"),
        Line("deskmate", "Try `deskmate down`."),
        Line("aside", "[Try `deskmate down`]"),
        Line("warning", 'It answered 404: {"error": "The model `deskmate` does not exist"}'),
        Line("warning", "There is no model named '`deskmate x`'."),
        Line("note", "See /home/ana/deskmate and `deskmate-demo.wav`."),
    ],
)
def test_the_words_of_others_stay_as_they_are(monkeypatch, line):
    monkeypatch.setenv(STARTED_AS, "scripts/start")
    assert str(line).endswith(line.text)
    assert "`scripts/start logs`" in str(Line("warning", f"{line.text} See `deskmate logs`."))
