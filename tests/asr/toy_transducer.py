"""A transducer of a few kilobytes, laid out as sherpa-onnx's LSTM models are. Each word is a tone.

Like a real one, it takes whole chunks only, and gives out nothing of a chunk's look-ahead.
"""

import numpy as np
import onnx
from onnx import numpy_helper, parser

from schemas.hearing import SPEECH_RATE

WORDS = ("I", "want", "twenty", "one", "degrees", ".")
LOOK_AHEAD = 13  # frames, as in Kroko
_BANDS = {word: 30 + 8 * number for number, word in enumerate(WORDS)}
_SIZE = len(WORDS) + 1  # with the blank
_LEAST_LOG_ENERGY = 3.0
_WORD = SPEECH_RATE // 5


def tones(text):
    """Ends exactly where the last word does."""
    mels = np.linspace(*1127 * np.log1p(np.array([20, 7600]) / 700), 82)[1:-1]
    pitches = [700 * np.expm1(mels[_BANDS[word]] / 1127) for word in text.split()]
    phase = 2 * np.pi * np.arange(_WORD) / SPEECH_RATE
    words = [0.4 * np.hanning(_WORD) * np.sin(pitch * phase) for pitch in pitches]
    return np.concatenate([np.zeros(SPEECH_RATE // 3), *words]).astype(np.float32)


def write(folder, chunk=32, written=False, without=None):
    """`written` gives it case and a full stop. `without` names metadata to leave out."""
    folder.mkdir(exist_ok=True)
    pieces = [f"▁{word}" if word != "." else word for word in WORDS]
    if not written:
        pieces = [piece.upper().replace(".", "'") for piece in pieces]
    lines = [f"{piece} {number}\n" for number, piece in enumerate(["<blk>", *pieces])]
    (folder / "tokens.txt").write_text("".join(lines))

    def save(name, graph, weights, **metadata):
        model = parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> toy {graph}')
        model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in weights.items())
        onnx.helper.set_model_props(model, {k: str(v) for k, v in metadata.items() if k != without})
        onnx.save(model, folder / f"{name}-epoch-1.onnx")

    bands = np.zeros((80, _SIZE), np.float32)
    bands[list(_BANDS.values()), range(1, _SIZE)] = 1
    is_word = (np.arange(_SIZE) > 0).astype(np.float32)
    save(
        "encoder",
        f"""(float[N, T, 80] x, float[1, N, 1] h, float[1, N, 1] c)
        => (float[N, U, {_SIZE}] scores, float[1, N, 1] next_h, float[1, N, 1] next_c) {{
            taken = Gather<axis = 1>(x, frames)
            energies = MatMul(taken, bands)
            scores = Sub(energies, least)
            next_h = Identity(h)
            next_c = Identity(c)
        }}""",
        {"frames": np.arange(0, chunk, 4), "bands": bands, "least": _LEAST_LOG_ENERGY * is_word},
        model_type="lstm",
        T=chunk + LOOK_AHEAD,
        decode_chunk_len=chunk,
        num_encoder_layers=1,
        rnn_hidden_size=1,
        d_model=1,
    )
    save(
        "decoder",
        f"""(int64[N, 2] tokens) => (float[N, {_SIZE}] scores) {{
            previous = Gather<axis = 1>(tokens, last)
            scores = Gather(never_twice, previous)
        }}""",
        {"last": np.array(1), "never_twice": np.diag(-100 * is_word)},
        vocab_size=_SIZE,
        context_size=2,
    )
    scores = f"float[N, {_SIZE}]"
    save("joiner", f"({scores} a, {scores} b) => ({scores} sum) {{ sum = Add(a, b) }}", {})
    return folder
