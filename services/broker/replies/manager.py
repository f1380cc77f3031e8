"""The life of a reply, from its opening to its record. `Turns` decides when; this does it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from schemas import replies
from schemas.base import Event
from schemas.system import Notice
from schemas.tool_calls import CallsFinished, CallsRequested
from services.broker.conversation import Conversation
from services.broker.replies.announcements import AnnouncementQueue
from services.broker.replies.reply import Reply, Stage
from services.broker.tool_calls import CallRunner, spoken
from services.broker.turn_taking import words
from services.runtime.service import Publish

STALLED_S = 10.0  # a written reply that makes no progress has lost its player
LASTING_S = 60.0  # what stays fresh this long is worth saying after a restart
UNWRITTEN = "Sorry, I couldn't come up with an answer."


@dataclass
class ReplyManager:
    conversation: Conversation
    floor: AnnouncementQueue
    emit: Publish
    runner: CallRunner
    on_told: Callable[[replies.AnnouncementRequested], None]  # unless it is to be said again
    is_interpreting: Callable[[], bool]
    writing_s: float  # how long the model may stay silent
    voice_wait_s: float  # how long announcements wait for a voice that is loading

    reply: Reply | None = None
    last: Reply | None = None
    last_cut: Reply | None = None  # which "go on" takes up
    _voiced: bool = False
    _omni_ready: bool = False
    _voice_expected_by: float = math.inf

    def at(self, stage: Stage) -> Reply | None:
        """The reply, if it is at this stage."""
        return self.reply if self.reply and self.reply.stage is stage else None

    @property
    def due(self) -> float | None:
        if reply := self.at(Stage.RELEASED):
            awaits_model = not (reply.written or reply.handed_over)
            return reply.progress_at + (self.writing_s if awaits_model else STALLED_S)
        return None

    @property
    def untold(self) -> list[replies.AnnouncementRequested]:
        saying = [self.reply.unasked] if self.reply and self.reply.unasked else []
        waiting = (entry.announcement for entry in saying + self.floor.waiting)
        return [announcement for announcement in waiting if announcement.fresh_for_s >= LASTING_S]

    def answer(self, reply_id: str, turn_id: str, text: str, now: float, spoken: bool) -> Reply:
        cut = self.last_cut
        if cut and cut.written and cut.rest and words.is_go_on(text):
            rest = Reply(reply_id, now, turn_id, notice=cut.notice or bool(cut.results))
            return self._open(rest, now, saying=cut.rest)
        for_omni = spoken and self._omni_ready and self._voiced  # it takes no text, only sound
        return self._open(Reply(reply_id, now, turn_id, question=text, for_omni=for_omni), now)

    def announce_next(self, now: float, urgent_only: bool) -> bool:
        """Whether there was anything to say."""
        awaited = now < self._voice_expected_by
        if (awaited and not self._voiced) or not (entry := self.floor.take(now, urgent_only)):
            return False
        self.cut(now)
        text = entry.announcement.text
        question = text if entry.announcement.is_prompt else None
        reply = Reply(self.conversation.unused_id, now, question=question, unasked=entry)
        reply.handed_over, reply.notice = entry.announcement.for_omni, entry.announcement.notice
        self.release(self._open(reply, now, saying=text), now)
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

    def cut(self, now: float, for_good: bool = False) -> None:
        """An announcement that had hardly begun is said again later, unless it is cut for good."""
        if not (reply := self.reply):
            return
        self.emit(replies.ReplyCancelled(reply_id=reply.id))
        unheard_remark = reply.unasked and reply.handed_over and not reply.audible
        if reply.stage is Stage.GUESSED or unheard_remark:
            self.reply = None
            return
        if reply.unasked and reply.hardly_begun and not (for_good or reply.handed_over):
            self.floor.put_back(reply.unasked)
        elif reply.unasked:
            self.on_told(reply.unasked.announcement)
        self._end(reply, now, interrupted=True)

    def follow(self, event: Event, now: float) -> None:
        """Take note of what the other services have done with the reply."""
        if not (reply := self.reply) or getattr(event, "reply_id", None) != reply.id:
            return
        reply.progress_at = now
        match event:
            case replies.ReplyText():
                reply.text += event.text
                reply.stages.setdefault("first_text", now)
            case CallsRequested():
                reply.requested = event
                reply.notice |= event.final and bool(reply.text)  # set words, such as a refusal
            case replies.ReplyHandedOver():
                reply.handed_over = True
            case replies.ReplyHandedBack():
                self._take_back(reply, now)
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
        """Move a released reply along. Only now that its turn stands are its calls run."""
        if not (reply := self.at(Stage.RELEASED)):
            return
        if reply.requested and not reply.written:
            self._run_calls(reply, reply.requested, now)
        if reply.written and not reply.results and self.runner.has_run_for(reply.turn_id):
            # The user went on, and the whole turn asks for nothing: its first half is taken back.
            self.runner.run((), reply.turn_id or reply.id, reply.id)
            self.emit(CallsFinished(reply_id=reply.id, results=()))
        if (due := self.due) is not None and now >= due:
            self._give_up(reply, now)
        if reply is self.reply and reply.written and not self._voiced:
            self._trace(reply, max(reply.stages.get("first_text", now), reply.stages["release"]))
            self._end(reply, now, interrupted=False)

    def set_voiced(self, voiced: bool, now: float) -> None:
        """Without a voice, a reply is delivered as soon as it is written."""
        if voiced or self._voice_expected_by == math.inf:
            self._voice_expected_by = now + self.voice_wait_s
        if (
            self._voiced
            and not voiced
            and self.reply
            and (self.reply.audible or self.reply.unasked)
        ):
            self.cut(now)
        self._voiced = voiced

    def set_omni_ready(self, ready: bool, now: float) -> None:
        self._omni_ready = ready
        if not ready and self.reply and self.reply.handed_over:
            self._take_back(self.reply, now)

    def player_restarted(self, now: float) -> None:
        """The reply's sound went with the process."""
        if self.reply:
            self._take_back(self.reply, now)

    def writer_restarted(self, now: float) -> None:
        """The model's half of the reply went with the process: keep what came, or ask again."""
        if (reply := self.reply) and not (reply.written or reply.handed_over):
            if reply.audible or reply.results:
                self._finish_writing(reply, "", now)
            else:
                self._start_over(reply, now)

    def writer_away(self, now: float) -> None:
        """Its machine is out of reach. An apology now is better than an answer when it is back."""
        if (reply := self.at(Stage.RELEASED)) and not (reply.written or reply.handed_over):
            self._apologise(reply, "" if reply.text else UNWRITTEN, now)

    def _open(self, reply: Reply, now: float, saying: str = "") -> Reply:
        self.reply = reply
        reply.stages["request"] = now
        self.emit(
            replies.ReplyOpened(
                reply_id=reply.id,
                turn_id=reply.turn_id,
                question=reply.question,
                for_omni=reply.for_omni,
                chime=reply.unasked is not None and reply.unasked.announcement.chime,
            )
        )
        if reply.handed_over:
            self.emit(replies.ReplyHandedOver(reply_id=reply.id))
        elif reply.question is None:
            self._finish_writing(reply, saying, now)
        return reply

    def _take_back(self, reply: Reply, now: float) -> None:
        """No more of its sound will come. If none was heard, it is made again, on this machine."""
        if reply.audible or (reply.unasked and reply.handed_over):
            self.cut(now)
        else:
            reply.for_omni = reply.handed_over = False
            self._start_over(reply, now)

    def _start_over(self, reply: Reply, now: float) -> None:
        """Under a new id, so that nothing left over from the first attempt is taken for it."""
        text, reply.text = reply.text, ""
        reply.id, reply.progress_at, reply.requested = f"{reply.id}+", now, None
        if reply.written:
            reply.question = None
        else:
            reply.results = []  # its calls will be asked for again
        self._open(reply, now, saying=text)
        if reply.stage is Stage.RELEASED:
            self.release(reply, now)

    def _run_calls(self, reply: Reply, requested: CallsRequested, now: float) -> None:
        reply.requested = None
        results = self.runner.run(requested.calls, reply.turn_id or reply.id, reply.id)
        reply.results += results
        if self.is_interpreting():  # from now on, nothing gives way to the user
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
        writer = "omni" if reply.handed_over else "foreground"
        culprit = "tts` or `audio" if reply.written else writer
        self.emit(Notice(text=f"A reply stalled in `{culprit}`. `deskmate logs` should say why."))
        if reply.written:
            self.cut(now, for_good=True)
        elif reply.handed_over:
            self._take_back(reply, now)
        else:
            self._apologise(reply, UNWRITTEN, now)

    def _trace(self, reply: Reply, answered_at: float) -> None:
        if trace := reply.trace(answered_at):
            self.emit(trace)

    def _end(self, reply: Reply, now: float, interrupted: bool) -> None:
        if not interrupted:
            reply.heard = len(reply.text)
            if reply.unasked:
                self.on_told(reply.unasked.announcement)
        if interrupted or not reply.unasked:
            self.last_cut = reply if interrupted else None
        self.reply, self.last = None, reply
        self.conversation.replied(reply, interrupted, now)
