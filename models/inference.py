"""Two cores are shared by everything, so each model gets a thread budget and never spin-waits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnxruntime

from models.store import REFETCH_HINT, ModelError


class Cancelled(Exception):
    """The inference was stopped through its `Cancellation`."""


class Cancellation:
    """Lets another thread stop an inference between two of its operators."""

    def __init__(self) -> None:
        self._options = onnxruntime.RunOptions()

    def cancel(self) -> None:
        self._options.terminate = True

    def run(self, session: onnxruntime.InferenceSession, inputs: Mapping[str, Any]) -> list[Any]:
        try:
            return list(session.run(None, inputs, self._options))
        except Exception:  # onnxruntime's errors share no narrower base
            if self._options.terminate:
                raise Cancelled from None
            raise


def onnx_session(model: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it keeps 36 MB for the pose model, and saves no time
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ModelError(
            f"{model if isinstance(model, Path) else 'A model'} cannot be loaded: {error!s:.400} "
            f"{REFETCH_HINT} If the file is your own, replace it."
        ) from error
