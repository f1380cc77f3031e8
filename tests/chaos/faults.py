"""One fault in a talk, and what must hold after it."""

import asyncio
import itertools
import os
import random
import signal
import time
from collections import Counter
from dataclasses import dataclass

from schemas.conversation import TurnRecorded
from schemas.replies import PlaybackProgress, ReplyOpened
from schemas.system import Heartbeat
from schemas.triggers import TriggersChanged
from tests.chaos.subject import Missed

SIGNALS = {"kill": signal.SIGKILL, "freeze": signal.SIGSTOP}
PHASES = ("idle", "listening", "thinking", "speaking")
ERRANDS = (None, None, "timer", "search")  # under way when the fault comes


@dataclass(frozen=True)
class Fault:
    how: str
    service: str
    phase: str
    errand: str | None = None

    def __str__(self):
        errand = f", with a {self.errand} under way" if self.errand else ""
        return f"{self.how} {self.service} while {self.phase}{errand}"


def plan(seed, count, services):
    """Every combination comes once before any comes again."""
    dice = random.Random(seed)
    kinds = list(itertools.product(SIGNALS, sorted(services), PHASES))
    rounds = (dice.sample(kinds, len(kinds)) for _ in range(-(-count // len(kinds))))
    return [Fault(*kind, dice.choice(ERRANDS)) for kind in itertools.chain(*rounds)][:count]


async def survive(subject, fault):
    """Gives the seconds until the service had reloaded, and from then to the next answer."""
    since, written = len(subject.events), len(subject.record())
    standing = subject.latest(TriggersChanged).triggers
    is_outcome = await _start_errand(subject, fault.errand)
    await _reach(subject, fault.phase)

    pid, struck = subject.supervisor.processes()[fault.service]["pid"], time.monotonic()
    os.kill(pid, SIGNALS[fault.how])
    await subject.next(
        Heartbeat,
        lambda it: (it.service, it.state) == (fault.service, "ready") and it.pid != pid,
        what="restart",
    )
    reloaded_s = time.monotonic() - struck
    answered_s = await subject.ask()

    if is_outcome:
        await _told_once(subject, fault.errand, is_outcome, since, written)
    _nothing_lost(subject, since, standing)
    return reloaded_s, answered_s


async def _start_errand(subject, errand):
    """Gives a test for the turn that tells of its outcome."""
    if errand == "timer":
        await subject.command("Remind me in three seconds to stretch.")
        return lambda turn: turn.id.startswith("u") and "stretch" in turn.text.lower()
    if errand == "search":
        await subject.command("Look up human reaction times.")
        return lambda turn: bool(turn.sources)
    return None


async def _reach(subject, phase):
    if phase != "idle":
        await subject.begin_question()
    if phase == "thinking":
        await subject.next(ReplyOpened, lambda it: it.question)
    if phase == "speaking":
        await subject.next(PlaybackProgress, lambda it: it.reply_id.startswith("s"))
    if phase in ("listening", "speaking"):
        await asyncio.sleep(0.2)


async def _told_once(subject, errand, is_outcome, since, written):
    """It must be heard to its end, unless the user cut it off once they had the gist."""
    await subject.next(
        TurnRecorded,
        lambda it: is_outcome(it.turn) and (not it.turn.interrupted or it.turn.heard),
        since,
        what=f"outcome of the {errand}",
    )
    await subject.ask()  # time for a second telling to show
    told = [turn for turn in subject.record()[written:] if is_outcome(turn)]
    if sum(not turn.interrupted for turn in told) > 1:
        raise Missed(f"the outcome of the {errand} was told twice")


def _nothing_lost(subject, since, standing):
    """A turn's id comes again when the user goes on, but never with the same time."""
    written = Counter((turn.id, turn.at) for turn in subject.record())
    for event in subject.events[since:]:
        if isinstance(event, TurnRecorded) and written[event.turn.id, event.turn.at] != 1:
            raise Missed(f"{event.turn.text!r} is not in the record exactly once")
    if (rows := subject.latest(TriggersChanged).triggers) != standing:
        raise Missed(f"the triggers became {[row.description for row in rows]}")
