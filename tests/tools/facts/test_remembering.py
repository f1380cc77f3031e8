import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.facts import MAX_FACT_LENGTH, MAX_FACTS
from services.tools.facts import phrases
from services.tools.facts.arguments import Remember
from services.tools.facts.revision import Relation, relation, with_new_value
from services.tools.facts.statement import parse
from tests.tools.facts.stored_facts import facts, store_facts

LOCKER = "my locker code is 4417"


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("Remember that my sister is Ana.", "my sister is Ana"),
        ("Um, please remember that I work in the ER, thanks.", "I work in the ER"),
        ("Can you remember that Ana works for me?", "Ana works for me"),
        ("My locker is 12, remember that.", "my locker is 12"),
        ("I'm lactose intolerant. Please remember that.", "I'm lactose intolerant"),
        ("Don't forget that I get up at six.", "I get up at six"),
        ("remember that the wifi password is bluefish42", "the wifi password is bluefish42"),
        ("Remember my birthday is on June 3rd.", "my birthday is on June 3rd"),
        ("Commit this to memory: the gate code is 2580.", "the gate code is 2580"),
        ("Remember that I like jazz and my bank is Chase.", "I like jazz and my bank is Chase"),
        ("Remember Marta owes me 30 euros.", "Marta owes me 30 euros"),
    ],
)
def test_a_fact_is_kept_in_the_users_words(talk, text, fact):
    assert talk.say(text).startswith("Okay, I'll remember that")
    assert facts(talk) == [fact]


@pytest.mark.parametrize(
    "text",
    [
        "Remember to call Ana.",
        "Don't forget to buy milk.",
        "remember when we went to Spain",
        "Remember that song from Titanic?",
        "Remember the good old days.",
        "do you remember that I like jazz",
        "My mum said remember that time heals.",
        "I must remember that the shop is shut.",
        "Don't remember that I like jazz.",
    ],
)
def test_a_look_alike_keeps_nothing(talk, text):
    talk.say(text)
    assert facts(talk) == []


def test_another_request_does_not_become_part_of_the_fact(talk):
    assert "can't" in talk.say("Remember that I like jazz and turn off the lamp.")
    talk.say("Yes.")
    assert facts(talk) == ["I like jazz"]


def test_what_is_missing_is_asked_for(talk):
    assert talk.say("Remember something for me.") == "What should I remember?"
    talk.say("My bus is the 12.")
    assert talk.say("Remember my name.") == "What is your name?"
    talk.say("It's Sam.")
    talk.say("Remember something for me.")
    talk.say("Why is the sky blue?")
    assert facts(talk) == ["my bus is the 12", "my name is Sam"]


def test_remember_that_alone_means_what_was_just_said(talk):
    talk.say("My locker is 12.")
    talk.say("Remember that.")
    assert facts(talk) == ["my locker is 12"]


def test_past_a_limit_a_fact_is_refused_and_none_is_lost(talk):
    assert "too long" in talk.say(
        f"Remember that I like {'very ' * (MAX_FACT_LENGTH // 5)}old jazz."
    )
    boxes = [f"box {number} is full" for number in range(MAX_FACTS - 1)]
    store_facts(talk, *boxes, LOCKER)
    assert "can't keep more" in talk.say("Remember that I like jazz.")
    talk.say("Remember that my locker code is 9000.")
    assert facts(talk) == [*boxes, "my locker code is 9000"]
    assert talk.say("What do you remember?").endswith(f"The page lists all {MAX_FACTS}.")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LOCKER, "my locker combination is now 4471"),
        ("my favourite colour is green", "my favorite color is dark blue"),
        ("my manager is Priya", "Tom is my manager"),
        ("the wifi password is bluefish42", "the Wi-Fi password is sunflower"),
        ("I live in Leeds", "I moved to Porto"),
        ("I parked on level four", "I parked on level 2"),
        ("I like tea", "I hate tea"),
        ("I'm vegan", "I'm no longer vegan"),
        ("Lena is vegan", "Lena isn't vegan"),
        ("I'm 42", "I'm 43 years old"),
        ("my name is Sam", "my name is Samuel"),
        ("the spare key is under the pot", "the spare key is in the shed"),
        ("my dentist appointment is on Tuesday", "my dentist appointment is on Thursday"),
    ],
)
def test_these_contradict(old, new):
    assert relation(new, old) is Relation.CONTRADICTS


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("my sister is Ana", "my sister is Bea"),
        ("I'm a teacher", "I'm a nurse"),
        ("the bins go out on Tuesdays", "the bins go out on Fridays"),
        ("my locker is 12", "my locker number is 14"),
        ("my office is in London", "my office is on the third floor"),
        ("my email is sam@example.com", "my email is slow"),
        ("my password is hunter2", "my password is weak"),
        ("my code is 12 and I like jazz", "my code is 14"),
    ],
)
def test_these_may(old, new):
    assert relation(new, old) is Relation.MAY_CONTRADICT


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I like tea", "I like coffee"),
        ("I like tea", "I don't like coffee"),
        ("I'm allergic to peanuts", "I'm allergic to bees"),
        ("my sister is Ana", "my sister is a nurse"),
        ("my sister is Ana", "my brother is Tom"),
        ("my birthday is in May", "my sister's birthday is in June"),
        (LOCKER, "my door code is 1234"),
        ("I live in Leeds", "my sister lives in Rome"),
        ("I'm 42", "I have two kids"),
        ("I have two kids", "I have 3 cats"),
        ("my car is red", "my car is electric"),
        ("my name is Sam", "your name is Robbie"),
    ],
)
def test_these_do_not(old, new):
    assert relation(new, old) is relation(old, new) is Relation.UNRELATED


def test_a_new_fact_replaces_the_one_it_contradicts_and_says_so_and_can_be_undone(talk):
    store_facts(talk, LOCKER, "I like tea")
    said = talk.say("Remember that my locker code is 4471.")
    assert said == "Okay, I'll remember that your locker code is 4471, instead of 4417."
    assert facts(talk) == ["I like tea", "my locker code is 4471"]
    talk.say("Undo that.")
    assert facts(talk) == [LOCKER, "I like tea"]


@pytest.mark.parametrize(
    ("answer", "left"), [("Yes.", []), ("No, keep both.", ["my sister is Ana"])]
)
def test_when_it_may_contradict_the_new_one_is_kept_and_the_user_decides(talk, answer, left):
    store_facts(talk, "my sister is Ana")
    assert talk.say("Remember that my sister is Bea.").endswith("forget that your sister is Ana?")
    talk.say(answer)
    assert facts(talk) == [*left, "my sister is Bea"]


@pytest.mark.parametrize(
    "text",
    [
        "Actually it's 4471, remember that instead.",
        "Sorry, it's 4471, not 4417. Remember that.",
        "Remember 4471 instead.",
        "No, it's 4471.",
    ],
)
def test_a_correction_changes_the_fact_in_focus(talk, text):
    store_facts(talk, "my door code is 1234", LOCKER)
    assert talk.say(text).endswith("instead of 4417.")
    assert facts(talk) == ["my door code is 1234", "my locker code is 4471"]


def test_a_correction_of_nothing_asks_and_a_remark_is_no_correction(talk):
    assert talk.say("Actually it's 4471, remember that instead.").startswith("What should I")
    talk.say("Never mind.")
    store_facts(talk, LOCKER)
    talk.say("No, it's fine.")
    assert facts(talk) == [LOCKER]


def test_news_that_contradicts_a_fact_leads_to_an_offer(talk):
    store_facts(talk, LOCKER)
    assert talk.say("My locker code is 9000.").startswith("Should I remember")
    assert facts(talk) == [LOCKER]
    talk.say("Yes.")
    assert facts(talk) == ["my locker code is 9000"]


def test_a_correction_may_be_of_one_part():
    assert (
        with_new_value("my flight is at 6 am on Friday", "Sunday")
        == "my flight is at 6 am on Sunday"
    )
    assert with_new_value("I live in Leeds", "York") == "I live in York"
    assert with_new_value("cats make me sneeze", "dogs") is None


def test_a_fact_is_kept_once(talk):
    store_facts(talk, "my sister is Ana")
    assert "instead" not in talk.command(Remember(fact="My sister is ana"))
    assert facts(talk) == ["My sister is ana"]


WORDS = (
    "remember|forget|that|note|all|about|me|my|I|please|this|it's|,|.|?|to|memory|tea|is|not|"
    "code|12|on|Friday|Ana|sister's|like|instead"
)
TEXTS = st.lists(st.sampled_from(WORDS.split("|")), min_size=1, max_size=20).map(" ".join)


@given(TEXTS)
def test_a_fact_is_only_ever_the_users_own_words(text):
    if said := phrases.to_remember(text):
        assert said.fact in text
    assert parse(text).value in text


@given(TEXTS, TEXTS)
def test_only_facts_on_one_topic_contradict(new, old):
    assert relation(new, new) is Relation.SAME
    if relation(new, old) is Relation.CONTRADICTS:
        assert parse(new).topic == parse(old).topic or parse(new).content == parse(old).content


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("the bins are on Monday", "the bins are on Thursday too"),
        ("my email is sam@example.com", "my email is also sam@example.org"),
        ("I live in Leeds", "I lived in York"),
        ("I live in Leeds", "I used to live in York"),
        ("I lived in Leeds", "I lived in York"),
        ("my PIN is 1234", "my PIN was 9999"),
        ("I owe Tom 20 dollars", "Tom owes me 20 dollars"),
    ],
)
def test_a_further_past_or_reversed_fact_replaces_nothing(talk, old, new):
    store_facts(talk, old)
    talk.say(f"Remember that {new}.")
    assert facts(talk) == [old, new]


@pytest.mark.parametrize(
    "reply",
    [
        "Hold on a second",
        "Maybe later",
        "Why",
        "I don't want to tell you",
        "Sam is coming over tonight",
        "I'm busy",
    ],
)
def test_a_reply_that_is_no_name_is_not_stored_as_one(talk, reply):
    talk.say("Remember my name")
    talk.say(reply)
    assert facts(talk) == []


@pytest.mark.parametrize("reply", ["Will", "I'm Will.", "My name is Will."])
def test_a_name_is_stored_at_once(talk, reply):
    talk.say("Remember my name")
    talk.say(reply)
    assert facts(talk) == ["my name is Will"]


@pytest.mark.parametrize(("reply", "count"), [("Okay, thanks", 2), ("Right.", 2), ("Yes", 1)])
def test_a_deletion_that_deskmate_proposed_needs_an_explicit_yes(talk, reply, count):
    store_facts(talk, "my keys are in the drawer")
    assert "Should I forget" in talk.say("Remember that my spare keys are in the car")
    talk.say(reply)
    assert len(facts(talk)) == count


@pytest.mark.parametrize(
    ("turns", "fact"),
    [
        (["Remember that my password is Hunter2!"], "my password is Hunter2!"),
        (["Remember my password", "sunflower!"], "my password is sunflower!"),
        (["Remember that I like jazz!"], "I like jazz"),
    ],
)
def test_an_exclamation_mark_is_kept_only_in_a_password(talk, turns, fact):
    for text in turns:
        talk.say(text)
    assert facts(talk) == [fact]


def test_the_full_stop_of_a_title_does_not_split_a_fact(talk):
    talk.say("Remember that my dentist is Dr. Smith.")
    assert talk.say("Change my dentist to Dr. Jones.").endswith("instead of Dr. Smith?")
    talk.say("Yes.")
    assert talk.say("Forget my dentist.") == "Okay, I've forgotten that your dentist is Dr. Jones."
