"""The lifecycle of a reply, from opening it to recording it in the conversation.

`TurnStateMachine` decides when a reply is opened, released, paused or cancelled for the user.
This module carries that out, and ends or restarts a reply that finishes, stalls or loses a service.
"""

from collections.abc import Callable
from dataclasses import dataclass

from schemas import replies
from schemas.base import Event
from schemas.system import Notice
from schemas.tool_calls import CallsFinished, CallsRequested
from services.broker.conversation import Conversation
from services.broker.replies.announcements import AnnouncementQueue
from services.broker.replies.producers import PIPELINE, SOURCE, Availability
from services.broker.replies.reply import Reply, Stage
from services.broker.tool_calls import CallRunner, spoken
from services.broker.turn_taking import words
from services.runtime.processes import Role, with_role
from services.runtime.service import Publish

STALLED_S = 10.0  # a written reply that makes no progress for this long has lost its player
MIN_SAVED_FRESH_S = 60.0  # an announcement that stays fresh this long is still said after a restart
NO_ANSWER = "Sorry, I couldn't come up with an answer."


@dataclass
class ReplyManager:
    conversation: Conversation
    announcements: AnnouncementQueue
    emit: Publish
    runner: CallRunner
    on_announced: Callable[[replies.AnnouncementRequested], None]  # not if it will be repeated
    is_interpreting: Callable[[], bool]
    writer_timeout_s: float  # how long the model may stay silent
    available: Availability

    reply: Reply | None = None
    last: Reply | None = None
    last_interrupted: Reply | None = None  # the reply that "go on" resumes

    def at(self, stage: Stage) -> Reply | None:
        """The current reply, if it is at this stage."""
        return self.reply if self.reply and self.reply.stage is stage else None

    @property
    def due(self) -> float | None:
        if reply := self.at(Stage.RELEASED):
            return reply.progress_at + (self.writer_timeout_s if reply.awaits_writer else STALLED_S)
        return None

    @property
    def pending_announcements(self) -> list[replies.AnnouncementRequested]:
        current = [self.reply.announcement] if self.reply and self.reply.announcement else []
        requests = (entry.request for entry in current + self.announcements.waiting)
        return [request for request in requests if request.fresh_for_s >= MIN_SAVED_FRESH_S]

    def answer(self, reply_id: str, turn_id: str, text: str, now: float, spoken: bool) -> Reply:
        earlier = self.last_interrupted
        if earlier and earlier.written and earlier.remaining_text and words.is_go_on(text):
            reply = Reply(reply_id, now, turn_id, notice=earlier.notice or bool(earlier.results))
            return self._open(reply, now, saying=earlier.remaining_text)
        reply = Reply(reply_id, now, turn_id, question=text)
        reply.preferred_producer = self.available.preferred_producer(spoken)
        return self._open(reply, now)

    def announce_next(self, now: float, urgent_only: bool) -> bool:
        """Start the next announcement, and return whether there was one."""
        if self.available.is_waiting_for_voice(now):
            return False
        if not (entry := self.announcements.pop(now, urgent_only)):
            return False
        self.cancel(now)
        reply = Reply.for_announcement(self.conversation.unused_id, entry, now)
        self.release(self._open(reply, now, saying=entry.request.text), now)
        return True

    def release(self, reply: Reply, now: float) -> None:
        reply.stage, reply.progress_at = Stage.RELEASED, now
        reply.stages.setdefault("release", now)
        over_user = reply.talks_over_user or self.is_interpreting()
        self.emit(replies.ReplyReleased(reply_id=reply.id, over_user=over_user))

    def pause(self) -> None:
        if reply := self.at(Stage.RELEASED):
            reply.stage = Stage.PAUSED
            self.emit(replies.ReplyPaused(reply_id=reply.id))

    def cancel(self, now: float, for_good: bool = False) -> None:
        """An announcement that had hardly begun is queued again, unless `for_good` is set."""
        if not (reply := self.reply):
            return
        self.emit(replies.ReplyCancelled(reply_id=reply.id))
        if reply.stage is Stage.SPECULATIVE or (reply.is_source_announcement and not reply.audible):
            self.reply = None
            return
        if entry := reply.announcement:
            if reply.hardly_begun and not (for_good or reply.is_source_announcement):
                self.announcements.put_back(entry)
            else:
                self.on_announced(entry.request)
        self._end(reply, now, interrupted=True)

    def handle(self, event: Event, now: float) -> None:
        """Record the progress that the other services report for the current reply."""
        if not (reply := self.reply) or getattr(event, "reply_id", None) != reply.id:
            return
        reply.progress_at = now
        match event:
            case replies.ReplyText():
                reply.text += event.text
                reply.stages.setdefault("first_text", now)
            case CallsRequested():
                reply.requested = event
                reply.notice |= event.final and bool(reply.text)  # fixed wording, as in a refusal
            case replies.ReplyHandedOver():
                reply.producer = SOURCE
            case replies.ReplyHandedBack():
                self._fall_back(reply, now)
            case replies.ReplyFinished():
                reply.written = True
                reply.notice |= event.notice or event.error is not None
            case replies.SpeechAudio():
                reply.stages.setdefault("first_audio", now)
            case replies.PlaybackProgress() if not reply.audible:
                reply.audible = True
                self._trace(reply, now + event.output_latency_s)
            case replies.ReplyHeard():
                reply.heard = event.characters
                if event.finished:
                    self._end(reply, now, interrupted=False)

    def deliver(self, now: float) -> None:
        """Move a released reply along. Its calls run only now, when its turn is committed."""
        if not (reply := self.at(Stage.RELEASED)):
            return
        if reply.requested and not reply.written:
            self._run_calls(reply, reply.requested, now)
        if reply.written and not reply.results and self.runner.has_run_for(reply.turn_id):
            # The user continued, and the whole turn needs no call. Undo those of its first half.
            self.runner.run((), reply.turn_id or reply.id, reply.id)
            self.emit(CallsFinished(reply_id=reply.id, results=()))
        if (due := self.due) is not None and now >= due:
            self._give_up(reply, now)
        if reply is self.reply and reply.written and not self.available.has_voice:
            self._trace(reply, max(reply.stages.get("first_text", now), reply.stages["release"]))
            self._end(reply, now, interrupted=False)

    def set_voice_ready(self, ready: bool, now: float) -> None:
        """Without a voice, a reply counts as delivered as soon as it is written."""
        is_lost = self.available.has_voice and not ready
        if is_lost and self.reply and (self.reply.audible or self.reply.announcement):
            self.cancel(now)
        self.available.set_voice(ready, now)

    def set_source_ready(self, ready: bool, now: float) -> None:
        self.available.has_source = ready
        if not ready and self.reply and self.reply.producer.is_source:
            self._fall_back(self.reply, now)

    def player_restarted(self, now: float) -> None:
        """The reply's audio was lost with the old process."""
        if self.reply:
            self._fall_back(self.reply, now)

    def writer_restarted(self, now: float) -> None:
        """The rest of the text is lost. Ask again, unless the reply was heard or has run calls."""
        if (reply := self.reply) and reply.awaits_writer:
            if reply.audible or reply.results:
                self._finish_writing(reply, "", now)
            else:
                self._start_over(reply, now)

    def writer_disconnected(self, now: float) -> None:
        """An apology now is better than an answer when the writer's machine reconnects."""
        if (reply := self.at(Stage.RELEASED)) and reply.awaits_writer:
            self._apologise(reply, "" if reply.text else NO_ANSWER, now)

    def _open(self, reply: Reply, now: float, saying: str = "") -> Reply:
        self.reply = reply
        reply.stages["request"] = now
        self.emit(reply.opened_event())
        if reply.producer.is_source:
            self.emit(replies.ReplyHandedOver(reply_id=reply.id))
        elif reply.question is None:
            self._finish_writing(reply, saying, now)
        return reply

    def _fall_back(self, reply: Reply, now: float) -> None:
        """No more audio will come. If none was heard, the pipeline produces the reply again."""
        if reply.audible or reply.is_source_announcement:
            self.cancel(now)
        else:
            reply.producer = reply.preferred_producer = PIPELINE
            self._start_over(reply, now)

    def _start_over(self, reply: Reply, now: float) -> None:
        """The reply gets a new id, so that late events from the first attempt are ignored."""
        text, reply.text = reply.text, ""
        reply.id, reply.progress_at, reply.requested = f"{reply.id}+", now, None
        if reply.written:
            reply.question = None
        else:
            reply.results = []  # the writer will request the calls again
        self._open(reply, now, saying=text)
        if reply.stage is Stage.RELEASED:
            self.release(reply, now)

    def _run_calls(self, reply: Reply, requested: CallsRequested, now: float) -> None:
        reply.requested = None
        results = self.runner.run(requested.calls, reply.turn_id or reply.id, reply.id)
        reply.results += results
        if self.is_interpreting():  # release again, so that the reply stops yielding to the user
            self.release(reply, now)
        is_last = requested.final or any(result.question for result in results)
        self._write(reply, spoken(results) + ("" if is_last else " "), now)
        self.emit(CallsFinished(reply_id=reply.id, results=tuple(results)))
        if is_last:
            reply.written = True
            self.emit(replies.ReplyFinished(reply_id=reply.id))

    def _write(self, reply: Reply, text: str, now: float) -> None:
        text = f" {text}" if reply.text[-1:].strip() and text else text
        reply.text += text
        reply.progress_at = now
        reply.stages.setdefault("first_text", now)
        self.emit(replies.ReplyText(reply_id=reply.id, text=text))

    def _finish_writing(self, reply: Reply, text: str, now: float) -> None:
        self._write(reply, text, now)
        reply.written = True
        self.emit(replies.ReplyFinished(reply_id=reply.id))

    def _apologise(self, reply: Reply, text: str, now: float) -> None:
        reply.notice |= bool(text)
        self._finish_writing(reply, text, now)

    def _give_up(self, reply: Reply, now: float) -> None:
        if reply.written:
            self._report_stall(PIPELINE.voice, "loudspeaker")
            self.cancel(now, for_good=True)
            return
        self._report_stall(reply.producer.writer)
        if reply.awaits_writer:
            self._apologise(reply, NO_ANSWER, now)
        else:
            self._fall_back(reply, now)

    def _report_stall(self, *roles: Role) -> None:
        suspects = " or ".join(f"`{name}`" for name in with_role(*roles))
        self.emit(Notice(text=f"A reply stalled in {suspects}. `deskmate logs` should say why."))

    def _trace(self, reply: Reply, answered_at: float) -> None:
        if trace := reply.trace(answered_at):
            self.emit(trace)

    def _end(self, reply: Reply, now: float, interrupted: bool) -> None:
        if not interrupted:
            reply.heard = len(reply.text)
            if reply.announcement:
                self.on_announced(reply.announcement.request)
        if interrupted or not reply.announcement:
            self.last_interrupted = reply if interrupted else None
        self.reply, self.last = None, reply
        self.conversation.record_reply(reply, interrupted, now)
