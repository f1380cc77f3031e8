import pytest

from services.broker.turn_taking.endpointing import (
    DOUBTFUL_S,
    FINISHED_S,
    PATIENT_S,
    YES_OR_NO_S,
    Endpointing,
)

SENTENCE, SURE = "I'd like a coffee.", 0.95


def after(*turns):
    """Each turn is its pauses. The last is still open."""
    endpointing = Endpointing()
    for number, pauses in enumerate(turns):
        if number:
            endpointing.finish_turn()
        for seconds in pauses:
            endpointing.record_pause(seconds, passed_for_an_ending=True)
    return endpointing


@pytest.mark.parametrize(
    ("turns", "patient"),
    [
        ([[], [0.1, 0.2]], False),
        ([[], [0.4]], True),
        ([[0.4], []], True),
        ([[0.4], [], [], []], True),
        ([[0.4], [], [], [], []], False),
    ],
)
def test_the_wait_follows_the_speakers_habit(turns, patient):
    needed_s = after(*turns).silence_needed(SENTENCE, SURE)
    assert needed_s > 0.4 if patient else needed_s == FINISHED_S


@pytest.mark.parametrize(
    ("word", "sounds_over", "needed_s"),
    [
        ("Yes.", SURE, YES_OR_NO_S),
        ("No.", 0.1, FINISHED_S),
        ("Tokyo.", 0.1, DOUBTFUL_S),
        ("Tokyo.", SURE, FINISHED_S),
        ("What?", SURE, PATIENT_S),
    ],
)
def test_a_lone_word_is_waited_on_by_what_it_is(word, sounds_over, needed_s):
    assert Endpointing().silence_needed(word, sounds_over) == needed_s


def test_a_pause_that_was_plainly_no_ending_slows_only_the_doubtful_ones():
    endpointing = Endpointing()
    endpointing.record_pause(0.5, passed_for_an_ending=False)
    endpointing.finish_turn()
    assert endpointing.silence_needed(SENTENCE, SURE) == FINISHED_S
    assert endpointing.silence_needed(SENTENCE, 0.4) > 0.5
