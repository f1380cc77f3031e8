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
def timeline():
    return Timeline()


def turn(timeline, *arguments, **options):
    """Returns what is said."""
    timeline.send(UserTyped(turn_id=f"t{len(timeline.events)}", text="Do it."))
    timeline.call(*arguments, **options)
    return timeline.play()


def timers(timeline):
    return sorted(row.rule.about for row in timeline.session.saved_state.triggers)


def tables(timeline):
    timeline.send(StateRequested())
    saved = timeline.session.saved_state
    jobs = (entry.job for entry in saved.conversation.jobs)
    return {
        *saved.triggers,
        *jobs,
        *saved.conversation.drawings,
        *timeline.all(FactsChanged)[-1].facts,
    }


def test_each_call_is_run_and_confirmed(timeline):
    assert turn(timeline, PASTA, SAUCE) == (
        "Okay, I'll ring your pasta timer in 9 minutes. I'll ring your sauce timer in 1 hour."
    )
    assert timers(timeline) == ["pasta", "sauce"]


def test_a_doubtful_call_changes_nothing_until_a_yes(timeline):
    assert (
        turn(timeline, PASTA, consent="doubtful") == "Should I ring your pasta timer in 9 minutes?"
    )
    assert timers(timeline) == []
    timeline.choose()
    assert timers(timeline) == ["pasta"]


def test_choosing_one_is_no_yes_to_a_doubtful_deletion(timeline):
    turn(timeline, PASTA, SAUCE)
    assert turn(timeline, Cancel(which="the timer"), consent="doubtful").startswith("Which one")
    assert timeline.choose(1) == "Should I cancel your sauce timer?"
    assert timers(timeline) == ["pasta", "sauce"]


def test_one_question_is_asked_at_a_time(timeline):
    first = turn(timeline, PASTA, SAUCE, consent="doubtful")
    assert first == "Should I ring your pasta timer in 9 minutes?"
    assert timeline.choose().endswith("9 minutes. Should I ring your sauce timer in 1 hour?")
    timeline.choose()
    assert timers(timeline) == ["pasta", "sauce"]


def test_a_question_comes_after_the_confirmations(timeline):
    assert turn(timeline, SetTimer(), PASTA).endswith("in 9 minutes. For how long?")


def test_a_change_is_confirmed_even_if_its_offer_yields_to_a_question(timeline):
    turn(timeline, Remember(fact="my sister is Ana"))
    assert "Should I forget" in turn(timeline, Remember(fact="my sister is Bea"))
    turn(timeline, Undo())
    said = turn(timeline, SetTimer(), Remember(fact="my sister is Bea"))
    assert said == "Okay, I'll remember that your sister is Bea. For how long?"
    assert timeline.recorded[-1].calls[0].question.then == ()


def test_a_faulty_or_unknown_tool_spoils_no_other_call(timeline, monkeypatch):
    monkeypatch.setitem(tools(), "search", replace(tools()["search"], run=lambda *_: 1 / 0))
    assert turn(timeline, Search(query="tides"), PASTA).startswith(FAILED)
    timeline.ask("Email Priya.")
    timeline.send(CallsRequested(reply_id=timeline.reply_id, calls=(Call(tool="email"),)))
    assert (timeline.play(), timers(timeline)) == (FAILED, ["pasta"])


def test_undo_goes_back_a_turn_at_a_time(timeline):
    turn(timeline, PASTA, SAUCE)
    turn(timeline, Cancel(which="the pasta timer"))
    assert turn(timeline, Undo()).endswith("which was to cancel your pasta timer.")
    assert timers(timeline) == ["pasta", "sauce"]
    turn(timeline, Undo())
    assert (turn(timeline, Undo()), timers(timeline)) == ("There's nothing to undo.", [])


def test_undo_asks_about_an_old_change_and_reaches_only_so_far(timeline):
    for number in range(MAX_UNDOS + 1):
        turn(timeline, SetTimer(when="1 hour", about=f"pot {number}"))
    timeline.slept_s = 1900
    assert turn(timeline, Undo()).endswith("Should I undo that?")
    for _ in range(MAX_UNDOS + 1):
        turn(timeline, Undo(), consent="confirmed")
    assert timers(timeline) == ["pot 0"]


def test_a_timer_that_has_rung_is_too_late_to_undo(timeline):
    turn(timeline, SetTimer(when="2 seconds"))
    timeline.listen(3)
    assert "too late" in turn(timeline, Undo())


def test_a_change_beside_an_undo_is_undone_alone(timeline):
    turn(timeline, PASTA)
    turn(timeline, Undo(), SAUCE)
    turn(timeline, Undo())
    assert timers(timeline) == []


def test_a_turn_that_goes_on_to_ask_for_nothing_takes_back_its_first_half(timeline):
    turn(timeline, PASTA)
    timeline.ask("Cancel the pasta timer.")
    timeline.call(Cancel(which="the pasta timer"))
    timeline.ask("Is what she told me.")
    timeline.write("And did you?")
    assert timers(timeline) == ["pasta"]
    timeline.play()
    assert turn(timeline, Undo()).endswith("which was to ring your pasta timer in 9 minutes.")


def test_a_turn_that_goes_on_to_ask_for_the_same_sends_it_once(timeline):
    for text in ("Look up the tides.", "Please."):
        timeline.ask(text)
        timeline.call(Search(query="tides"))
    assert (timeline.play(), len(timeline.all(JobRequested))) == ("I'll look that up.", 1)


def test_a_reply_that_starts_over_runs_and_records_its_calls_once(timeline):
    timeline.ask("Time the pasta, and tell me a story.")
    timeline.call(PASTA, final=False)
    timeline.restart("tts")
    timeline.call(PASTA, final=False)
    timeline.write("Once there was a mill.")
    timeline.play()
    assert (timers(timeline), len(timeline.recorded[-1].calls)) == (["pasta"], 1)


def test_the_rest_of_a_cut_confirmation_is_not_taken_for_the_models_words(timeline):
    timeline.ask("Time the pasta.")
    timeline.call(PASTA)
    timeline.play("Okay")
    timeline.ask("Stop.")
    timeline.ask("Go on.")
    assert "pasta" in timeline.play()
    assert timeline.recorded[-1].notice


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
    saved = SavedState(conversation=SavedConversation(id="talk", began=NOON, drawings=(CHART,)))
    timeline = Timeline(saved, facts=[Fact(id="f", at=NOON, text="the door code is 1234")])
    turn(timeline, PASTA, SAUCE)
    return timeline


@given(st.lists(TURNS, min_size=1, max_size=5))
def test_undo_restores_the_tables_after_any_changes(turns):
    timeline, earlier = furnished(), []
    for calls in turns:
        timeline.wait(1)
        before = tables(timeline)
        turn(timeline, *calls, consent="confirmed")
        if (
            any(result.changed for result in timeline.recorded[-1].calls)
            or tables(timeline) != before
        ):
            earlier.append(before)
    for before in reversed(earlier):
        turn(timeline, Undo(), consent="confirmed")
        assert tables(timeline) == before


@given(st.lists(CHANGES | st.just(Undo()), min_size=1, max_size=3))
def test_any_first_half_of_a_turn_can_be_taken_back(calls):
    timeline = furnished()
    before = tables(timeline)
    timeline.ask("Do these.")
    timeline.call(*calls, consent="confirmed")
    timeline.ask("Or rather, don't.")
    timeline.call()
    assert tables(timeline) == before


@given(TURNS)
def test_doubtful_calls_change_nothing_and_ask_at_most_one_question(calls):
    timeline = furnished()
    before = tables(timeline)
    assert turn(timeline, *calls, consent="doubtful").count("?") <= 1
    assert tables(timeline) == before
