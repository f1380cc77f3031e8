"""`replay`: feed one real service its recorded inputs, and compare its output with the recording.

An unpaced replay runs as fast as possible but gives the service the recorded times. It waits for
each recorded output before sending later inputs, so the service sees the same sequence as in a live
conversation.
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
from services.cli.harness.id_migration import IdOrder, renamed
from services.cli.instance import throwaway_home
from services.cli.output import Failure, libraries_silenced, one_line
from services.cli.tasks import first_to_end, run
from services.runtime.processes import PROCESSES
from services.runtime.service import Publish, Service
from services.runtime.settings import Settings

OUTPUT_TIMEOUT_S = 20.0  # the wait for one output, counted from the last published event
# Extra outputs this close to the end are ignored, as the recording may have stopped before them.
END_MARGIN_S = 0.25
MAX_DIFFERENCES_SHOWN = 30
_NOT_REPLAYABLE = {
    "robot": "it would move the real robot",
    "link": "it only talks to other machines",
}


class Replay:
    def __init__(self, name: str, paced: bool, timeout_s: float, is_version_1: bool) -> None:
        self.rules = rules_for(name, is_version_1)
        self.recorded, self.replayed = Observations(self.rules), Observations(self.rules)
        self.inputs = 0
        self._name = name
        self._is_version_1 = is_version_1
        self._recorded_ids, self._replayed_ids = IdOrder(), IdOrder()
        self._paced = paced or self.rules.has_own_clock
        self._timeout_s = timeout_s
        self._pending: Counter[str] = Counter()
        self._published = asyncio.Event()
        self._clock = 0.0
        self._published_at: list[float] = []

    def publish(self, event: Event) -> None:
        self._replayed_ids.handle(event)
        if observation := self.replayed.handle(event):
            self._pending[observation.subject] -= 1
            self._published_at.append(self._clock)
        self._published.set()

    async def feed(self, service: Service, envelopes: Iterable[Envelope]) -> None:
        offset: float | None = None
        for envelope in envelopes:
            if offset is None:
                offset = time.monotonic() - envelope.time
            await self._advance(service, envelope.time + offset)
            event, is_own_output = envelope.event, envelope.source == self._name
            self._recorded_ids.handle(event)
            if self._is_version_1:
                event = renamed(event, self._recorded_ids, self._replayed_ids)
            if isinstance(event, service.inputs) and (
                not is_own_output or isinstance(event, StateRequested)
            ):
                self.inputs += 1
                service.handle(event, self._clock)
            elif is_own_output and (observation := self.recorded.handle(event)):
                await self._wait_for_output(observation)
        while (
            len(self.replayed.items) > len(self.recorded.items)
            and self._published_at[-1] > self._clock - END_MARGIN_S
        ):
            del self.replayed.items[-1], self._published_at[-1]

    async def _advance(self, service: Service, until: float) -> None:
        while (due := service.due) is not None and due <= until:
            await self._set_clock(due)
            service.tick(self._clock)
        await self._set_clock(until)

    async def _set_clock(self, moment: float) -> None:
        self._clock = max(self._clock, moment)  # timestamps can be slightly out of order
        await asyncio.sleep(self._clock - time.monotonic() if self._paced else 0)

    async def _wait_for_output(self, observation: Observation) -> None:
        self._pending[observation.subject] += 1
        with suppress(TimeoutError):
            while self.rules.is_asynchronous and self._pending[observation.subject] > 0:
                self._published.clear()
                await asyncio.wait_for(self._published.wait(), self._timeout_s)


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
            for other in _dependencies(name, settings)
        ]
        listening = True
        service = await stack.enter_async_context(
            _loaded(name, settings, lambda event: replay.publish(event) if listening else None)
        )
        await first_to_end(
            *(it.run() for it in (*services, service)), replay.feed(service, envelopes)
        )
        listening = False  # events published during shutdown were never recorded


def _dependencies(name: str, settings: Settings) -> list[str]:
    return [other for other in rules_for(name).dependencies if PROCESSES[other].wanted(settings)]


def _without_devices(settings: Settings, user_settings: Settings) -> Settings:
    silence = settings.home / "silence.json"
    silence.write_text(Script(steps=()).model_dump_json())
    settings.paths.watchers.symlink_to(user_settings.paths.watchers)
    return settings.model_copy(update={"microphone_script": silence, "audio_capture": None})


def _as_recorded(settings: Settings, saved: dict[str, object], path: Path) -> Settings:
    """Apply the recorded settings. Explicit settings win, so a replay can try another model."""
    try:
        return Settings.model_validate(saved | settings.model_dump(exclude_unset=True))
    except ValidationError:
        raise Failure(f"The header of {path} is damaged. Record it again.") from None


def replay(user_settings: Settings, path: Path, name: str, paced: bool) -> None:
    if name not in PROCESSES:
        raise Failure(f"There is no service {name!r}. There are: {', '.join(PROCESSES)}.")
    if name in _NOT_REPLAYABLE:
        raise Failure(
            f"{name} is not replayed: {_NOT_REPLAYABLE[name]}. See `deskmate logs {name}`."
        )
    if name == "vision" and (
        user_settings.camera.isdecimal() or user_settings.camera in ("browser", "robot")
    ):
        raise Failure("Frames are never recorded. Give the video that it saw with --camera FILE.")
    with (
        recording.read(path) as envelopes,
        throwaway_home(_as_recorded(user_settings, envelopes.settings, path)) as settings,
    ):
        names = [*_dependencies(name, settings), name]
        first = [model for each in names for model in PROCESSES[each].models(settings)]
        fetch(settings, [*first, *PROCESSES[name].later_models(settings)])
        result = Replay(name, paced, OUTPUT_TIMEOUT_S, is_version_1=envelopes.version == 1)
        with libraries_silenced():
            run(_play(name, _without_devices(settings, user_settings), result, envelopes))
    if envelopes.unreadable:
        print(f"Passed over {envelopes.unreadable} events that could not be read.")
    if envelopes.version == 1:
        print("An earlier Deskmate recorded this, so less of it can be compared.")
    _report(name, result)


def _report(name: str, result: Replay) -> None:
    recorded = result.recorded.items
    if not recorded:
        raise Failure(
            f"{name} said nothing in this recording that can be compared. Record a conversation."
        )
    print(f"Fed {name} {result.inputs:,} events and compared {len(recorded):,} outputs.")
    print(f"Ignored: {_ignored(result.rules)}.")
    tolerances = dict.fromkeys(
        str(observation.tolerance) for observation in recorded if observation.tolerance
    )
    print(f"Tolerances: {'; '.join(tolerances) or 'none'}.")
    found = list(differences(recorded, result.replayed.items, result.rules))
    for difference in found[:MAX_DIFFERENCES_SHOWN]:
        print(one_line(difference))
    if found:
        raise Failure(f"{name} did not say the same. Differences: {len(found)}.")
    print("It said the same.")


def _ignored(rules: Rules) -> str:
    parts = [kind.topic() for kind in rules.ignored_events]
    if rules.ignored_fields:
        parts.append(f"fields ({', '.join(rules.ignored_fields)})")
    if rules.is_asynchronous:
        parts += ["progress short of the end", "order", "further outputs"]
    return ", ".join([*parts, "state that is only restated"])
