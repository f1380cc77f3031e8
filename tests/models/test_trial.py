import json
import shutil

import pytest
from tokenizers import Tokenizer

from models import trial
from services.speech.whisper import Whisper


@pytest.fixture
def whisper(store, tmp_path):
    return shutil.copytree(store.get("whisper-tiny.en"), tmp_path / "whisper")


def test_a_whisper_in_the_older_layout_loads_and_hears(whisper, speak):
    """A stand-in for Systran's models, which date from before timestamps were tokens."""
    file = whisper / "tokenizer.json"
    tokenizer = json.loads(file.read_bytes())
    last = Tokenizer.from_file(str(file)).compile().token_to_id("<|notimestamps|>")
    tokenizer["added_tokens"] = [it for it in tokenizer["added_tokens"] if it["id"] <= last]
    for newer in ("byte_fallback", "ignore_merges"):
        tokenizer["model"].pop(newer, None)
    tokenizer["pre_tokenizer"].pop("use_regex", None)
    file.write_text(json.dumps(tokenizer))
    if (vocabulary := whisper / "vocabulary.json").exists():
        tokens = json.loads(vocabulary.read_bytes())
        vocabulary.with_suffix(".txt").write_text("\n".join(tokens), "utf-8")
        vocabulary.unlink()
    assert trial.load_error("whisper", whisper) is None
    assert "kitchen" in Whisper(whisper).transcribe(speak("The kettle is in the kitchen."))


@pytest.mark.parametrize("file", ["tokenizer.json", "model.bin"])
def test_a_whisper_that_does_not_load_is_found_out(whisper, file):
    (whisper / file).write_text("{}")
    assert trial.load_error("whisper", whisper)


def test_a_gguf_is_loaded_by_llama_cpp(store, tmp_path):
    model = store.get("smollm2-135m")
    assert trial.load_error("gguf", model.parent) is None
    with model.open("rb") as file:
        (tmp_path / "cut.gguf").write_bytes(file.read(2**22))
    assert trial.load_error("gguf", tmp_path)


def test_a_missing_system_library_is_not_blamed_on_the_download(tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text("raise ImportError('libgomp.so.1')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert trial.load_error("gguf", tmp_path) is None
