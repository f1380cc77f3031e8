import json
import re

from services.foreground.commands.corpus import TALK, draw_examples, templates
from services.foreground.commands.cues import borne_out
from services.foreground.commands.features import bare_words
from services.foreground.commands.tools import TOOLS
from tests.foreground.commands.scoring import labelled, misses, results


def test_unseen_phrasings_meet_the_targets(understanding):
    trained = {bare_words(text) for text, _ in draw_examples(seed=0)}
    unseen = [row for row in labelled("unseen") if bare_words(row[1]) not in trained]
    commands, look_alikes = results(understanding, unseen)
    assert len(unseen) >= 300
    assert len(misses(commands)) <= len(commands) / 10, misses(commands)
    assert len(misses(look_alikes)) <= len(look_alikes) / 16, misses(look_alikes)


def test_every_action_has_examples():
    kinds = {label.partition(".")[0] for label in templates()}
    assert kinds - {TALK, "unable"} == {tool["function"]["name"] for tool in TOOLS}


def test_cue_words_let_the_examples_through():
    commands = [(text, label) for text, label in draw_examples(seed=0) if label != TALK]
    barred = [(text, label) for text, label in commands if label not in borne_out(text)]
    assert len(barred) < len(commands) / 200, barred


def test_recorded_conversation_is_plain_talk(understanding, shared):
    manifest = (shared / "recordings/speech/manifest.jsonl").read_text("utf-8").splitlines()
    said = {json.loads(line).get("transcript") or "" for line in manifest}
    talk = [text for text in said if not re.search(r"timer|what time|the date", text)]
    assert len(talk) > 40
    assert [text for text in talk if understanding.understand(text)] == []
