"""`replay`: feed one real service its recorded inputs, and compare what it says.

Flat out, the service is told the recorded times, and is fed no further than it had got: each
recorded output is waited for. The service cannot tell a replay from a talk.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from schemas.base import Event
from schemas.codec import Envelope
from schemas.script import Script
from schemas.system import StateRequested
from services.cli.commands.models import fetch
from services.cli.harness import recording
from services.cli.harness.comparison import Observation, Observations, Rules, differences, rules_for
from services.cli.harness.id_migration import Ids, renamed
from services.cli.instance import throwaway_home
from services.cli.output import Failure, libraries_silenced, one_line
from services.cli.tasks import first_to_end, run
from services.runtime.processes import PROCESSES
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings

PATIENCE_S = 20.0  # for one output, from the last sign of work
CUT_S = 0.25  # what answers the last inputs may have come too late to be recorded
MOST_SHOWN = 30
_REFUSED = {"robot": "it would move the real robot", "link": "it only talks to other machines"}


class Replay:
    def __init__(self, name: str, paced: bool, patience_s: float, is_version_1: bool) -> None:
        self.rules = rules_for(name, is_version_1)
        self.then, self.now = Observations(self.rules), Observations(self.rules)
        self.inputs = 0
        self._name = name
        self._is_version_1 = is_version_1
        self._ids_then, self._ids_now = Ids(), Ids()
        self._paced = paced or self.rules.has_own_clock
        self._patience_s = patience_s
        self._owed: Counter[str] = Counter()
        self._spoke = asyncio.Event()
        self._clock = 0.0
        self._said_at: list[float] = []

    def publish(self, event: Event) -> None:
        self._ids_now.take(event)
        if fact := self.now.take(event):
            self._owed[fact.subject] -= 1
            self._said_at.append(self._clock)
        self._spoke.set()

    async def feed(self, service: Service, envelopes: Iterable[Envelope]) -> None:
        offset: float | None = None
        for envelope in envelopes:
            if offset is None:
                offset = time.monotonic() - envelope.time
            await self._advance(service, envelope.time + offset)
            event, its_own = envelope.event, envelope.source == self._name
            self._ids_then.take(event)
            if self._is_version_1:
                event = renamed(event, self._ids_then, self._ids_now)
            if isinstance(event, service.inputs) and (
                not its_own or isinstance(event, StateRequested)
            ):
                self.inputs += 1
                service.handle(event, self._clock)
            elif its_own and (fact := self.then.take(event)):
                await self._catch_up(fact)
        while (
            len(self.now.facts) > len(self.then.facts) and self._said_at[-1] > self._clock - CUT_S
        ):
            del self.now.facts[-1], self._said_at[-1]

    async def _advance(self, service: Service, until: float) -> None:
        while (due := service.due) is not None and due <= until:
            await self._set_clock(due)
            service.tick(self._clock)
        await self._set_clock(until)

    async def _set_clock(self, moment: float) -> None:
        self._clock = max(self._clock, moment)  # senders' stamps can be a little out of order
        await asyncio.sleep(self._clock - time.monotonic() if self._paced else 0)

    async def _catch_up(self, fact: Observation) -> None:
        self._owed[fact.subject] += 1
        with suppress(TimeoutError):
            while self.rules.works_aside and self._owed[fact.subject] > 0:
                self._spoke.clear()
                await asyncio.wait_for(self._spoke.wait(), self._patience_s)


@asynccontextmanager
async def _loaded(name: str, settings: Settings, publish: Publish) -> AsyncIterator[Service]:
    service = await asyncio.to_thread(PROCESSES[name].load(), settings, publish)
    try:
        yield service
    finally:
        service.close()


async def _play(
    name: str, settings: Settings, replay: Replay, envelopes: Iterable[Envelope]
) -> None:
    async with AsyncExitStack() as stack:
        services = [
            await stack.enter_async_context(_loaded(other, settings, lambda _: None))
            for other in _companions(name, settings)
        ]
        listening = True
        service = await stack.enter_async_context(
            _loaded(name, settings, lambda event: replay.publish(event) if listening else None)
        )
        await first_to_end(
            *(it.run() for it in (*services, service)), replay.feed(service, envelopes)
        )
        listening = False  # its closing words were never recorded


def _companions(name: str, settings: Settings) -> list[str]:
    return [other for other in rules_for(name).beside if PROCESSES[other].wanted(settings)]


def _without_devices(settings: Settings, user: Settings) -> Settings:
    silence = settings.home / "silence.json"
    silence.write_text(Script(steps=()).model_dump_json())
    settings.paths.watchers.symlink_to(user.paths.watchers)
    return settings.model_copy(update={"microphone_script": silence, "audio_capture": None})


def _as_recorded(settings: Settings, kept: dict[str, object], path: Path) -> Settings:
    """What the user sets now wins, so that a recording can try out another model."""
    try:
        return Settings.model_validate(kept | settings.model_dump(exclude_unset=True))
    except ValidationError:
        raise Failure(f"The header of {path} is damaged. Record it again.") from None


def replay(user: Settings, path: Path, name: str, paced: bool) -> None:
    if name not in PROCESSES:
        raise Failure(f"There is no service {name!r}. There are: {', '.join(PROCESSES)}.")
    if name in _REFUSED:
        raise Failure(f"{name} is not replayed: {_REFUSED[name]}. See `deskmate logs {name}`.")
    if name == "vision" and (user.camera.isdecimal() or user.camera in ("browser", "robot")):
        raise Failure("Frames are never recorded. Give the video that it saw with --camera FILE.")
    with (
        recording.read(path) as envelopes,
        throwaway_home(_as_recorded(user, envelopes.settings, path)) as settings,
    ):
        names = [*_companions(name, settings), name]
        fetch(settings, [model for each in names for model in PROCESSES[each].models(settings)])
        result = Replay(name, paced, PATIENCE_S, is_version_1=envelopes.version == 1)
        with libraries_silenced():
            run(_play(name, _without_devices(settings, user), result, envelopes))
    if envelopes.unreadable:
        print(f"Passed over {envelopes.unreadable} events that could not be read.")
    if envelopes.version == 1:
        print("An earlier Deskmate recorded this, so less of it can be compared.")
    _report(name, result)


def _report(name: str, result: Replay) -> None:
    then = result.then.facts
    if not then:
        raise Failure(f"{name} said nothing in this recording that can be compared. Record a talk.")
    print(f"Fed {name} {result.inputs:,} events and compared {len(then):,} outputs.")
    print(f"Ignored: {_ignored(result.rules)}.")
    tolerances = dict.fromkeys(str(fact.tolerance) for fact in then if fact.tolerance)
    print(f"Tolerances: {'; '.join(tolerances) or 'none'}.")
    found = list(differences(then, result.now.facts, result.rules))
    for difference in found[:MOST_SHOWN]:
        print(one_line(difference))
    if found:
        raise Failure(f"{name} did not say the same. Differences: {len(found)}.")
    print("It said the same.")


def _ignored(rules: Rules) -> str:
    parts = [kind.topic() for kind in rules.ignored_events]
    if rules.ignored_fields:
        parts.append(f"fields ({', '.join(rules.ignored_fields)})")
    if rules.works_aside:
        parts += ["progress short of the end", "order", "further outputs"]
    return ", ".join([*parts, "state that is only restated"])
