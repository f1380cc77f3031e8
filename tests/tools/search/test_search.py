"""What is sent to the search engine, and what is not, from the user's words on."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.jobs import JobCancelled, JobRequested
from services.tools.jobs import MAX_JOBS
from services.tools.search.queries import Search
from tests.tools.talk import Talk

CHEETAHS = "How fast do cheetahs run"


def sent(talk):
    """The queries that have gone to a worker, or wait for one."""
    jobs = (*(it.job for it in talk.all(JobRequested)), *talk.state.jobs)
    return [job.action.query for job in dict.fromkeys(jobs)]


@pytest.mark.parametrize(
    ("words", "query"),
    [
        ("Look up the euro rate.", "the euro rate"),
        ("Look up human reaction times.", "human reaction times"),
        (f"{CHEETAHS}? Could you search?", CHEETAHS),
        ("how fast do cheetahs run look it up", "how fast do cheetahs run"),
        ("Do you know who won? Do a search, it keeps changing.", "who won"),
        ("Can you look the euro rate up for me?", "the euro rate"),
        ("Please search the web for binary search trees.", "binary search trees"),
        ("Google who won the last World Cup.", "who won the last World Cup"),
        ("Search for salt and pepper squid.", "salt and pepper squid"),
        ("can you uh search what the euro is worth in rupees", "what the euro is worth in rupees"),
        ("Web search: caffeine content of green tea.", "caffeine content of green tea"),
        ("Do you think you could look up the Mars rover?", "the Mars rover"),
        ("Find reviews of the Pixel online.", "reviews of the Pixel"),
        ("What does Wikipedia say about otters?", "otters"),
        ("Google how to fix my posture.", "how to fix my posture"),
        ("Look up how to make a bar chart.", "how to make a bar chart"),
        ("I'm cooking tonight. Look up a lasagna recipe.", "a lasagna recipe"),
    ],
)
def test_only_the_query_is_sent(talk, words, query):
    assert talk.say(words) == "I'll look that up."
    assert sent(talk) == [query]


@pytest.mark.parametrize(
    "words",
    [
        "I'd like to buy a lamp online",
        "Search my email.",
        "Look up my balance.",
        "Could you search through my photos for the dog?",
        "Look up the balance of the savings account.",
        "Look up Priya's phone number.",
        "Search the drawer for the keys, would you?",
        "Don't look it up.",
        "Please don't search for otters.",
        "How tall is Everest? Don't look it up.",
        "Who wrote Emma, without looking it up?",
        "How do I look up a word?",
        "I was searching for my keys all morning.",
        "Google is a huge company.",
        "Search me, I've no idea.",
        "Things are looking up.",
        "Look up at the stars.",
        "Hey, look up, Sam is on the roof",
        "look up sam is on the roof",
        "Look up, there's a bird",
        "Look up, a bird!",
        "Look up and smile",
        "Check the oven.",
        "Check the internet connection.",
        "Check if the printer is online.",
        "Can you check and see if my card works?",
        "Searching for flights takes all day.",
        "Are you able to search the internet?",
        "Look it up in the diary.",
        "Without going online, look up the capital of Peru.",
        "Look up otters, but don't send anything.",
        "Look up otters, no, owls.",
        "Okay Google, play some jazz.",
        "Is the printer online?",
        "My boss said, look up the merger figures.",
        "Look up otters. Actually, never mind.",
        "The code is 4471. Look it up.",
    ],
)
def test_nothing_is_sent_unasked(talk, words):
    talk.say(f"{CHEETAHS}?")
    talk.say(words)
    assert sent(talk) == []


@pytest.mark.parametrize(
    ("answer", "is_sent"),
    [
        ("Yes, please.", True),
        ("Go ahead.", True),
        ("Please don't.", False),
        ("No.", False),
        ("I'd rather you didn't.", False),
        ("Okay, tell me a joke.", False),
    ],
)
def test_a_query_that_may_be_private_waits_for_a_yes(talk, answer, is_sent):
    assert talk.say("Search the web for my horoscope.").endswith("for my horoscope?")
    assert sent(talk) == []
    talk.say(answer)
    assert sent(talk) == ["my horoscope"] * is_sent


def test_a_models_call_with_private_words_waits_for_a_yes_too(talk):
    assert talk.command(Search(query="my account balance")).endswith("?")
    assert sent(talk) == []


@pytest.mark.parametrize("words", ["Could you search?", "Search for that.", "Look it up."])
def test_it_means_the_previous_question(talk, words):
    talk.say(f"{CHEETAHS}?")
    assert talk.say(words) == f"I'll look that up: {CHEETAHS}."
    assert sent(talk) == [CHEETAHS]


@pytest.mark.parametrize(
    "earlier",
    [
        ["I have a rash on the left arm."],
        ["What is my boss up to?"],
        [f"{CHEETAHS}?", "Set a timer for five minutes."],
    ],
)
def test_it_is_asked_about_unless_it_is_plain(talk, earlier):
    for words in earlier:
        talk.say(words)
    assert "Should I search the web for" in talk.say("Look it up.")
    assert sent(talk) == []


@pytest.mark.parametrize(
    ("answer", "queries"),
    [
        ("Otters.", ["Otters"]),
        (f"{CHEETAHS}?", [CHEETAHS]),
        ("Please don't.", []),
        ("Nothing, thanks.", []),
        ("Tell me a joke.", []),
        ("How are you?", []),
        ("Play some jazz.", []),
        ("Maybe later", []),
        ("Thanks anyway", []),
        ("Doesn't matter", []),
        ("One moment", []),
        ("Sam is coming over tonight", []),
    ],
)
def test_with_no_question_it_asks_for_one(talk, answer, queries):
    assert talk.say("Could you search?") == "What would you like me to look up?"
    talk.say(answer)
    assert sent(talk) == queries


def test_a_reply_that_may_be_a_remark_is_sent_after_a_yes(talk):
    talk.say("Could you search?")
    assert talk.say("Life is Beautiful") == "Should I search the web for Life is Beautiful?"
    talk.say("Yes.")
    assert sent(talk) == ["Life is Beautiful"]


@given(
    opening=st.sampled_from(["", "Okay, ", "Who wrote Emma? ", "I'm tired and "]),
    denial=st.sampled_from(["don't", "please do not", "never", "there's no need to", "he will"]),
    verb=st.sampled_from(["search for", "look up", "google", "check online for", "go look up"]),
    what=st.sampled_from(["it", "that, thanks", "otters", "otters and owls", "who won"]),
)
def test_a_request_that_is_denied_or_not_the_users_sends_nothing(
    embedder, opening, denial, verb, what
):
    talk = Talk(embedder)
    talk.say(f"{opening}{denial} {verb} {what}.")
    assert sent(talk) == []


def test_a_second_request_is_no_part_of_the_query(talk):
    talk.say("Look up otters and tell me a joke.")
    talk.say("Look up owls, then look up bats.")
    assert sent(talk) == ["otters", "owls", "bats"]


def test_undo_stops_the_search(talk):
    talk.say("Look up otters.")
    talk.say("Undo that.")
    assert talk.all(JobCancelled) and not talk.state.jobs


def test_one_job_too_many_is_refused(talk):
    said = [talk.say(f"Search the web for route {number}.") for number in range(MAX_JOBS + 1)]
    assert ["already working" in it for it in said] == [False] * MAX_JOBS + [True]


async def test_the_answer_is_told_when_it_comes(talk, worker, web, chat):
    chat.replies.append("The population of Lisbon was 545,796.")
    talk.say("Look up the population of Lisbon.")
    talk.send(await (await worker()).do(talk.all(JobRequested)[-1]))
    assert talk.listen(1) == ["According to Example: The population of Lisbon was 545,796."]
    assert [it.fields["q"] for it in web.requests] == ["the population of Lisbon"]


@pytest.mark.usefixtures("slow")
def test_the_registry_loads_no_worker():
    """The broker imports it, and has no use for HTTP or models."""
    script = "import sys, services.tools.registry as it; it.tools(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "services.tools.search.tools" in loaded
    assert {"httpx", "numpy", "onnxruntime", "models.store"}.isdisjoint(loaded)
