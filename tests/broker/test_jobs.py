import pytest

from schemas.conversation import Source
from schemas.jobs import JobCancelled, JobFinished, JobRequested
from schemas.system import Notice
from schemas.usage import Usage, UsageChanged, UsageReported
from services.broker.tables.jobs import DEADLINE_S, MAX_ATTEMPTS
from services.tools.agenda.cancelling import Cancel
from services.tools.charts.arguments import DrawChart
from services.tools.jobs import MOST_JOBS
from services.tools.search.queries import Search
from tests.broker.timeline import Timeline

SOURCE = Source(title="Lisbon", url="https://example.org/lisbon", text="It has 545,796 people.")


@pytest.fixture
def talk():
    talk = Timeline()
    assert talk.command(Search(query="Lisbon")) == "I'll look that up."
    return talk


def result(talk):
    return JobFinished(job_id=talk.all(JobRequested)[0].job.id, text="Found.", sources=(SOURCE,))


def test_one_job_too_many_is_refused_aloud(talk):
    said = [talk.command(Search(query=f"city {number}")) for number in range(MOST_JOBS)]
    assert ["already working" in it for it in said] == [False] * (MOST_JOBS - 1) + [True]
    assert len(talk.session.saved_state.conversation.jobs) == MOST_JOBS


def test_a_result_is_told_once_when_the_floor_is_free(talk):
    talk.into_a_story()
    talk.send(result(talk), result(talk))
    assert talk.released_questions[-1] == "Tell me a story."
    talk.play()
    assert talk.announced() == ["Found."]
    assert talk.recorded[-1].sources == (SOURCE,)


def test_a_job_is_sent_again_to_a_new_worker_and_fails_once_in_the_end(talk):
    for _ in range(MAX_ATTEMPTS + 1):
        talk.restart("background")
    assert len(talk.all(JobRequested)) == MAX_ATTEMPTS
    (apology,) = talk.announced()
    assert "kept stopping" in apology


def test_a_job_past_its_deadline_is_cancelled_and_its_late_result_ignored(talk):
    talk.wait(DEADLINE_S + 1)
    talk.send(result(talk))
    assert talk.all(JobCancelled)
    assert talk.announced() == ["Sorry, I gave up on that search: it took too long."]


def test_a_chart_waits_for_the_search_and_gets_its_result_before_that_is_told(talk):
    talk.command(DrawChart(request="plot them"))
    assert len(talk.all(JobRequested)) == 1
    talk.into_a_story()
    talk.send(result(talk))
    assert talk.all(JobRequested)[1].turns[-1].sources == (SOURCE,)


def test_a_job_can_be_cancelled_by_voice(talk):
    assert talk.command(Cancel(which="the search")) == "Okay, I've cancelled the search."
    talk.send(result(talk))
    assert talk.announced() == []


def test_a_job_and_an_untold_result_survive_a_restart(talk):
    assert (
        Timeline(talk.session.saved_state).all(JobRequested)[0].job == talk.all(JobRequested)[0].job
    )
    talk.into_a_story()
    talk.send(result(talk))
    assert Timeline(talk.session.saved_state).announced() == ["Found."]


def test_usage_is_summed_priced_and_warned_of_once():
    price = {"per_million_prompt_tokens": 2, "per_million_completion_tokens": 10}
    talk = Timeline(prices={"Big": price}, token_cap=1500)
    talk.send(
        *[UsageReported(usage=Usage(name="big", prompt_tokens=900, completion_tokens=100))] * 3
    )
    latest = talk.all(UsageChanged)[-1]
    assert latest.totals == (Usage(name="big", prompt_tokens=2700, completion_tokens=300),)
    assert latest.costs == {"big": pytest.approx(0.0084)}
    assert len(talk.all(Notice)) == 1
