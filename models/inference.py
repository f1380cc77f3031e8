"""Two cores are shared by everything, so each model gets a thread budget and never spin-waits."""

from pathlib import Path

import onnxruntime

from models.store import REFETCH_HINT, ModelError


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
