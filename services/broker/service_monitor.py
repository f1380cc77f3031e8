"""Reacts when a service restarts, disconnects or becomes unavailable.

Services are known here only by their roles, which the process table gives.
"""

from collections.abc import Callable

from schemas.base import Event
from schemas.call import CallChanged
from schemas.system import Heartbeat
from schemas.vision import Sighting
from services.broker import outages
from services.broker.conversation import Calendar
from services.broker.replies.manager import ReplyManager
from services.broker.tables.all_tables import Tables
from services.broker.turn_taking.state_machine import TurnStateMachine
from services.runtime.health import ServiceHealth
from services.runtime.processes import Role, roles_of, with_role
from services.runtime.service import Publish

LISTENING: tuple[Role, ...] = ("microphone", "recogniser")
SPEAKING: tuple[Role, ...] = ("synthesiser", "loudspeaker")


class ServiceMonitor:
    def __init__(
        self,
        turns: TurnStateMachine,
        replies: ReplyManager,
        tables: Tables,
        calendar: Calendar,
        publish_state: Callable[[], None],
        emit: Publish,
    ) -> None:
        self._turns = turns
        self._replies = replies
        self._tables = tables
        self._calendar = calendar
        self._publish_state = publish_state
        self._health = ServiceHealth()
        self._hearing = outages.OutageAnnouncer(outages.DEAF, outages.HEARS_AGAIN, emit)
        self._sight = outages.OutageAnnouncer(outages.BLIND, outages.SEES_AGAIN, emit)
        # A dead camera may still open, so it counts as working only after a sighting.
        self._has_sighting = False
        # Learned from events, because the audio device can change while the broker runs.
        self._microphone_is_page = False

    def ready_services(self, now: float) -> frozenset[str]:
        return self._health.ready_services(now)

    def handle(self, event: Event, now: float) -> None:
        match event:
            case Sighting():
                self._has_sighting = True
            case CallChanged(medium="audio"):
                self._microphone_is_page = True
            case Heartbeat():
                self._handle_heartbeat(event, now)

    def _handle_heartbeat(self, beat: Heartbeat, now: float) -> None:
        roles = roles_of(beat.service)
        if "microphone" in roles and beat.state == "starting":
            self._microphone_is_page = False
        if beat.machine and beat.state == "unavailable":
            self._handle_disconnection(roles, now)
        became_ready = self._health.becomes_ready(beat)
        self._health.discount_pause(now)
        self._health.record(beat, now)
        if became_ready:
            self._handle_restart(roles, now)
        self._replies.set_voice_ready(self._is_ready(*SPEAKING, now=now), now)
        self._replies.set_source_ready(self._is_ready("reply_source", now=now), now)
        self._announce_outages(now)

    def _handle_disconnection(self, roles: frozenset[Role], now: float) -> None:
        if roles.intersection(LISTENING):
            self._turns.listener_disconnected(microphone="microphone" in roles, now=now)
        if "writer" in roles:
            self._replies.writer_disconnected(now)

    def _handle_restart(self, roles: frozenset[Role], now: float) -> None:
        """A service that has just become ready knows nothing of the work in progress."""
        if roles.intersection(LISTENING):
            self._turns.listener_restarted()
        if roles.intersection(SPEAKING):
            self._replies.player_restarted(now)
        if "writer" in roles:
            self._publish_state()  # the writer needs the history before it gets a question
            self._replies.writer_restarted(now)
        if "reply_source" in roles:
            self._replies.set_source_ready(False, now)  # its reply was lost with the old process
        if "job_worker" in roles:
            self._tables.jobs.worker_joined(self._calendar(now))

    def _announce_outages(self, now: float) -> None:
        # A user who closed the page has caused no failure, so nothing is announced.
        hung_up = self._microphone_is_page and not self._is_ready("microphone", now=now)
        # The loss of a paired machine has already been announced when its connection broke.
        already_announced = any(map(self._health.is_unreachable, with_role("recogniser")))
        can_say = self._is_ready(*SPEAKING, now=now) and not already_announced
        self._hearing.update(self._is_ready(*LISTENING, now=now), now, not hung_up, can_say)
        self._has_sighting &= self._is_ready("camera", now=now)
        needs_camera = self._tables.triggers.need_sight and not hung_up
        self._sight.update(self._has_sighting, now, needs_camera)

    def _is_ready(self, *roles: Role, now: float) -> bool:
        services = with_role(*roles)
        return bool(services) and self._health.is_ready(*services, now=now)
