"""Formats a saved conversation for the terminal or as Markdown.

In both formats, what was said is shown as literal text and never interpreted as markup.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from urllib.parse import quote

from schemas.conversation import Source, Turn
from services.cli.console.dialogue import ConsoleLine
from services.cli.output import one_line

# Matches characters that start Markdown markup, either anywhere in a line or only at its start.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=]|(?<=\d)[.)](?=\s|$)")
_WEB_ADDRESS = re.compile("https?://", re.IGNORECASE)


def lines(turn: Turn) -> Iterator[ConsoleLine]:
    yield ConsoleLine("you" if turn.role == "user" else "deskmate", turn.text)
    if turn.interrupted:
        yield ConsoleLine("aside", f"[{_interruption(turn)}]")
    for source in turn.sources:
        yield ConsoleLine("aside", f"[{source.title}: {source.url}]")


def for_terminal(turns: Sequence[Turn]) -> Iterator[str]:
    for day, on_that_day in groupby(turns, _day):
        yield day
        for turn in on_that_day:
            for place, line in enumerate(lines(turn)):
                yield f"{'' if place else _time(turn):5} {line}"


def as_markdown(conversation_id: str, turns: Sequence[Turn]) -> Iterator[str]:
    """Yield Markdown blocks, which the caller separates with blank lines."""
    yield f"# Conversation {_escaped(conversation_id)}"
    for day, on_that_day in groupby(turns, _day):
        yield f"## {day}"
        for turn in on_that_day:
            said = "\\\n".join(filter(None, map(_escaped, turn.text.splitlines())))
            yield f"**{'You' if turn.role == 'user' else 'Deskmate'}** ({_time(turn)}): {said}"
            if turn.interrupted:
                yield f"*({_escaped(_interruption(turn))})*"
            if turn.sources:
                yield "\n".join(f"- {_link(source)}" for source in turn.sources)


def when(turn: Turn) -> str:
    return f"{_day(turn)} {_time(turn)}"


def _day(turn: Turn) -> str:
    return f"{turn.at.astimezone():%Y-%m-%d}"


def _time(turn: Turn) -> str:
    return f"{turn.at.astimezone():%H:%M}"


def _interruption(turn: Turn) -> str:
    heard = (turn.heard or "").strip()
    return f'interrupted after "{heard}"' if heard else "interrupted unheard"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _link(source: Source) -> str:
    if not _WEB_ADDRESS.match(source.url):
        return _escaped(f"{source.title} ({source.url})")
    return f"[{_escaped(source.title or source.url)}]({quote(source.url, safe=':/?#&=%+@,')})"
