"""The one list of events."""

from typing import get_args

from schemas import (
    conversation,
    hearing,
    jobs,
    page,
    preview,
    replies,
    system,
    translation,
    triggers,
    usage,
    vision,
)
from schemas.base import Event

AnyEvent = (
    hearing.UserStartedSpeaking
    | hearing.UserAudio
    | hearing.UserPaused
    | hearing.PartialTranscript
    | hearing.FinalTranscript
    | hearing.EndingJudged
    | hearing.UserFinishedSpeaking
    | hearing.SpeechDismissed
    | hearing.UserTyped
    | replies.ReplyOpened
    | replies.ReplyText
    | replies.ActionUnderstood
    | replies.ReplyFinished
    | replies.ReplyReleased
    | replies.ReplyPaused
    | replies.ReplyCancelled
    | replies.SpeechAudio
    | replies.PlaybackProgress
    | replies.ReplyHeard
    | replies.AnnouncementRequested
    | conversation.TurnRecorded
    | conversation.History
    | conversation.TurnTraced
    | triggers.TriggersChanged
    | vision.PersonCountChanged
    | vision.PoseStateChanged
    | vision.HandRaised
    | vision.RepetitionCompleted
    | vision.PostureResetRequested
    | translation.TranslateModeChanged
    | translation.TranslationChunk
    | translation.TranslationFailed
    | jobs.JobRequested
    | jobs.JobCancelled
    | jobs.JobFinished
    | jobs.JobsChanged
    | jobs.CancelRequested
    | usage.UsageReported
    | usage.UsageChanged
    | page.PageServed
    | preview.PreviewRequested
    | preview.PreviewFrame
    | system.Ping
    | system.Heartbeat
    | system.StateRequested
    | system.Notice
)

EVENTS: dict[str, type[Event]] = {event.topic(): event for event in get_args(AnyEvent)}
