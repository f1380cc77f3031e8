import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.replies import PlaybackProgress
from services.tts.reply import SpokenReply
from services.tts.voice import Sound
from tests.tts.playback import play

RATE = 100
UNPUNCTUATED = (
    "Over the bridge and along the towpath a grey horse pulls a barge of apples to the market "
    "where it is to be unloaded before the evening bell"
)


def seconds(length, *word_ends):
    return Sound(np.zeros(round(length * RATE), np.float32), word_ends)


def progress(played_s, **rest):
    return PlaybackProgress(reply_id="r", played_s=played_s, **rest)


def text_of(phrase):
    return " ".join(map(str, phrase.words))


def first_phrase(tokens, gap_s):
    reply = SpokenReply("r", RATE)
    for index, token in enumerate(tokens):
        reply.add_text(token, index * gap_s)
        if phrase := reply.next_phrase():
            return text_of(phrase), phrase.after
    return None


def test_a_reply_starts_with_as_few_words_as_cover_the_wait_for_more():
    tokens = ["That", " seems", " right", " to", " me"]
    assert first_phrase(tokens, 0.02) == ("That", "seems")
    assert first_phrase(tokens, 0.125) == ("That seems", "right")
    assert first_phrase(["The", " river", " runs"], 0.02) == ("The river", "runs")
    assert first_phrase(["Sure", "!"], 0.125) == ("Sure!", "")


def test_a_word_that_may_be_the_last_is_held_back():
    assert first_phrase(["Goodnight", " ", "😀"], 0.02) is None


def test_with_sound_in_hand_a_whole_sentence_is_waited_for():
    reply = SpokenReply("r", RATE)
    reply.add_sound(seconds(2))
    reply.add_text("We could walk to the lake, and then ", 0)
    assert reply.next_phrase() is None
    reply.add_text("swim. Or", 0)
    assert text_of(reply.next_phrase()) == "We could walk to the lake, and then swim."


def test_little_is_made_before_playback_and_a_few_seconds_after():
    reply = SpokenReply("r", RATE)
    reply.add_sound(seconds(1))
    assert not reply.wants_sound
    reply.progress(progress(0))
    assert reply.wants_sound
    reply.add_sound(seconds(2.5))
    assert not reply.wants_sound


def test_heard_follows_the_loudspeaker_in_whole_words_and_only_on_change():
    reply = SpokenReply("r", RATE)
    reply.add_text("One two three. 😀", 0)
    reply.add_sound(seconds(1, (50, 3)))
    reply.add_sound(seconds(1, (10, 7), (90, 14)))
    assert reply.progress(progress(0.4)) is None
    assert reply.progress(progress(1.2)).characters == 7
    assert reply.progress(progress(1.3)) is None
    assert reply.progress(progress(1.2, output_latency_s=0.2)).characters == 3
    end = reply.progress(progress(2, finished=True))
    assert (end.characters, end.finished) == (16, True)


@given(st.lists(st.sampled_from(["a", "river", "Dr.", "Wu", "5", "km", ",", ".", " ", " ", "\n"])))
def test_every_word_is_said_once_however_it_arrives(tokens):
    def said(pieces):
        reply, found = SpokenReply("r", RATE), []
        for piece in [*pieces, None]:
            reply.finish_text() if piece is None else reply.add_text(piece, 0)
            while phrase := reply.next_phrase():
                found += [(word.text, word.end) for word in phrase.words]
        assert reply.all_said
        return found

    assert said(tokens) == said(["".join(tokens)])


@pytest.mark.parametrize("tokens_per_s", [50, 24, 8])
def test_a_reply_without_punctuation_plays_without_gaps_on_busy_cores(voice, tokens_per_s):
    playback = play(voice, UNPUNCTUATED, tokens_per_s, slowdown=2)
    assert " ".join(map(text_of, playback.phrases)) == UNPUNCTUATED + "."
    assert playback.starved_s == 0
