import pytest

from models.inference import onnx_session
from models.store import ModelError


def test_a_damaged_model_is_named_with_the_fix(store, tmp_path):
    damaged = tmp_path / "vad.onnx"
    damaged.write_bytes(store.get("silero-vad").read_bytes()[:100_000])
    with pytest.raises(ModelError, match=r"(?s)vad.onnx cannot be loaded.*models fetch"):
        onnx_session(damaged)
