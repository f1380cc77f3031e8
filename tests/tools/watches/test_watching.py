import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.replies import ReplyOpened
from schemas.triggers import Watch
from schemas.vision import HandRaised, PostureResetRequested
from services.foreground.refusals import REFUSALS
from services.tools.watches.conditions import CAMERA_OFF, condition_named, name
from tests.tools.talk import Talk

WATCHES = {
    "Every time one of my friends enters the frame, say 'friend'.": Watch(
        when="person_enters", say="friend"
    ),
    "if anyone comes in say good morning": Watch(
        when="person_enters", say="good morning", once=True
    ),
    "Say \u201cdon\u2019t go\u201d whenever someone leaves": Watch(
        when="person_leaves", say="don't go"
    ),
    "If someone comes in, say keep out.": Watch(when="person_enters", say="keep out", once=True),
    "Keep an eye on the door.": Watch(when="person_enters"),
    "Greet everyone who walks in.": Watch(
        when="person_enters", respond="Greet everyone who walks in"
    ),
    "Tell me when the other person has gone.": Watch(when="person_leaves", once=True),
    "Tell me when I start slouching.": Watch(when="slouch"),
    "Yell at me the next time I slouch.": Watch(when="slouch", once=True),
    "If I slump, tell me to straighten my back.": Watch(when="slouch", say="Straighten your back."),
    "My physio says I must sit straight, so tell me when I don't.": Watch(when="slouch"),
    "I'd like a gentle reminder if I stop sitting upright.": Watch(when="slouch"),
    "Watch my posture and tell me when it slips.": Watch(when="slouch"),
    "If my hand goes up, ask what I need.": Watch(
        when="hand_raised", respond="ask what I need", once=True
    ),
    "When I raise my hand, ask if I'm okay.": Watch(
        when="hand_raised", respond="ask if I'm okay", once=True
    ),
    "Greet whoever walks in with 'ahoy'.": Watch(when="person_enters", say="ahoy"),
    "Call out each squat as I finish it.": Watch(when="repetition"),
    "Count my squats out loud.": Watch(when="repetition"),
    "Every time I say um, say ding.": Watch(when="phrase", phrase="um", say="ding"),
    "whenever i say thank you say you're welcome": Watch(
        when="phrase", phrase="thank you", say="you're welcome"
    ),
    "Say polo when I say marco": Watch(when="phrase", phrase="marco", say="polo", once=True),
    'Catch me whenever I use the word "just".': Watch(when="phrase", phrase="just"),
    "Whenever I say 'basically', say 'stop that'.": Watch(
        when="phrase", phrase="basically", say="stop that"
    ),
}


def rules(talk):
    return [row.rule for row in talk.state.triggers]


@pytest.mark.parametrize(("text", "rule"), WATCHES.items())
def test_the_whole_request_is_read(talk, text, rule):
    assert talk.say(text).startswith("Okay, I'll")
    assert rules(talk) == [rule]


@pytest.mark.parametrize(
    "text",
    [
        # Something other than speech is wanted.
        "Lock the screen when someone comes in.",
        "If anyone walks in, text my wife.",
        "Email me when someone comes in.",
        "Play music when I raise my hand.",
        "When I raise my hand, give me a weather report.",
        "When someone comes in say hello and turn on the lamp.",
        # The condition is the opposite, or narrower than can be seen.
        "Tell me if nobody comes in.",
        "Tell me when I stop slouching.",
        "When I sit up straight, say well done.",
        "Tell me when someone comes in, unless it's Ana.",
        "Tell me when someone wearing red comes in.",
        "Tell me when I've done twenty squats.",
        "Tell me if a student raises a hand.",
        "Tomorrow, tell me if someone comes in.",
        # It is not a person, or not here.
        "Tell me when the cat comes in.",
        "Tell me when my wife arrives at the airport.",
        "Tell me when my son's parcel arrives.",
        # Nothing is asked for.
        "Hands up, I made a mistake.",
        "Someone's just come in.",
        "What should I say when someone comes in?",
        "Don't tell me when someone comes in.",
        "Is slouching bad for my back?",
    ],
)
def test_no_watch_is_set_for_less_than_was_asked(talk, text):
    talk.say(text)
    assert rules(talk) == []


def test_what_cannot_be_noticed_is_admitted(talk):
    assert talk.say("Tell me when the kettle boils.") == REFUSALS["watch"]


def test_a_narrower_watch_is_offered_as_it_would_be(talk):
    offer = talk.say("Tell me when someone wearing red comes in.")
    assert offer == "Should I tell you the next time someone comes in?"
    talk.say("Yes.")
    assert rules(talk) == [Watch(when="person_enters", once=True)]


def test_a_watch_for_this_afternoon_is_said_to_stay_on(talk):
    assert talk.say("Don't let me slouch this afternoon.").endswith("until you cancel it.")


@pytest.mark.parametrize(
    ("text", "limit", "when"),
    [
        ("Count my pushups", "I can't count pushups, only squats.", "repetition"),
        ("Tell me when Tom comes in", "I can't tell people apart", "person_enters"),
        ("Tell me when Mum comes in", "I can't tell people apart", "person_enters"),
        ("Tell me when my wife leaves", "I can't tell people apart", "person_leaves"),
    ],
)
def test_a_watch_that_differs_from_the_request_needs_a_yes(talk, text, limit, when):
    assert talk.say(text).startswith(limit)
    assert rules(talk) == []
    talk.say("Yes.")
    assert [rule.when for rule in rules(talk)] == [when]


def test_watches_on_one_condition_are_told_apart_by_their_words(talk):
    for said in ("friend", "hello", "ahoy"):
        talk.say(f"Every time someone comes in, say '{said}'.")
    question = talk.say("Stop telling me about friends")
    assert all(f'says "{said}"' in question for said in ("friend", "hello", "ahoy"))
    talk.say("The ahoy one.")
    assert [rule.say for rule in rules(talk)] == ["friend", "hello"]


def test_a_non_answer_is_not_taken_for_the_phrase(talk):
    talk.say("Listen for a word.")
    talk.say("Maybe later.")
    assert rules(talk) == []


@pytest.mark.parametrize(
    "text",
    [
        "Say hi whenever someone comes in or leaves.",
        "Say hi whenever someone comes in and whenever someone leaves.",
    ],
)
def test_two_conditions_share_their_words(talk, text):
    talk.say(text)
    assert rules(talk) == [Watch(when=it, say="hi") for it in ("person_enters", "person_leaves")]


def test_two_conditions_keep_their_own_words(talk):
    talk.say("Say hi when someone comes in and bye when they leave.")
    said = {rule.when: rule.say for rule in rules(talk)}
    assert said == {"person_enters": "hi", "person_leaves": "bye"}


def test_a_missing_phrase_is_asked_for(talk):
    assert talk.say("Listen for a word.") == "Which words should I listen for?"
    talk.say("Mango.")
    assert rules(talk) == [Watch(when="phrase", phrase="Mango", once=True)]


def test_it_fires_with_the_words_given(talk):
    talk.say("When I raise my hand, say 'yes?'")
    talk.send(HandRaised(at_s=0, age_s=0))
    assert talk.listen(2) == ["yes?"]
    assert not any(opened.chime for opened in talk.all(ReplyOpened))
    assert rules(talk) == []


def test_asking_twice_sets_one_and_undo_takes_it_away(talk):
    talk.say("Count my squats.")
    talk.say("Count my squats.")
    talk.say("Tell me when I slouch.")
    talk.say("Undo that.")
    assert rules(talk) == [Watch(when="repetition")]


def test_with_the_camera_off_a_watch_is_kept_and_a_reset_is_refused(embedder):
    talk = Talk(embedder, services=("audio", "asr", "tts"))
    assert talk.say("Tell me when I slouch.").startswith(CAMERA_OFF)
    assert rules(talk) == [Watch(when="slouch")]
    assert talk.say("This is me sitting up straight.") == CAMERA_OFF
    assert talk.all(PostureResetRequested) == []


def test_a_reset_of_the_posture_can_be_undone(talk):
    talk.say("This is me sitting up straight.")
    talk.say("Undo that.")
    assert [it.undo for it in talk.all(PostureResetRequested)] == [False, True]


@pytest.mark.parametrize(
    "text",
    ["Don't reset my posture.", "Reset my posture when I raise my hand.", "Is this good posture?"],
)
def test_the_posture_is_reset_only_on_request(talk, text):
    talk.say(text)
    assert talk.all(PostureResetRequested) == []


@pytest.mark.parametrize("rule", WATCHES.values())
def test_a_watch_is_found_by_its_own_name(rule):
    assert condition_named(name(rule)) == rule.when


@settings(max_examples=60)
@given(*[st.sampled_from(list(WATCHES))] * 2, st.integers(0, 40), st.text(max_size=3))
def test_any_splice_of_requests_confirms_just_what_it_set(embedder, one, other, cut, noise):
    talk = Talk(embedder)
    said = talk.say(one[:cut] + noise + other[cut:])
    assert all(row.description in said for row in talk.state.triggers)
    assert "went wrong" not in said


def test_the_full_stop_of_a_title_does_not_end_the_condition(talk):
    assert talk.say("Tell me when Dr. Smith comes in the room.").endswith("someone comes in?")
