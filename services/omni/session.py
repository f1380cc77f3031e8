"""One gateway session, from `session.created` on: the input sent, and the output accepted."""

from schemas.preview import SnapshotRequested
from schemas.usage import Usage, UsageReported
from services.omni.chunker import AudioChunker
from services.omni.output_suppressor import OutputSuppressor
from services.omni.pictures import PictureSelector
from services.omni.protocol import GatewayMessage, input_append
from services.omni.session_limits import SessionLimits
from services.runtime.service import Publish

USAGE_NAME = "minicpm-o"
REPORT_EVERY_UNITS = 10  # not every unit, because each report makes the broker save its state


class GatewaySession:
    def __init__(
        self, limits: SessionLimits, with_video: bool, publish: Publish, now: float
    ) -> None:
        self.limits = limits
        self.chunker = AudioChunker(now)
        self.pictures = PictureSelector()
        self.suppressor = OutputSuppressor()
        self._with_video = with_video
        self._publish = publish
        self._reported = 0

    def next_input(self, now: float, in_conversation: bool) -> str | None:
        if (audio := self.chunker.take(now)) is None:
            return None
        jpeg = self.pictures.take(now, in_conversation)
        forced = self.suppressor.send()
        self.limits.count_unit(has_frame=jpeg is not None)
        if self._with_video:
            self._publish(SnapshotRequested())
        if self.suppressor.sent % REPORT_EVERY_UNITS == 0:
            self.report_usage()
        return input_append(self.suppressor.sent, audio, jpeg, forced)

    def admits(self, delta: GatewayMessage, now: float) -> bool:
        self.limits.count_delta(delta)
        return self.suppressor.admits(delta, now)

    def report_usage(self) -> None:
        seconds, self._reported = self.suppressor.sent - self._reported, self.suppressor.sent
        if seconds:
            self._publish(UsageReported(usage=Usage(name=USAGE_NAME, audio_s=seconds)))
