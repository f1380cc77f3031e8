"""The converter on a tiny SmolLM3 with random weights, laid out as the real one is."""

import json

import gguf
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from models.convert_smollm import convert
from models.trial import load_error

WIDTH, KEY_WIDTH, INNER_WIDTH, LAYERS = 64, 32, 96, 4
WORDS = [*"abcdefgh", "Ġ", "Ċ", "ab", "Ġab"]
ADDED = {"<|im_start|>": True, "<|im_end|>": True, "<think>": False}  # whether each is special
TOKENS = [*WORDS, *ADDED]
TEMPLATE = "{# ─ #}{% for it in messages %}<|im_start|>{{ it.content }}<|im_end|>{% endfor %}"
LAYER_SHAPES = {
    "input_layernorm": (WIDTH,),
    "post_attention_layernorm": (WIDTH,),
    "self_attn.q_proj": (WIDTH, WIDTH),
    "self_attn.k_proj": (KEY_WIDTH, WIDTH),
    "self_attn.v_proj": (KEY_WIDTH, WIDTH),
    "self_attn.o_proj": (WIDTH, WIDTH),
    "mlp.gate_proj": (INNER_WIDTH, WIDTH),
    "mlp.up_proj": (INNER_WIDTH, WIDTH),
    "mlp.down_proj": (WIDTH, INNER_WIDTH),
}


def random_weights():
    shapes = {"embed_tokens": (len(TOKENS), WIDTH), "norm": (WIDTH,)}
    for layer in range(LAYERS):
        shapes |= {f"layers.{layer}.{name}": shape for name, shape in LAYER_SHAPES.items()}
    random = np.random.default_rng(0)
    return {
        f"model.{name}.weight": random.uniform(-1, 1, shape).astype(ml_dtypes.bfloat16)
        for name, shape in shapes.items()
    }


def write_checkpoint(folder, weights):
    config = {
        "model_type": "smollm3",
        "vocab_size": len(TOKENS),
        "max_position_embeddings": 256,
        "hidden_size": WIDTH,
        "intermediate_size": INNER_WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "rms_norm_eps": 1e-6,
        "rope_theta": 5e6,
        "bos_token_id": TOKENS.index("<|im_start|>"),
        "eos_token_id": TOKENS.index("<|im_end|>"),
    }
    tokenizer = {
        "model": {
            "vocab": {word: id for id, word in enumerate(WORDS)},
            "merges": [["a", "b"], ["Ġ", "ab"]],
        },
        "added_tokens": [
            {"id": TOKENS.index(token), "content": token, "special": special}
            for token, special in ADDED.items()
        ],
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "chat_template.jinja").write_text(TEMPLATE, "utf-8")
    for shard in range(2):
        part = dict(list(weights.items())[shard::2])
        save_file(part, folder / f"model-{shard + 1:05}-of-00002.safetensors")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smollm3")
    write_checkpoint(folder, random_weights())
    convert(folder, folder / "model.gguf")
    return folder / "model.gguf"


def test_llama_cpp_loads_it(model):
    assert load_error("gguf", model.parent) is None


def test_each_tensor_of_both_shards_keeps_its_values(model):
    stored = {it.name: it for it in gguf.GGUFReader(model).tensors}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, LAYERS)
    for key, tensor in random_weights().items():
        expected = tensor.astype(np.float32)
        if "q_proj" in key or "k_proj" in key:  # each head's halves are interleaved
            heads = range(0, len(tensor), KEY_WIDTH)
            half = KEY_WIDTH // 2
            expected = expected[[h + i + j for h in heads for i in range(half) for j in (0, half)]]
        found = stored.pop(names.get_name(key, try_suffixes=(".weight",)))
        assert np.abs(gguf.dequantize(found.data, found.tensor_type) - expected).max() < 0.13, key
    assert not stored


def test_the_architecture_the_tokenizer_and_the_template_are_its_own(model):
    fields = {name: field.contents() for name, field in gguf.GGUFReader(model).fields.items()}
    assert fields["general.architecture"] == "smollm3"
    assert fields["tokenizer.chat_template"] == TEMPLATE
    assert fields["tokenizer.ggml.pre"] == "llama-bpe"
    assert fields["tokenizer.ggml.tokens"] == TOKENS
    assert fields["tokenizer.ggml.merges"] == ["a b", "Ġ ab"]
    types = [gguf.TokenType(it).name for it in fields["tokenizer.ggml.token_type"][-4:]]
    assert types == ["NORMAL", "CONTROL", "CONTROL", "USER_DEFINED"]
