"""The converters, run afresh on the publishers' smallest weights."""

import hashlib
import json

import ctranslate2
import gguf
import pytest

from models.catalogue import CATALOGUE

# Of the model.bin that `ct2-transformers-converter --quantization int8` 4.9.5 writes with torch.
STOCK_WHISPER_TINY = "4db7f7aa3b50951377de932d9ad80a59d5bcb8348fcdadf66ea0e976ef343f7a"


@pytest.fixture
def converted(store, tmp_path):
    def converted(name):
        source = CATALOGUE[name].sources[-1]
        source.convert(store.derived(f"original-{source.sha256[:16]}", source.fetch), tmp_path)
        return tmp_path

    return converted


def test_whisper_equals_the_stock_conversion(converted):
    folder = converted("whisper-tiny")
    assert hashlib.sha256((folder / "model.bin").read_bytes()).hexdigest() == STOCK_WHISPER_TINY
    assert ctranslate2.models.Whisper(str(folder)).is_multilingual
    config = json.loads((folder / "config.json").read_text())
    tokens = json.loads((folder / "vocabulary.json").read_text())
    assert [tokens[id] for id in config["lang_ids"][:3]] == ["<|en|>", "<|zh|>", "<|de|>"]
    assert [tokens[id] for id in config["suppress_ids_begin"]] == ["Ġ", "<|endoftext|>"]
    assert tokens.index("<|startoftranscript|>") in config["suppress_ids"]


def test_smollm_equals_the_cached_model_that_the_chat_tests_talk_to(converted, store):
    def tensors(file):
        return {
            t.name: (t.tensor_type.name, hash(t.data.tobytes()))
            for t in gguf.GGUFReader(file).tensors
        }

    fresh = tensors(converted("smollm2-135m") / "model.gguf")
    assert fresh == tensors(store.get("smollm2-135m"))
    assert (fresh["token_embd.weight"][0], fresh["blk.0.attn_q.weight"][0]) == ("Q8_0", "Q4_0")
