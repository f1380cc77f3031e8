"""Builds Whisper's two halves as ONNX graphs that take and return their attention caches.

Stock exports encode a whole window at once. With the caches in the caller's hands, the encoder can
take only the newest sound, and the decoder can check many tokens in one pass.
A cache has keys and then values for each layer, each shaped [heads, positions, HEAD_SIZE].
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from models.whisper_weights import Weights

HEAD_SIZE = 64  # in every size of Whisper
ZERO = 128  # weights are unsigned, because AVX2 overflows on products with full signed bytes

_RUNTIME = "com.microsoft"
Operand = str | NDArray[Any]  # a value's name, or a constant


def encoder(weights: Weights) -> bytes:
    """`mel` has two columns for each position, and for the convolutions two before and one after.

    The outputs are the new positions' cache for the encoder, and then their cache for the decoder.
    """
    graph = _Graph(weights)
    x = graph.input("mel", 3)
    for name, stride in (("encoder/conv1", 1), ("encoder/conv2", 2)):
        parameters = weights[f"{name}/weight"], weights[f"{name}/bias"]
        x = graph.gelu(graph.node("Conv", x, *parameters, strides=[stride]))
    x = graph.node("Transpose", graph.node("Squeeze", x, np.array([0])))
    x, bias = graph.add_positions(x, "encoder"), graph.input("bias", 1)
    for layer in weights.layers("encoder"):
        x = graph.feed_forward(graph.self_attention(x, layer, bias), layer)
    x = graph.norm(x, "encoder")
    for layer in weights.layers("decoder"):
        for part in graph.split(graph.linear(x, f"{layer}/attention/linear_1"), 2):
            graph.output(graph.heads(part), 3)
    return graph.serialise()


def decoder(weights: Weights, alignment_heads: Sequence[Sequence[int]]) -> bytes:
    """The outputs are the new tokens' cache, the logits of the `wanted` ones, and the attention of
    the `alignment_heads`, each of which is a layer's number and a head's.
    """
    graph = _Graph(weights)
    x = graph.add_positions(graph.embed(graph.input("tokens", 1, TensorProto.INT64)), "decoder")
    mask, bias = graph.input("mask", 2), graph.input("bias", 1)
    alignments = []
    for index, layer in enumerate(weights.layers("decoder")):
        x, name = graph.self_attention(x, layer, mask), f"{layer}/attention"
        query = graph.linear(graph.norm(x, name), f"{name}/linear_0")
        heard, attention = graph.attend(query, *graph.cache_inputs(name), bias)
        x = graph.feed_forward(graph.node("Add", x, graph.linear(heard, f"{name}/linear_2")), layer)
        if heads := [head for number, head in alignment_heads if number == index]:
            alignments.append(graph.node("Gather", attention, np.array(heads)))
    x = graph.node("Gather", x, graph.input("wanted", 1, TensorProto.INT64))
    graph.output(graph.linear(graph.norm(x, "decoder"), "decoder/embeddings"), 2)
    graph.output(graph.node("Concat", *alignments, axis=0), 3)
    return graph.serialise()


def _quantised(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[Any]]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-9) / 127
    return np.round(matrix / scales[:, None]).astype(np.int8), scales


class _Graph:
    """Each method adds nodes and returns the name of their result, shaped [positions, width]."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def input(self, name: str, rank: int, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def cache_inputs(self, name: str) -> tuple[str, str]:
        return self.input(f"{name}/keys", 3), self.input(f"{name}/values", 3)

    def output(self, name: str, rank: int) -> None:
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * rank))

    def node(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        result = f"value{len(self._nodes)}"
        inputs = [it if isinstance(it, str) else self._constant(it) for it in operands]
        self._nodes.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def split(self, x: str, count: int) -> list[str]:
        parts = [f"value{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(helper.make_node("Split", [x], parts, axis=1))
        return parts

    def embed(self, tokens: str) -> str:
        table, scales = _quantised(self._weights["decoder/embeddings/weight"])
        rows = self.node("Cast", self.node("Gather", table, tokens), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", scales[:, None], tokens))

    def add_positions(self, x: str, half: str) -> str:
        table = self._weights[f"{half}/position_encodings/encodings"]
        positions = self.input("positions", 1, TensorProto.INT64)
        return self.node("Add", x, self.node("Gather", table, positions))

    def linear(self, x: str, name: str) -> str:
        """The runtime quantises all positions on one scale, so each is first normalised."""
        matrix, scales = _quantised(self._weights[f"{name}/weight"])
        peak = self.node("ReduceMax", self.node("Abs", x), axes=[-1])
        peak = self.node("Add", peak, np.array(1e-6, np.float32))
        x = self.node("Div", x, peak)
        unsigned = (matrix.T.astype(np.int16) + ZERO).astype(np.uint8)
        zeros = np.full(len(scales), ZERO, np.uint8)
        x = self.node("DynamicQuantizeMatMul", x, unsigned, scales, zeros, domain=_RUNTIME)
        x, bias = self.node("Mul", x, peak), f"{name}/bias"
        return self.node("Add", x, self._weights[bias]) if bias in self._weights else x

    def norm(self, x: str, name: str) -> str:
        parameters = (self._weights[f"{name}/layer_norm/{it}"] for it in ("gamma", "beta"))
        return self.node("LayerNormalization", x, *parameters)

    def gelu(self, x: str) -> str:
        return self.node("Gelu", x, domain=_RUNTIME)

    def heads(self, x: str) -> str:
        x = self.node("Reshape", x, np.array([0, -1, HEAD_SIZE]))
        return self.node("Transpose", x, perm=[1, 0, 2])

    def attend(self, query: str, keys: str, values: str, bias: str) -> tuple[str, str]:
        """The result, and each head's attention."""
        scaling = {"alpha": HEAD_SIZE**-0.5, "transB": 1, "domain": _RUNTIME}
        scores = self.node("FusedMatMul", self.heads(query), keys, **scaling)
        attention = self.node("Softmax", self.node("Add", scores, bias))
        x = self.node("Transpose", self.node("MatMul", attention, values), perm=[1, 0, 2])
        return self.node("Reshape", x, np.array([0, -1])), attention

    def self_attention(self, x: str, layer: str, bias: str) -> str:
        name = f"{layer}/self_attention"
        query, *new = self.split(self.linear(self.norm(x, name), f"{name}/linear_0"), 3)
        whole = []
        for cached, part in zip(self.cache_inputs(name), map(self.heads, new), strict=True):
            self.output(part, 3)
            whole.append(self.node("Concat", cached, part, axis=1))
        attended, _ = self.attend(query, whole[0], whole[1], bias)
        return self.node("Add", x, self.linear(attended, f"{name}/linear_1"))

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.gelu(self.linear(self.norm(x, f"{layer}/ffn"), f"{layer}/ffn/linear_0"))
        return self.node("Add", x, self.linear(hidden, f"{layer}/ffn/linear_1"))

    def serialise(self) -> bytes:
        graph = helper.make_graph(
            self._nodes, "whisper", self._inputs, self._outputs, self._constants
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
        )

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name
