"""Cuts Kokoro in two, so that sound can be decoded a little at a time.

Each layer of the second half is normalised by its mean and variance over time, so a window would
come out up to 8 dB louder or softer than in a whole run. Those statistics therefore become outputs,
and inputs too: measured once on a whole sentence, they can be given for every window.
"""

import shutil
from pathlib import Path

import onnx
from onnx import TensorProto, helper

# These node names are stable, because the model file is pinned.
_DURATIONS = "/encoder/Clip_output_0"
_FRAMES = "/decoder/decoder/decode.3/Div_4_output_0"
# Computed for the whole phrase, so that its phase is continuous.
_EXCITATION = "/decoder/decoder/generator/Squeeze_output_0"


def convert(source: Path, target: Path) -> None:
    whole = onnx.load(source / "model_quantized.onnx")
    del whole.graph.value_info[:]
    whole.graph.value_info.extend(
        [_floats(_DURATIONS, 2), _floats(_FRAMES, 3), _floats(_EXCITATION, 2)]
    )
    extractor = onnx.utils.Extractor(whole)
    encoder = extractor.extract_model(
        ["input_ids", "style", "speed"], [_DURATIONS, _FRAMES, _EXCITATION]
    )
    decoder = extractor.extract_model([_FRAMES, _EXCITATION, "style"], ["waveform"])
    _expose_statistics(decoder.graph)
    onnx.save(encoder, target / "encoder.onnx")
    onnx.save(decoder, target / "decoder.onnx")
    shutil.copy(source / "tokenizer.json", target)


def _expose_statistics(graph: onnx.GraphProto) -> None:
    """Adds the input `given`, and then an input and an output for each statistic, in one order."""
    graph.input.append(helper.make_tensor_value_info("given", TensorProto.BOOL, []))
    for index, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "ReduceMean":
            used = node.output[0]
            given, measured = f"{used}/given", f"{used}/measured"
            node.output[0] = measured
            choice = helper.make_node("Where", ["given", given, measured], [used])
            graph.node.insert(index + 1, choice)
            graph.input.append(_floats(given, 3))
            graph.output.append(_floats(measured, 3))


def _floats(name: str, rank: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * rank)
