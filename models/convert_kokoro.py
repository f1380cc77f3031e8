"""Cuts Kokoro in two, so that sound can be decoded a little at a time."""

import shutil
from pathlib import Path

import onnx

# What passes between the halves, with its rank. The names hold, as the file is pinned.
_BETWEEN = {
    "/encoder/MatMul_1_output_0": 3,  # the phonemes, spread over frames
    "/encoder/Reshape_output_0": 2,  # pitch
    "/encoder/Reshape_1_output_0": 2,  # energy
    # The buzz that is shaped into a voice. Made whole, it keeps its phase from window to window.
    "/decoder/decoder/generator/Squeeze_output_0": 2,
}
_DURATIONS = "/encoder/Clip_output_0"


def convert(source: Path, target: Path) -> None:
    whole = onnx.load(source / "model.onnx")
    graph = whole.graph
    del graph.value_info[:]
    graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * rank)
        for name, rank in (*_BETWEEN.items(), (_DURATIONS, 2))
    )
    extractor = onnx.utils.Extractor(whole)
    encoder = extractor.extract_model(["input_ids", "style", "speed"], [_DURATIONS, *_BETWEEN])
    onnx.save(encoder, target / "encoder.onnx")
    onnx.save(extractor.extract_model([*_BETWEEN, "style"], ["waveform"]), target / "decoder.onnx")
    shutil.copy(source / "tokenizer.json", target)
