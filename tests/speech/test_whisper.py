from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest

from models.inference import Cancellation, Cancelled
from models.whisper_weights import Weights
from schemas.hearing import SPEECH_RATE
from services.broker.turn_taking.words import reads_finished
from services.speech.alignment import best_path
from services.speech.whisper import LOOKAHEAD_S, POSITION, Whisper
from services.text.words import normalise

SENTENCE = "The kettle is in the kitchen, and the cups are on the shelf beside the window."


@pytest.fixture(scope="module")
def whisper(store):
    return Whisper(store.get("whisper-base.en"), cache=store)


def test_speech_encoded_a_little_at_a_time_is_heard_whole(whisper, speak):
    speech, encoding = speak(SENTENCE), None
    for end in (*range(SPEECH_RATE, len(speech), SPEECH_RATE // 2), len(speech)):
        encoding = whisper.encode(speech[:end], encoding)
    text = whisper.decode(encoding).words
    assert normalise(text) == normalise(SENTENCE) and reads_finished(text)


def test_only_the_end_of_the_same_speech_is_encoded_again(whisper, speak):
    speech = speak(SENTENCE)
    earlier = whisper.encode(speech[:-SPEECH_RATE])

    def positions_reused(sound):
        old = earlier.positions.for_decoder
        new = whisper.encode(sound, earlier).positions.for_decoder[:, :, : old.shape[2]]
        return (old == new).all(axis=(0, 1, 3)).sum()

    final_s = len(earlier.speech) / SPEECH_RATE - LOOKAHEAD_S
    assert positions_reused(speech) == round(final_s * SPEECH_RATE / POSITION) > 0
    assert positions_reused(speech[::-1].copy()) == 0


def test_a_draft_does_not_change_the_words(whisper, speak):
    encoding = whisper.encode(speak(SENTENCE))
    tokens = whisper.decode(encoding).tokens
    wrong = (*tokens[:4], tokens[0], *tokens[5:])
    for draft in (tokens, tokens[:5], wrong, tokens[::-1], tokens * 2):
        assert whisper.decode(encoding, draft=draft).tokens == tokens


def test_a_cancelled_call_stops_and_spoils_no_later_one(whisper, speak, capfd):
    speech, cancellation = speak(SENTENCE), Cancellation()
    encoding = whisper.encode(speech, cancellation=cancellation)
    before = whisper.decode(encoding, cancellation=cancellation)
    cancellation.cancel()
    with pytest.raises(Cancelled):
        whisper.encode(speech, cancellation=cancellation)
    with pytest.raises(Cancelled):
        whisper.decode(encoding, cancellation=cancellation)
    assert whisper.decode(encoding) == before
    assert not capfd.readouterr().err


@pytest.mark.parametrize("length", [3, 40, 100_000])
def test_weights_that_are_cut_short_are_refused(store, tmp_path, length):
    with (store.get("whisper-tiny.en") / "model.bin").open("rb") as whole:
        (tmp_path / "model.bin").write_bytes(whole.read(length))
    with pytest.raises(ValueError, match="damaged"):
        Weights(tmp_path / "model.bin")


@pytest.mark.parametrize("seed", range(20))
def test_no_path_scores_more_than_the_best(seed):
    rows, columns = 4, 6
    scores = np.random.default_rng(seed).normal(size=(rows, columns))

    def total(starts):
        """A row ends just before the next one starts, or where it starts if that scores more."""
        last = scores[-1, starts[-1] :].sum()
        return last + sum(
            max(row[start : stop + 1].sum(), row[start:stop].sum() if stop > start else -np.inf)
            for row, (start, stop) in zip(scores, pairwise(starts), strict=False)
        )

    every = ((0, *rest) for rest in combinations_with_replacement(range(columns), rows - 1))
    assert total(best_path(scores)) == pytest.approx(max(map(total, every)))
