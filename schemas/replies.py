"""What Deskmate says.

Only one reply exists at a time: the last one opened. Text and audio carry its id, and are dropped
when it is cancelled. A reply is written and synthesised at once, but nothing is played or shown
until it is released.
"""

from typing import Literal

from schemas.base import Event
from schemas.conversation import Source


class ReplyOpened(Event):
    """A new reply replaces any earlier one."""

    type: Literal["reply_opened"] = "reply_opened"
    reply_id: str
    turn_id: str | None = None  # the user's turn that it answers; None for an announcement
    question: str | None = None  # for the model; None when the broker supplies the words
    for_omni: bool = False  # hand the reply over to the reply source, unless it is a command
    chime: bool = False  # sound a chime before its words


class ReplyHandedOver(Event):
    """The reply source, `omni`, now sends this reply's text, its audio, and how much was heard."""

    type: Literal["reply_handed_over"] = "reply_handed_over"
    reply_id: str


class ReplyHandedBack(Event):
    """The reply source has sent nothing and never will. The chat model gets the question."""

    type: Literal["reply_handed_back"] = "reply_handed_back"
    reply_id: str


class ReplyText(Event):
    """The next piece of a reply, cut anywhere."""

    type: Literal["reply_text"] = "reply_text"
    reply_id: str
    text: str


class ReplyFinished(Event):
    """No more text will come."""

    type: Literal["reply_finished"] = "reply_finished"
    reply_id: str
    notice: bool = False  # the text is a fixed refusal or question, not the model's own words
    error: str | None = None  # the cause and the fix, when the text is an apology


class ReplyReleased(Event):
    """Play the reply, or carry on from where it was paused."""

    type: Literal["reply_released"] = "reply_released"
    reply_id: str
    over_user: bool = False  # do not duck or halt for the user's voice, as they asked for this


class ReplyPaused(Event):
    """Pause the reply while the broker decides whether the user is interrupting."""

    type: Literal["reply_paused"] = "reply_paused"
    reply_id: str


class ReplyCancelled(Event):
    """Stop writing, synthesising and playing the reply, and flush what is left of it."""

    type: Literal["reply_cancelled"] = "reply_cancelled"
    reply_id: str


class SpeechAudio(Event):
    """The next piece of a reply's sound."""

    type: Literal["speech_audio"] = "speech_audio"
    reply_id: str
    pcm: bytes  # mono little-endian int16; may be empty
    sample_rate: int  # Hz
    last: bool = False


class PlaybackProgress(Event):
    """Sent when a reply's first sample goes out, then ten times a second, and at each halt."""

    type: Literal["playback_progress"] = "playback_progress"
    reply_id: str
    played_s: float  # of the reply's audio; steps back when ducked audio will be played again
    output_latency_s: float = 0
    finished: bool = False


class ReplyHeard(Event):
    """How much of the reply's text has left the loudspeaker."""

    type: Literal["reply_heard"] = "reply_heard"
    reply_id: str
    characters: int  # a prefix of the joined `reply_text`, in whole words
    finished: bool = False


class AnnouncementRequested(Event):
    """Say this when nobody is speaking, unless it has expired by then."""

    type: Literal["announcement_requested"] = "announcement_requested"
    text: str
    is_prompt: bool = False  # `text` is an instruction for the model, not the words themselves
    fresh_for_s: float = 10
    urgent: bool = False  # may be said over the user, who asked to be interrupted
    cause: str | None = None  # a key by which it can be withdrawn while it waits
    sources: tuple[Source, ...] = ()
    chime: bool = False
    notice: bool = False  # keep it out of the model's history
    for_omni: bool = False  # the reply source has the text and audio, and only needs a turn
