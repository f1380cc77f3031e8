"""Running the calls of a turn: questions, undo, and a turn that the user goes on with."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.facts import Fact, FactsChanged
from schemas.hearing import UserTyped
from schemas.jobs import Drawing, JobRequested, Point, Series
from schemas.system import StateRequested
from schemas.tool_calls import Call, CallsRequested
from services.broker.saved_state import SavedConversation, SavedState
from services.broker.tool_calls import FAILED, MAX_UNDOS
from services.tools.agenda.cancelling import Cancel
from services.tools.charts.arguments import EditChart
from services.tools.facts.arguments import Forget, Remember
from services.tools.registry import tools
from services.tools.search.queries import Search
from services.tools.timers.changing import ChangeTimer
from services.tools.timers.setting import SetTimer
from services.tools.undo.tools import Undo
from services.tools.watches.arguments import SetWatch
from tests.broker.timeline import NOON, Timeline

PASTA, SAUCE = SetTimer(when="9 minutes", about="pasta"), SetTimer(when="1 hour", about="sauce")


@pytest.fixture
def talk():
    return Timeline()


def turn(talk, *arguments, **options):
    """Returns what is said."""
    talk.send(UserTyped(turn_id=f"t{len(talk.events)}", text="Do it."))
    talk.call(*arguments, **options)
    return talk.play()


def timers(talk):
    return sorted(row.rule.about for row in talk.session.saved_state.triggers)


def tables(talk):
    talk.send(StateRequested())
    memory = talk.session.saved_state
    jobs = (entry.job for entry in memory.conversation.jobs)
    return {
        *memory.triggers,
        *jobs,
        *memory.conversation.drawings,
        *talk.all(FactsChanged)[-1].facts,
    }


def test_each_call_is_run_and_confirmed(talk):
    assert turn(talk, PASTA, SAUCE) == (
        "Okay, I'll ring your pasta timer in 9 minutes. I'll ring your sauce timer in 1 hour."
    )
    assert timers(talk) == ["pasta", "sauce"]


def test_a_doubtful_call_changes_nothing_until_a_yes(talk):
    assert turn(talk, PASTA, consent="doubtful") == "Should I ring your pasta timer in 9 minutes?"
    assert timers(talk) == []
    talk.choose()
    assert timers(talk) == ["pasta"]


def test_choosing_one_is_no_yes_to_a_doubtful_deletion(talk):
    turn(talk, PASTA, SAUCE)
    assert turn(talk, Cancel(which="the timer"), consent="doubtful").startswith("Which one")
    assert talk.choose(1) == "Should I cancel your sauce timer?"
    assert timers(talk) == ["pasta", "sauce"]


def test_one_question_is_asked_at_a_time(talk):
    first = turn(talk, PASTA, SAUCE, consent="doubtful")
    assert first == "Should I ring your pasta timer in 9 minutes?"
    assert talk.choose().endswith("9 minutes. Should I ring your sauce timer in 1 hour?")
    talk.choose()
    assert timers(talk) == ["pasta", "sauce"]


def test_a_question_comes_after_the_confirmations(talk):
    assert turn(talk, SetTimer(), PASTA).endswith("in 9 minutes. For how long?")


def test_a_change_is_confirmed_even_if_its_offer_gives_way_to_a_question(talk):
    turn(talk, Remember(fact="my sister is Ana"))
    assert "Should I forget" in turn(talk, Remember(fact="my sister is Bea"))
    turn(talk, Undo())
    said = turn(talk, SetTimer(), Remember(fact="my sister is Bea"))
    assert said == "Okay, I'll remember that your sister is Bea. For how long?"
    assert talk.recorded[-1].calls[0].question.then == ()


def test_a_faulty_or_unknown_tool_spoils_no_other_call(talk, monkeypatch):
    monkeypatch.setitem(tools(), "search", replace(tools()["search"], run=lambda *_: 1 / 0))
    assert turn(talk, Search(query="tides"), PASTA).startswith(FAILED)
    talk.ask("Email Priya.")
    talk.send(CallsRequested(reply_id=talk.reply_id, calls=(Call(tool="email"),)))
    assert (talk.play(), timers(talk)) == (FAILED, ["pasta"])


def test_undo_goes_back_a_turn_at_a_time(talk):
    turn(talk, PASTA, SAUCE)
    turn(talk, Cancel(which="the pasta timer"))
    assert turn(talk, Undo()).endswith("which was to cancel your pasta timer.")
    assert timers(talk) == ["pasta", "sauce"]
    turn(talk, Undo())
    assert (turn(talk, Undo()), timers(talk)) == ("There's nothing to undo.", [])


def test_undo_asks_about_an_old_change_and_reaches_only_so_far(talk):
    for number in range(MAX_UNDOS + 1):
        turn(talk, SetTimer(when="1 hour", about=f"pot {number}"))
    talk.slept_s = 1900
    assert turn(talk, Undo()).endswith("Should I undo that?")
    for _ in range(MAX_UNDOS + 1):
        turn(talk, Undo(), consent="confirmed")
    assert timers(talk) == ["pot 0"]


def test_a_timer_that_has_rung_is_too_late_to_undo(talk):
    turn(talk, SetTimer(when="2 seconds"))
    talk.listen(3)
    assert "too late" in turn(talk, Undo())


def test_a_change_beside_an_undo_is_undone_alone(talk):
    turn(talk, PASTA)
    turn(talk, Undo(), SAUCE)
    turn(talk, Undo())
    assert timers(talk) == []


def test_a_turn_that_goes_on_to_ask_for_nothing_takes_back_its_first_half(talk):
    turn(talk, PASTA)
    talk.ask("Cancel the pasta timer.")
    talk.call(Cancel(which="the pasta timer"))
    talk.ask("Is what she told me.")
    talk.write("And did you?")
    assert timers(talk) == ["pasta"]
    talk.play()
    assert turn(talk, Undo()).endswith("which was to ring your pasta timer in 9 minutes.")


def test_a_turn_that_goes_on_to_ask_for_the_same_sends_it_once(talk):
    for text in ("Look up the tides.", "Please."):
        talk.ask(text)
        talk.call(Search(query="tides"))
    assert (talk.play(), len(talk.all(JobRequested))) == ("I'll look that up.", 1)


def test_a_reply_that_starts_over_runs_and_records_its_calls_once(talk):
    talk.ask("Time the pasta, and tell me a story.")
    talk.call(PASTA, final=False)
    talk.restart("tts")
    talk.call(PASTA, final=False)
    talk.write("Once there was a mill.")
    talk.play()
    assert (timers(talk), len(talk.recorded[-1].calls)) == (["pasta"], 1)


def test_the_rest_of_a_cut_confirmation_is_not_taken_for_the_models_words(talk):
    talk.ask("Time the pasta.")
    talk.call(PASTA)
    talk.play("Okay")
    talk.ask("Stop.")
    talk.ask("Go on.")
    assert "pasta" in talk.play()
    assert talk.recorded[-1].notice


CHART = Drawing(
    id="c",
    kind="bar",
    title="Fruit",
    labels=("Figs", "Pears"),
    series=(Series(name="", values=(3, 5)),),
)
NAMES = st.sampled_from(["pasta", "sauce"])
WHICH = st.sampled_from(["the pasta timer", "the sauce timer", "it", "all timers", "everything"])
WHEN = st.sampled_from(["10 minutes", "2 hours", "every weekday at 7 am", "tomorrow at 9 pm"])
ACTIONS = st.sampled_from(["pause", "resume", "restart", "add", "subtract", "move", "rename"])
FACTS = st.sampled_from(["the door code is 4417", "the door code is 9021", "I like jazz"])
CHANGES = st.one_of(
    st.builds(SetTimer, when=WHEN, about=NAMES),
    st.builds(ChangeTimer, which=WHICH, action=ACTIONS, when=WHEN, name=NAMES),
    st.builds(Cancel, which=WHICH),
    st.builds(SetWatch, when=st.sampled_from(["slouch", "hand_raised"])),
    st.builds(Remember, fact=FACTS),
    st.builds(Forget, about=st.sampled_from(["the door code", "jazz"])),
    st.builds(Search, query=NAMES),
    st.sampled_from([EditChart(kind="pie"), EditChart(add=(Point(label="Plums", value=8),))]),
)
TURNS = st.lists(CHANGES, min_size=1, max_size=3)


def furnished():
    memory = SavedState(conversation=SavedConversation(id="talk", began=NOON, drawings=(CHART,)))
    talk = Timeline(memory, facts=[Fact(id="f", at=NOON, text="the door code is 1234")])
    turn(talk, PASTA, SAUCE)
    return talk


@given(st.lists(TURNS, min_size=1, max_size=5))
def test_undo_restores_the_tables_after_any_changes(turns):
    talk, earlier = furnished(), []
    for calls in turns:
        talk.wait(1)
        before = tables(talk)
        turn(talk, *calls, consent="confirmed")
        if any(result.changed for result in talk.recorded[-1].calls) or tables(talk) != before:
            earlier.append(before)
    for before in reversed(earlier):
        turn(talk, Undo(), consent="confirmed")
        assert tables(talk) == before


@given(st.lists(CHANGES | st.just(Undo()), min_size=1, max_size=3))
def test_any_first_half_of_a_turn_can_be_taken_back(calls):
    talk = furnished()
    before = tables(talk)
    talk.ask("Do these.")
    talk.call(*calls, consent="confirmed")
    talk.ask("Or rather, don't.")
    talk.call()
    assert tables(talk) == before


@given(TURNS)
def test_doubtful_calls_change_nothing_and_ask_at_most_one_question(calls):
    talk = furnished()
    before = tables(talk)
    assert turn(talk, *calls, consent="doubtful").count("?") <= 1
    assert tables(talk) == before
