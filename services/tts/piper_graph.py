"""Cuts a Piper model in two, so that sound can be decoded a little at a time."""

import hashlib
from pathlib import Path

import onnxruntime

from models.store import Store

ENCODER = "encoder.onnx"  # phoneme ids -> latent frames, and the frames that each id lasts
DECODER = "decoder.onnx"  # latent frames -> samples
_VERSION = 2


def halves(model: Path, store: Store) -> Path:
    with model.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return store.derived(f"piper-halves-v{_VERSION}-{digest}", lambda into: _cut(model, into))


def _cut(model: Path, into: Path) -> None:
    # Imported here, as a warm start has no use for it.
    import onnx
    from google.protobuf.message import DecodeError

    try:
        whole = onnx.load(model)
        graph = whole.graph
        (latent,) = (node.input[0] for node in graph.node if "dec.conv_pre.weight" in node.input)
        (durations,) = (node.output[0] for node in graph.node if node.op_type == "Ceil")
    except (DecodeError, ValueError):
        raise ValueError("it is not a VITS model as Piper exports them") from None
    for name in (latent, durations):
        graph.value_info.append(
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, None, None])
        )
    inputs = [value.name for value in graph.input]
    speaker = [name for name in inputs if name == "sid"]
    extractor = onnx.utils.Extractor(whole)
    encoder = extractor.extract_model(inputs, [latent, durations])
    _save_simplified(encoder.SerializeToString(), into / ENCODER)
    onnx.save(extractor.extract_model([latent, *speaker], [graph.output[0].name]), into / DECODER)


def _save_simplified(model: bytes, file: Path) -> None:
    """With its constants folded, which halves every later load. It still suits any processor."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(file)
    try:
        onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise ValueError(f"{error!s:.200}") from error
