"""The safetensors of SmolLM2 or SmolLM3 to a Q4_0 GGUF, holding one tensor in memory at a time."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Kind
from gguf import TokenType
from numpy.typing import NDArray
from safetensors import safe_open
from tqdm import tqdm

ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class _Family:
    name: str
    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str  # llama.cpp's name for the way that text is split into words


_FAMILIES = {  # by the configuration's `model_type`
    "llama": _Family("SmolLM2-Instruct", gguf.MODEL_ARCH.LLAMA, "smollm"),
    # Every fourth layer has no rotary embedding, which llama.cpp knows from the architecture.
    "smollm3": _Family("SmolLM3", gguf.MODEL_ARCH.SMOLLM3, "llama-bpe"),
}


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    family = _FAMILIES[config["model_type"]]
    names = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[family.architecture])
    writer.add_name(family.name)
    _describe_network(writer, config)
    _describe_tokenizer(writer, source, config)
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_chat_template(_chat_template(source))
    tensors = list(_tensors(source))
    for _, key, shape in tensors:
        kind = _kind(key, shape)
        size = math.prod(gguf.quant_shape_to_byte_shape(shape, kind))
        name = names.get_name(key, try_suffixes=(".weight",))
        writer.add_tensor_info(str(name), shape, np.dtype(np.float32), size, kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for file, key, shape in tqdm(tensors, desc=target.name, unit="tensor", disable=None):
        with safe_open(file, "numpy") as weights:  # afresh, or every page read stays resident
            tensor = _in_llama_order(key, weights.get_tensor(key), config)
        writer.write_tensor_data(_quantize(tensor, _kind(key, shape)))
    writer.close()


def _tensors(source: Path) -> Iterator[tuple[Path, str, list[int]]]:
    """The file, key and shape of each tensor, in the order in which they are stored."""
    for file in sorted(source.glob("model*.safetensors")):
        with safe_open(file, "numpy") as weights:
            for key in weights.offset_keys():
                yield file, key, weights.get_slice(key).get_shape()


def _kind(key: str, shape: list[int]) -> Kind:
    if len(shape) == 1:
        return Kind.F32
    # The embedding is also the output layer. At 4 bits the 1.7B wrote 6% faster, but started no
    # sooner and changed its likeliest token at 9 of 110 places.
    return Kind.Q8_0 if "embed_tokens" in key else Kind.Q4_0


def _quantize(tensor: NDArray[Any], kind: Kind) -> NDArray[Any]:
    pieces = np.split(tensor, range(ROWS_AT_ONCE, len(tensor), ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(piece.astype(np.float32), kind) for piece in pieces])


def _in_llama_order(key: str, tensor: NDArray[Any], config: dict[str, Any]) -> NDArray[Any]:
    """Rotary embedding pairs a head's two halves in the source, but neighbours in llama.cpp."""
    if not key.endswith(("q_proj.weight", "k_proj.weight")):
        return tensor
    head_size = config["hidden_size"] // config["num_attention_heads"]
    halves = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1])
    return halves.swapaxes(1, 2).reshape(tensor.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(ids, key=ids.__getitem__)
    # llama.cpp leaves control tokens out of a reply, but must see tags such as <think> to parse it.
    types = {
        token["content"]: TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
        for token in added
    }
    merges = [it if isinstance(it, str) else " ".join(it) for it in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _chat_template(source: Path) -> str:
    if (file := source / "chat_template.jinja").exists():
        return file.read_text("utf-8")
    return str(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])
