import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.hearing import SPEECH_RATE, FinalTranscript
from services.asr.open_turn import COMMIT_PAST, OpenTurn, PartialRate, Purpose
from services.asr.phrases import MAX_PHRASE_LENGTH, Phrases

PIECE = SPEECH_RATE // 2
RATE = PartialRate(every_s=0.4, share=0.5)


def drain(turn):
    """A recogniser that writes one mark for each sample, so that a lost or doubled one shows."""
    while job := turn.next_job(others_running=False):
        yield job, turn.finish(job, "x" * len(job.speech))


@given(st.lists(st.integers(1, 50), min_size=1, max_size=6))
def test_every_sample_is_recognised_once_and_the_final_piece_stays_short(segments):
    turn, noise = OpenTurn(RATE), np.random.default_rng(0)
    for segment, pieces in enumerate(segments):
        for _ in range(pieces):
            turn.add(segment, noise.random(PIECE, np.float32))
            list(drain(turn))
        turn.pause()
        ((job, final),) = drain(turn)
    assert isinstance(final, FinalTranscript)
    assert final.text.count("x") == PIECE * sum(segments)
    assert len(job.speech) <= COMMIT_PAST


def test_speech_that_began_as_the_turn_closed_opens_the_next():
    turn = OpenTurn(RATE)
    turn.add(1, np.ones(SPEECH_RATE, np.float32))
    turn.add(2, np.ones(PIECE, np.float32))
    stale = turn.next_job(others_running=False)
    turn.close(1)
    turn.pause()
    assert turn.finish(stale, "old words") is None
    ((job, final),) = drain(turn)
    assert (len(job.speech), final.first_segment) == (PIECE, 2)


@pytest.mark.parametrize(("took_s", "count"), [(0.05, 15), (0.4, 8), (1.5, 2)])
def test_slow_partials_come_less_often(took_s, count):
    turn, partials = OpenTurn(RATE), 0
    for _ in range(65):
        turn.add(1, np.ones(SPEECH_RATE // 10, np.float32))
        if job := turn.next_job(others_running=False):
            partials += bool(turn.finish(job, "words", took_s))
    assert partials == count
    turn.close(1)
    turn.add(2, np.ones(SPEECH_RATE, np.float32))
    assert turn.next_job(others_running=False)


def test_a_final_does_not_wait_for_a_partial_and_is_not_undone_by_it():
    turn = OpenTurn(RATE)
    turn.add(1, np.ones(SPEECH_RATE, np.float32))
    partial = turn.next_job(others_running=False)
    turn.pause()
    final = turn.next_job(others_running=True)
    assert final.purpose is Purpose.FINAL
    assert turn.finish(final, "whole").text == "whole"
    assert turn.finish(partial, "who") is None


@given(st.lists(st.tuples(st.integers(1, 40), st.sampled_from([0.1, 0.5, 2])), max_size=6))
def test_phrases_keep_every_sample_in_order_however_far_behind(segments):
    phrases, now, sent = Phrases(), 0.0, 0
    for segment, (pieces, silence_s) in enumerate(segments):
        for _ in range(pieces):
            phrases.add(segment, np.arange(sent, sent + PIECE, dtype=np.float32), now)
            sent, now = sent + PIECE, now + 0.5
        phrases.pause(now)
        now += silence_s
        phrases.tick(now)
    phrases.tick(now + 1)
    taken = [phrase.speech for phrase in iter(phrases.take, None)]
    assert np.array_equal(np.concatenate([[], *taken]), np.arange(sent))
    assert all(len(speech) <= 2 * MAX_PHRASE_LENGTH for speech in taken)
