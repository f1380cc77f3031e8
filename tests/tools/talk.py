"""Types to the real fast path and the real broker logic, on a made-up clock and with no model."""

from functools import cache

from schemas import hearing, replies
from schemas.system import StateRequested
from schemas.tool_calls import CallsFinished, CallsRequested
from services.foreground.fast_path import FastPath
from services.foreground.table_mirror import TableMirror
from services.runtime.clocks import in_local_zone
from tests.broker.timeline import Timeline

MODEL = "(The model answers.)"

fast_path = cache(FastPath)


class Talk(Timeline):
    def __init__(self, embedder, **options):
        self._view, self._fast_path, self._typed = TableMirror(), fast_path(embedder), 0
        self.calls, self.plan = (), None
        super().__init__(**options)
        self.send(StateRequested())

    def _emitted(self, event):
        super()._emitted(event)
        self._view.handle(event)

    @property
    def state(self):
        return self._view.state(in_local_zone(self.date), None)

    def say(self, text):
        """Returns the reply."""
        self.wait(0.001)
        self._typed += 1
        turn_id = f"t{self._typed}"
        self.send(hearing.UserTyped(turn_id=turn_id, text=text))
        reply_id, start = self.reply_id, len(self.events)
        self.plan = plan = self._fast_path.plan(
            text, self._view.state(in_local_zone(self.date), turn_id)
        )
        if plan.say:
            self.send(replies.ReplyText(reply_id=reply_id, text=plan.say))
        if plan.calls is not None:
            self.send(CallsRequested(reply_id=reply_id, calls=plan.calls, final=not plan.for_model))
        if not any(isinstance(it, replies.ReplyFinished) for it in self.events[start:]):
            self.send(replies.ReplyText(reply_id=reply_id, text=MODEL if plan.for_model else ""))
            self.send(replies.ReplyFinished(reply_id=reply_id, notice=not plan.for_model))
        self.send(replies.ReplyHeard(reply_id=reply_id, characters=0, finished=True))
        finished = [it for it in self.events[start:] if isinstance(it, CallsFinished)]
        self.calls = finished[0].results if finished else ()
        # The reply may have been erased from the record, so it is pieced together as it was said.
        texts = [it.text for it in self.events[start:] if isinstance(it, replies.ReplyText)
                 and it.reply_id == reply_id]  # fmt: skip
        ended = any(result.question for result in self.calls)
        return "".join([plan.say, *texts, MODEL if plan.for_model and not ended else ""])
