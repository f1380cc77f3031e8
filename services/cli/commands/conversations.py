"""The `conversations` command, and the recap that is shown when a conversation is resumed."""

import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from schemas.conversation import Turn
from services.cli.commands import transcript
from services.cli.console.dialogue import ConsoleLine
from services.cli.output import Failure, advice, one_line
from services.runtime.lifetime import AlreadyRunning
from services.runtime.paths import Paths
from services.runtime.settings import Settings
from services.storage.conversations import (
    LATEST,
    ConversationError,
    final_turns,
    find,
    newest_first,
    read_turns,
    to_resume,
)

RECAP_TURNS = 6
EXCERPT_CHARACTERS = 80


def conversations(settings: Settings, verb: str, words: Sequence[str]) -> None:
    paths = settings.paths
    with _as_failures():
        match verb, words:
            case "list", []:
                _list(paths)
            case "search", [_, *_]:
                _search(paths, " ".join(words))
            case "show", [] | [_]:
                for line in transcript.for_terminal(_turns(find(paths, "".join(words) or LATEST))):
                    print(line)
            case "export", [] | [_]:
                file = find(paths, "".join(words) or LATEST)
                blocks = transcript.as_markdown(file.stem, _turns(file))
                sys.stdout.buffer.write("\n\n".join(blocks).encode() + b"\n")  # UTF-8 in any locale
            case "delete", [_, *_]:
                _delete(settings, list(dict.fromkeys(find(paths, word) for word in words)))
            case _:
                expected = {"list": "nothing more", "search": "what to find", "delete": "ids"}
                raise Failure(f"`conversations {verb}` takes {expected.get(verb, 'one id')}.")


def resumed(settings: Settings) -> Settings:
    """Show the last turns of the conversation that is being resumed.

    The returned settings hold its full id, so that the broker resumes the same conversation.
    """
    # Imported here because it is slow to import and the other commands do not need it.
    from services.cli.console.terminal import show

    with _as_failures():
        file = to_resume(settings.paths, settings.resume)
        if file is None:
            if settings.resume:
                show(ConsoleLine("note", "There is no earlier conversation, so this is a new one."))
            return settings
        turns = final_turns(read_turns(file, last=RECAP_TURNS))
    show(ConsoleLine("note", f"Resuming {file.stem}."))
    show(*(line for turn in turns for line in transcript.lines(turn)))
    return settings.model_copy(update={"resume": file.stem})


@contextmanager
def _as_failures() -> Iterator[None]:
    try:
        yield
    except ConversationError as error:
        raise Failure(str(error)) from None


def _turns(file: Path) -> list[Turn]:
    return final_turns(read_turns(file))


def _readable_conversations(paths: Paths) -> Iterator[tuple[str, list[Turn]]]:
    """Yield conversations oldest first, so that the newest is printed next to the prompt.

    An unreadable conversation is reported and skipped.
    """
    for file in reversed(newest_first(paths)):
        try:
            yield one_line(file.stem), _turns(file)
        except ConversationError as error:
            print(f"deskmate: {advice(str(error))}", file=sys.stderr)


def _list(paths: Paths) -> None:
    if not newest_first(paths):
        print("There are no conversations yet.", file=sys.stderr)
    for name, turns in _readable_conversations(paths):
        last = transcript.when(turns[-1]) if turns else ""
        count = f"{len(turns):,} turn{'' if len(turns) == 1 else 's'}"
        opening = next((turn.text for turn in turns if turn.role == "user"), "")
        print(f"{name:23}  {last:16}  {count:>12}  {_excerpt(opening, 0)}".rstrip())


def _search(paths: Paths, text: str) -> None:
    """Print the turns that contain every word of `text`, in any order."""
    words, hits = _normalised(text).split(), 0
    if not words:
        raise Failure("`conversations search` takes what to find.")
    for name, turns in _readable_conversations(paths):
        for turn in turns:
            said = _normalised(turn.text)
            if all(word in said for word in words):
                hits += 1
                excerpt = _excerpt(turn.text, said.index(words[0]))
                line = ConsoleLine("you" if turn.role == "user" else "deskmate", excerpt)
                print(f"{name:23}  {transcript.when(turn)}  {line}")
    if not hits:
        raise Failure(f"No turn holds {text!r}. Try fewer words.")


def _normalised(text: str) -> str:
    """Normalise text so that a search ignores case, accents and the style of apostrophe."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\u2019", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _excerpt(text: str, around: int) -> str:
    start = max(0, min(around - EXCERPT_CHARACTERS // 3, len(text) - EXCERPT_CHARACTERS))
    end = start + EXCERPT_CHARACTERS
    return one_line(f"{'…' if start else ''}{text[start:end]}{'…' if text[end:] else ''}")


def _delete(settings: Settings, files: Sequence[Path]) -> None:
    from services.broker.saved_state import SavedRun, SavedState
    from services.cli.instance import sole_instance

    paths, ids = settings.paths, [file.stem for file in files]
    with ExitStack() as stack:
        try:
            stack.enter_context(sole_instance(settings))
        except AlreadyRunning:  # a running broker holds state only for its current conversation
            if (in_use := SavedRun.load(paths)[0].conversation) in ids:
                raise Failure(f"{in_use} is in use. Stop it first, with `deskmate down`.") from None
        else:
            state, warning = SavedState.load(paths)
            if warning:
                print(f"deskmate: {advice(warning)}", file=sys.stderr)
            if state.conversation and state.conversation.id in ids:
                state.model_copy(update={"conversation": None}).save(paths)
        for file in files:
            file.unlink()
            print(f"Deleted {one_line(file.stem)}.")
