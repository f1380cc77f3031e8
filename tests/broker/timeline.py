"""Plays a conversation to the broker's logic on a made-up clock."""

from datetime import datetime, timedelta

from schemas import hearing, replies
from schemas.conversation import History, TurnRecorded
from schemas.system import Heartbeat
from schemas.tool_calls import CallsRequested
from services.broker.saved_state import SavedConversation, SavedState
from services.broker.session import Session
from services.runtime.settings import Settings
from services.tools.registry import to_call

NOON = datetime(2027, 3, 1, 12).astimezone()
STORY = "Once there was a mill. It stood by a river. The miller had a cat. It slept all day."


class Timeline:
    def __init__(
        self, saved=None, services=("audio", "asr", "tts", "vision"), now=0.0, facts=(), **settings
    ):
        saved = saved or SavedState(conversation=SavedConversation(id="talk", began=NOON))
        self.now, self.slept_s, self.segment = now, 0.0, 0
        self.events, self._written = [], {}
        self.pids = dict.fromkeys((*services, "foreground", "background"), 1)
        self._first_segment = None
        self.session = Session(
            Settings(_env_file=None, **settings),
            saved,
            saved.conversation,
            (),
            lambda now: NOON + timedelta(seconds=now + self.slept_s),
            self._emitted,
            now,
            facts,
        )
        self.beat()

    def _emitted(self, event):
        self.events.append(event)
        if isinstance(event, hearing.UserFinishedSpeaking | hearing.SpeechDismissed):
            self._first_segment = None

    @property
    def date(self):
        return NOON + timedelta(seconds=self.now + self.slept_s)

    def send(self, *events):
        for event in events:
            self.session.handle(event, self.now)

    def beat(self):
        self.send(*(Heartbeat(service=s, pid=pid, state="ready") for s, pid in self.pids.items()))

    def restart(self, service):
        self.pids[service] += 1
        self.beat()

    def wait(self, seconds):
        end = self.now + seconds
        while self.now < end:
            due = self.session.due
            self.now = min(end, self.now + 1, end if due is None else max(due, self.now + 1e-6))
            self.session.tick(self.now)
            self.beat()

    def begin(self, maybe_echo=False):
        self.segment += 1
        self._first_segment = self._first_segment or self.segment
        self.send(hearing.UserStartedSpeaking(segment=self.segment, maybe_echo=maybe_echo))

    def _span(self):
        return {"first_segment": self._first_segment or self.segment, "segment": self.segment}

    def partial(self, text):
        self.send(hearing.PartialTranscript(**self._span(), text=text))

    def end(self, text, sounds_over=0.99):
        self.send(
            hearing.UserPaused(segment=self.segment, silence_s=0.05),
            hearing.FinalTranscript(**self._span(), text=text),
            hearing.EndingJudged(segment=self.segment, probability=sounds_over),
        )

    def speak(self, text, sounds_over=0.99, maybe_echo=False):
        """`text` is what the recogniser makes of the whole open turn."""
        self.begin(maybe_echo)
        self.wait(0.3)
        self.end(text, sounds_over)

    def ask(self, text):
        self.speak(text)
        self.wait(0.7)

    def write(self, text, finished=True):
        self._written[self.reply_id] = self._written.get(self.reply_id, "") + text
        self.send(replies.ReplyText(reply_id=self.reply_id, text=text))
        if finished:
            self.send(replies.ReplyFinished(reply_id=self.reply_id))

    def play(self, up_to=None):
        """Play the reply to the end of the words `up_to`, or all of it."""
        text, reply_id = self.reply_text, self.reply_id
        heard = len(text) if up_to is None else text.index(up_to) + len(up_to)
        self.send(
            replies.PlaybackProgress(reply_id=reply_id, played_s=0),
            replies.ReplyHeard(reply_id=reply_id, characters=heard, finished=up_to is None),
        )
        return text

    def into_a_story(self, story=STORY, up_to="It stood"):
        self.ask("Tell me a story.")
        self.write(story)
        self.play(up_to)
        self.wait(2)

    def call(self, *arguments, consent="requested", final=True):
        """Stand in for `foreground`, which has read the turn as these calls."""
        calls = tuple(to_call(it, consent) for it in arguments)
        self.send(CallsRequested(reply_id=self.reply_id, calls=calls, final=final))

    def choose(self, option=0):
        """Answers the question that a tool has just asked. Returns what is said of it."""
        question = next(it.question for it in self.recorded[-1].calls if it.question)
        self.ask("That one.")
        calls = (*question.options[option].calls, *question.then)
        self.send(CallsRequested(reply_id=self.reply_id, calls=calls))
        return self.play()

    def command(self, arguments, text="Do it."):
        """Returns what is said of it."""
        self.ask(text)
        self.call(arguments)
        return self.play()

    def announced(self):
        """Play any announcements to their end, and return their texts."""
        said = []
        while (opened := self.all(replies.ReplyOpened)) and opened[-1].turn_id is None:
            if any(turn.id == self.reply_id for turn in self.recorded):
                break
            said.append(self.play())
        return said

    def listen(self, seconds):
        """Lets time pass, and returns what is announced meanwhile."""
        said = self.announced()
        for _ in range(round(seconds)):
            self.wait(1)
            said += self.announced()
        return said

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def reply_id(self):
        return self.all(replies.ReplyOpened)[-1].reply_id

    @property
    def reply_text(self):
        pieces = [e for e in self.events if isinstance(e, replies.ReplyText)]
        own = "".join(piece.text for piece in pieces if piece.reply_id == self.reply_id)
        return own or self._written.get(self.reply_id, "")

    @property
    def released_questions(self):
        released = {event.reply_id for event in self.all(replies.ReplyReleased)}
        return [e.question for e in self.all(replies.ReplyOpened) if e.reply_id in released]

    @property
    def recorded(self):
        return [event.turn for event in self.all(TurnRecorded)]

    @property
    def history(self):
        return [(turn.role, turn.text) for turn in self.all(History)[-1].turns]

    @property
    def reply_state(self):
        """What the broker last said to do with the current reply."""
        orders = self.all(replies.ReplyReleased | replies.ReplyPaused | replies.ReplyCancelled)
        own = [order.type for order in orders if order.reply_id == self.reply_id]
        return own[-1].removeprefix("reply_") if own else "held"
