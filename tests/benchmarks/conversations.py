"""`python -m tests.benchmarks.conversations files|answers`: what a long past costs."""

import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from schemas.conversation import Turn
from services.broker.file_erasure import FileEraser
from services.broker.service import Broker
from services.runtime.settings import Settings
from services.storage.conversations import Header, file_of
from services.tools.facts.traces import Trace

DESKMATE = Path(sys.executable).with_name("deskmate")
BEGAN = datetime(2027, 1, 1, tzinfo=UTC)
FACTS = ["my sister is Ana", "I live in Glasgow", "my dog is called Biscuit", "I work as a nurse"]
QUESTIONS = [
    *(f"What is the capital of {country}?" for country in ("Peru", "Kenya", "Japan")),
    *("What's my sister's name?", "Where do I live?", "Who is Biscuit?", "What's my job?"),
    *("Who is Ana?", "What do I call my dog?"),
    *("What's your name?", "Forget that I live in Glasgow.", "Where do I live?"),
]


def store(settings, name, count):
    def turn(number):
        asks, about = number % 2 == 0, number // 2
        return Turn(
            id=f"s{about}" if asks else f"s{about}.1",
            at=BEGAN + timedelta(seconds=5 * number),
            role="user" if asks else "assistant",
            text=f"What comes after {about}?" if asks else f"After {about} comes {about + 1}.",
        )

    lines = [Header(), *map(turn, range(count))]
    text = "".join(f"{line.model_dump_json(exclude_none=True)}\n" for line in lines)
    file_of(settings.paths, name).write_text(text)


def timed(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return f"{time.perf_counter() - began:.3f} s"


def files(home):
    for count in (5_000, 50_000):
        settings = Settings(home=home / str(count), resume="latest")
        store(settings, "long", count)
        print(f"The broker loads {count:,} turns:", timed(Broker, settings, lambda _: None))
    for number in range(1000):
        store(Settings(), f"{number:04}", 100)
    for words in (["list"], ["search", "after 49"], ["show"], ["export"], ["delete", "0001"]):
        command = [DESKMATE, "conversations", *words]
        print(words[0], timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))
    print("Erasing a fact:", timed(erase, "my locker is 12"))


def erase(fact):
    stored = FileEraser(Settings().paths)
    stored.add([Trace(fact)])
    while stored.has_work:
        assert not list(stored.erase_some())


def answers(_):
    """Each figure is the broker's own, from the typed turn to the first text."""
    store(Settings(), "long", 5_000)
    facts = [{"id": text, "at": BEGAN.isoformat(), "text": text} for text in FACTS]
    (Settings().paths.state / "facts.json").write_text(json.dumps({"version": 1, "facts": facts}))
    for flags, questions in (([], QUESTIONS[:3]), (["--resume", "long"], QUESTIONS)):
        command = [DESKMATE, "--no-audio", "--no-cam", "--port", "0", *flags]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, text=True, bufsize=1, **pipes) as deskmate:
            waiting = list(questions)
            for line in deskmate.stdout:
                print(line, end="")
                if line.startswith("Ready") or line.endswith(" ms]\n"):
                    if not waiting:
                        break
                    time.sleep(1)  # as long as a quick reader takes
                    print(waiting.pop(0), file=deskmate.stdin)
            deskmate.terminate()
            deskmate.communicate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DESKMATE_HOME"] = folder
        {"files": files, "answers": answers}[sys.argv[1]](Path(folder))
