"""One session with the gateway, from `session.created` on: what goes up, and what is let down."""

from schemas.preview import SnapshotRequested
from schemas.usage import Usage, UsageReported
from services.omni.chunker import AudioChunker
from services.omni.output_suppressor import OutputSuppressor
from services.omni.pictures import Pictures
from services.omni.protocol import GatewayMessage, input_append
from services.omni.session_limits import SessionLimits
from services.runtime.service import Publish

USAGE_NAME = "minicpm-o"
REPORT_EVERY_UNITS = 10  # each report has the broker write its state


class GatewaySession:
    def __init__(
        self, lifespan: SessionLimits, with_video: bool, publish: Publish, now: float
    ) -> None:
        self.lifespan = lifespan
        self.units = AudioChunker(now)
        self.pictures = Pictures()
        self.hush = OutputSuppressor()
        self._with_video = with_video
        self._publish = publish
        self._reported = 0

    def next_input(self, now: float, in_conversation: bool) -> str | None:
        if (audio := self.units.take(now)) is None:
            return None
        jpeg = self.pictures.take(now, in_conversation)
        forced = self.hush.send()
        self.lifespan.note_unit(has_frame=jpeg is not None)
        if self._with_video:
            self._publish(SnapshotRequested())
        if self.hush.sent % REPORT_EVERY_UNITS == 0:
            self.report_usage()
        return input_append(self.hush.sent, audio, jpeg, forced)

    def admits(self, delta: GatewayMessage, now: float) -> bool:
        self.lifespan.note_delta(delta)
        return self.hush.admits(delta, now)

    def report_usage(self) -> None:
        seconds, self._reported = self.hush.sent - self._reported, self.hush.sent
        if seconds:
            self._publish(UsageReported(usage=Usage(name=USAGE_NAME, audio_s=seconds)))
