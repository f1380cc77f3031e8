import re

from hypothesis import given
from hypothesis import strategies as st

from services.foreground.intents.templates import draw_examples, expand, sections, templates

WORDS = st.text("abc", min_size=1, max_size=3)


def test_a_file_is_read_by_its_headings_without_comments(tmp_path):
    file = tmp_path / "examples.txt"
    file.write_text("# A note.\n[timer]\none\n\n# Another.\ntwo\n[talk]\nthree\n[timer]\nfour\n")
    assert sections(file) == {"timer": ["one", "two", "four"], "talk": ["three"]}


def test_a_new_tools_folder_brings_its_label_and_its_look_alikes(tmp_path):
    (tmp_path / "dice").mkdir()
    (tmp_path / "dice/examples.txt").write_text("[roll]\nroll a die\n[talk]\nI had a bread roll\n")
    found = templates(tmp_path)
    assert found["roll"] == ["roll a die"]
    assert {"I had a bread roll", "How are you today?"} <= set(found["talk"])


def test_choices_and_slots_nest_and_may_be_empty():
    slots = {"pet": ["cat", "{big|<colour>} dog"], "colour": ["red"]}
    assert expand("{feed|} {a|{my|the}} <pet>", slots, lambda options: options[-1]) == "the red dog"


@given(st.lists(st.lists(WORDS, min_size=1), min_size=1, max_size=5))
def test_one_option_of_each_choice_is_taken(choices):
    template = " ".join(f"{{{'|'.join(options)}}}" for options in choices)
    assert expand(template, {}, max).split() == list(map(max, choices))


def test_the_draws_are_whole_sentences_of_every_label():
    examples = draw_examples(0)
    assert {label for _, label in examples} == set(templates())
    assert [text for text, _ in examples if re.search(r"[{}<>|@]", text) or not text] == []
