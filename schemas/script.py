"""What a scripted microphone says, and when: the JSON file named by `microphone_script`."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from schemas.base import Value


class Step(Value):
    """Say `wav`, `wait_s` after a cue. Only sound since the last step ended counts as its reply.

    - `last_step`: the last step's WAV ended, or the script began.
    - `reply_began`: the loudspeaker began to sound, which makes this step a barge-in.
    - `reply_ended`: the loudspeaker sounded and has been quiet since, for all of `wait_s`.
    """

    wav: Path  # of any rate and channels; a relative path starts at the script's folder
    after: Literal["last_step", "reply_began", "reply_ended"] = "last_step"
    wait_s: float = Field(default=1, ge=0, le=3600)
    held_for: Path | None = None  # `wait_s` does not begin until this file exists


class Script(Value):
    """It begins once the other services are ready. After the last step the microphone is silent."""

    version: Literal[1] = 1
    steps: tuple[Step, ...]
    # A step whose reply has not begun after this long is said anyway.
    patience_s: float = Field(default=20, gt=0, le=3600)
