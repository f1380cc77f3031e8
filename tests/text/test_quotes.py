import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.text.quotes import split_words_to_say


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Say 'switch' every 4 seconds.", "switch"),
        ('When she comes, say "don\'t go, please."', "don't go, please"),
        ('Say "yes?" if I wave.', "yes?"),
        ('Say "tell me when" if I wave.', "tell me when"),
        ("if anyone comes in say good morning", "good morning"),
        ("say please sign the sheet when someone arrives", "please sign the sheet"),
        ("Say hello the minute someone arrives, please.", "hello"),
        ("say hello please", "hello"),
        ("Say hi to whoever comes in.", "hi"),
        ("Set an alarm that says time for bed.", "time for bed"),
    ],
)
def test_the_words_are_kept_as_they_were_given(text, words):
    assert split_words_to_say(text)[0] == words


@pytest.mark.parametrize(
    "text",
    [
        "Say something when he comes in.",
        "Say so if I slouch.",
        "Yell at me if I slouch.",
        "Give me a shout once he's gone.",
        "Say the number each time.",
        "When I say go.",
        "My physio says I slouch.",
        'Say "..." now.',
    ],
)
def test_no_particular_words(text):
    assert split_words_to_say(text) == (None, text)


def test_the_remaining_text_has_a_gap_where_the_words_were():
    assert split_words_to_say("Say 'hi' if I wave")[1].split() == ["|", "if", "I", "wave"]


@given(st.lists(st.sampled_from(["say", "if", "when", "stop", "please", "I", "that"]), min_size=1))
def test_any_quoted_words_come_back_whole(words):
    quoted = " ".join(words)
    assert split_words_to_say(f'When I wave, say "{quoted}".')[0] == quoted


@given(st.text(" ,.'\"|?abI", max_size=20))
def test_the_words_are_never_blank_or_made_up(noise):
    words = split_words_to_say(f"say {noise}")[0]
    assert words is None or (words.strip() and set(words) <= set(noise))
