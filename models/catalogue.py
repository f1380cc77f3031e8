"""Every model that can be fetched by name. An entry's sources are tried in order."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from models.javascript import Npm, Release
from models.languages import LANGUAGES
from models.sources import Hub, Source, Url, Wheel

KOKORO = "kokoro"

# The commit that each file with a checksum was tested at.
_REVISIONS = {
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-tiny.en": "87c7102498dcde7456f24cfd30239ca606ed9063",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-base.en": "911407f4214e0e1d82085af863093ec0b66f9cd6",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-small.en": "e8727524f962ee844a7319d92be39ac1bd25655a",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "rhasspy/piper-voices": "787e2bde51f316fdd6727dbe37b765f37c766413",
    "onnx-community/Kokoro-82M-v1.0-ONNX": "1939ad2a8e416c0acfeecc08a694d14ef25f2231",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
}


@dataclass(frozen=True)
class Model:
    name: str
    purpose: str
    licence: str
    sources: tuple[Source, ...]
    file: str | None = None  # a pattern for the one file that callers want; else the folder
    system_suffix: str = ""  # for a chat model, added to the system message
    shifts_cache: bool = True  # whether llama.cpp can move its cached tokens after a trim


def _pinned(source: Hub) -> Hub:
    """Other files of a repository, such as a new voice, may be younger than its commit here."""
    return replace(source, revision=_REVISIONS[source.repository]) if source.sha256 else source


def _convert_whisper(source: Path, target: Path) -> None:
    from models.convert_whisper import convert

    convert(source, target)


def _convert_smollm(source: Path, target: Path) -> None:
    from models.convert_smollm import convert

    convert(source, target / "model.gguf")


def _convert_kokoro(source: Path, target: Path) -> None:
    from models.convert_kokoro import convert

    convert(source, target)


def _whisper(size: str, ready_mb: int | None, original_mb: int, sha256: str | None = None) -> Model:
    vocabulary = "vocabulary.json" if size == "large-v3" else "vocabulary.txt"
    ready = Hub(
        f"Systran/faster-whisper-{size}",
        ("model.bin", "config.json", "tokenizer.json", vocabulary),
        megabytes=ready_mb or 0,
        loader="whisper",
    )
    original = Hub(
        f"openai/whisper-{size}",
        ("model.safetensors", "config.json", "generation_config.json", "tokenizer.json"),
        megabytes=original_mb,
        sha256=sha256,
        convert=_convert_whisper,
    )
    purpose = "English speech recognition" if size.endswith(".en") else "speech recognition"
    sources = (ready, _pinned(original)) if ready_mb else (_pinned(original),)
    return Model(f"whisper-{size}", purpose, "MIT", sources)


def _kroko(code: str, megabytes: int) -> Model:
    source = Hub(
        f"csukuangfj/sherpa-onnx-streaming-zipformer-{code}-kroko-2025-08-06",
        ("encoder.onnx", "decoder.onnx", "joiner.onnx", "tokens.txt"),
        megabytes=megabytes,
    )
    purpose = f"{LANGUAGES[code].name} speech recognition"
    return Model(f"kroko-{code}", purpose, "CC-BY-SA", (source,))


def _smollm(size: str, original_mb: int, sha256: str, *ready: Source) -> Model:
    original = Hub(
        f"HuggingFaceTB/SmolLM2-{size}-Instruct",
        ("model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"),
        megabytes=original_mb,
        sha256=sha256,
        convert=_convert_smollm,
    )
    sources = (*ready, _pinned(original))
    return Model(f"smollm2-{size.lower()}", "chat", "Apache-2.0", sources, "*.gguf")


def _chart_js(version: str, sha256: str) -> Model:
    script = "dist/chart.umd.min.js"
    release = f"https://github.com/chartjs/Chart.js/releases/download/v{version}"
    sources = (
        Npm(f"chart.js@{version}", script, megabytes=2, sha256=sha256),
        Release(f"{release}/chart.js-{version}.tgz", script, megabytes=2, sha256=sha256),
    )
    return Model("chart.js", "charts on the page", "MIT", sources, "*.js")


_VOICE_NAME = re.compile(r"[a-z]{2,3}_[A-Z]{2}-\w+-(x_low|low|medium|high)")
_VOICE_MEGABYTES = {"x_low": 28, "low": 64, "medium": 64, "high": 114}


def _voice(name: str, sha256: str | None = None) -> Model:
    locale, speaker, quality = name.split("-")
    path = f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
    source = Hub(
        "rhasspy/piper-voices",
        (path, f"{path}.json"),
        megabytes=_VOICE_MEGABYTES[quality],
        sha256=sha256,
    )
    return Model(name, "voice", "see its MODEL_CARD", (_pinned(source),), "*.onnx")


_KOKORO_REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
_KOKORO_VOICE_NAME = re.compile(rf"{KOKORO}-[a-z][fm]_[a-z]+")


def _kokoro_voice(name: str) -> Model:
    source = Hub(_KOKORO_REPOSITORY, (f"voices/{name.partition('-')[2]}.bin",), megabytes=1)
    return Model(name, "voice", "Apache-2.0", (source,), "*.bin")


_KOKORO = Hub(
    _KOKORO_REPOSITORY,
    ("onnx/model_quantized.onnx", "tokenizer.json"),  # a tenth quicker than floats, in half the RAM
    megabytes=92,
    sha256="fbae9257e1e05ffc727e951ef9b9c98418e6d79f1c9b6b13bd59f5c9028a1478",
    convert=_convert_kokoro,
)
_SMOLLM3_READY = Hub(
    "ggml-org/SmolLM3-3B-GGUF", ("SmolLM3-Q4_K_M.gguf",), megabytes=1915, loader="gguf"
)
_SMOLLM3 = Hub(
    "HuggingFaceTB/SmolLM3-3B",
    (
        "model-00001-of-00002.safetensors",
        "model-00002-of-00002.safetensors",
        "config.json",
        "tokenizer.json",
        "chat_template.jinja",
    ),
    megabytes=6167,
    sha256="e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
    later_sha256=("6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",),
    convert=_convert_smollm,
)
_SILERO = Wheel(
    "silero-vad==6.3",
    "silero_vad/data/silero_vad.onnx",
    megabytes=7,
    sha256="f6f4407b41e05e277e7f5cfd9b9ae957b1dfe763c6076a934734c0b448e09b31",
)
_SMART_TURN = Wheel(
    "pipecat-ai==1.19.0",
    "pipecat/audio/turn/smart_turn/data/smart-turn-v3.2-cpu.onnx",
    megabytes=13,
    sha256="2bb026316b14a660486a75b1733cd3fbab8c2fd0314dc9af7be49f8cca967e4f",
)
_MINILM = Hub(
    "Xenova/all-MiniLM-L6-v2",
    ("onnx/model_quantized.onnx", "tokenizer.json"),
    megabytes=24,
    sha256="afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)
_YOLO = Url(
    "https://github.com/ultralytics/assets/releases/download/v8.3.0/yolo11n-pose.onnx",
    megabytes=12,
    sha256="93e2866b0ce678f99b4dd88af0c12e9ea2edf079a361dc2ecbc6226b77ff6408",
)

_MODELS = (
    Model("silero-vad", "voice activity", "MIT", (_SILERO,), "*.onnx"),
    Model("smart-turn", "end of turn", "BSD-2-Clause", (_SMART_TURN,), "*.onnx"),
    _whisper("tiny", 78, 154, "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395"),
    _whisper(
        "tiny.en", 78, 154, "db59695928ded6043adaef491a53ef4e12da9611184d77c53baa691a60b958ad"
    ),
    _whisper("base", 148, 293, "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b"),
    _whisper(
        "base.en", 148, 293, "d4dd5542fd6a1d35639e21384238f3bfe6c557c849d392b5905d33ee29e71db5"
    ),
    _whisper("small", 486, 969, "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b"),
    _whisper(
        "small.en", 486, 969, "6014ac49b506df900f66f4aca6b0801eed7245594ace97bcaf73e0ae5b863066"
    ),
    _whisper("medium", 1530, 3060),
    _whisper("medium.en", 1530, 3060),
    _whisper("large-v3", 3090, 3090),
    _whisper("large-v3-turbo", None, 1620),
    _kroko("en", 71),
    _kroko("de", 71),
    _kroko("es", 156),
    _kroko("fr", 71),
    _smollm("135M", 271, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"),
    _smollm(
        "360M",
        726,
        "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
        Hub(
            "HuggingFaceTB/SmolLM2-360M-Instruct-GGUF",
            ("smollm2-360m-instruct-q8_0.gguf",),
            megabytes=386,
            loader="gguf",
        ),
    ),
    _smollm(
        "1.7B",
        3425,
        "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
        Hub(
            "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF",
            ("smollm2-1.7b-instruct-q4_k_m.gguf",),
            megabytes=1056,
            loader="gguf",
        ),
    ),
    Model(
        "smollm3-3b",
        "chat",
        "Apache-2.0",
        (_SMOLLM3_READY, _pinned(_SMOLLM3)),
        "*.gguf",
        # Otherwise its template opens with the date, so each midnight would empty the cache.
        system_suffix=" /system_override",
        shifts_cache=False,  # a shift also rotates the keys of its layers that have no positions
    ),
    _voice(
        "en_US-ljspeech-medium", "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22"
    ),
    _voice("en_US-john-medium", "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988"),
    _voice("en_US-kristin-medium"),
    _voice("en_GB-cori-high", "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903"),
    Model(KOKORO, "speech synthesis", "Apache-2.0", (_pinned(_KOKORO),)),
    *(_kokoro_voice(f"{KOKORO}-{name}") for name in ("af_heart", "am_michael", "bf_emma")),
    Model("minilm", "sentence embeddings", "Apache-2.0", (_pinned(_MINILM),)),
    Model("yolo11n-pose", "people and poses", "AGPL-3.0", (_YOLO,), "*.onnx"),
    _chart_js("4.6.4", "372b48e7d4d88925b6209150e6089664f6fa8665bddf265d9996498c4d9f1f2f"),
)
CATALOGUE = {model.name.lower(): model for model in _MODELS}


def find(name: str) -> Model | None:
    """There are too many voices to list, but a voice's name says where it is."""
    if model := CATALOGUE.get(name.lower()):
        return model
    if _KOKORO_VOICE_NAME.fullmatch(name.lower()):
        return _kokoro_voice(name.lower())
    return _voice(name) if _VOICE_NAME.fullmatch(name) else None
