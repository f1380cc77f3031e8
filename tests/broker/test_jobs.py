import pytest

from schemas.conversation import Source
from schemas.jobs import JobCancelled, JobFinished, JobRequested
from schemas.system import Notice
from schemas.usage import Usage, UsageChanged, UsageReported
from services.broker.tables.jobs import DEADLINE_S, MAX_ATTEMPTS
from services.tools.agenda.cancelling import Cancel
from services.tools.charts.arguments import DrawChart
from services.tools.jobs import MAX_JOBS
from services.tools.search.queries import Search
from tests.broker.timeline import Timeline

SOURCE = Source(title="Lisbon", url="https://example.org/lisbon", text="It has 545,796 people.")


@pytest.fixture
def timeline():
    timeline = Timeline()
    assert timeline.command(Search(query="Lisbon")) == "I'll look that up."
    return timeline


def result(timeline):
    return JobFinished(
        job_id=timeline.all(JobRequested)[0].job.id, text="Found.", sources=(SOURCE,)
    )


def test_one_job_too_many_is_refused_aloud(timeline):
    said = [timeline.command(Search(query=f"city {number}")) for number in range(MAX_JOBS)]
    assert ["already working" in it for it in said] == [False] * (MAX_JOBS - 1) + [True]
    assert len(timeline.session.saved_state.conversation.jobs) == MAX_JOBS


def test_a_result_is_announced_once_when_nobody_is_speaking(timeline):
    timeline.into_a_story()
    timeline.send(result(timeline), result(timeline))
    assert timeline.released_questions[-1] == "Tell me a story."
    timeline.play()
    assert timeline.announced() == ["Found."]
    assert timeline.recorded[-1].sources == (SOURCE,)


def test_a_job_is_sent_again_to_a_new_worker_and_fails_once_in_the_end(timeline):
    for _ in range(MAX_ATTEMPTS + 1):
        timeline.restart("background")
    assert len(timeline.all(JobRequested)) == MAX_ATTEMPTS
    (apology,) = timeline.announced()
    assert "kept stopping" in apology


def test_a_job_past_its_deadline_is_cancelled_and_its_late_result_ignored(timeline):
    timeline.wait(DEADLINE_S + 1)
    timeline.send(result(timeline))
    assert timeline.all(JobCancelled)
    assert timeline.announced() == ["Sorry, I gave up on that search: it took too long."]


def test_a_chart_waits_for_the_search_and_gets_its_result_before_that_is_announced(timeline):
    timeline.command(DrawChart(request="plot them"))
    assert len(timeline.all(JobRequested)) == 1
    timeline.into_a_story()
    timeline.send(result(timeline))
    assert timeline.all(JobRequested)[1].turns[-1].sources == (SOURCE,)


def test_a_job_can_be_cancelled_by_voice(timeline):
    assert timeline.command(Cancel(which="the search")) == "Okay, I've cancelled the search."
    timeline.send(result(timeline))
    assert timeline.announced() == []


def test_a_job_and_an_pending_result_survive_a_restart(timeline):
    assert (
        Timeline(timeline.session.saved_state).all(JobRequested)[0].job
        == timeline.all(JobRequested)[0].job
    )
    timeline.into_a_story()
    timeline.send(result(timeline))
    assert Timeline(timeline.session.saved_state).announced() == ["Found."]


def test_usage_is_summed_priced_and_warned_of_once():
    price = {"per_million_prompt_tokens": 2, "per_million_completion_tokens": 10}
    timeline = Timeline(prices={"Big": price}, token_cap=1500)
    timeline.send(
        *[UsageReported(usage=Usage(name="big", prompt_tokens=900, completion_tokens=100))] * 3
    )
    latest = timeline.all(UsageChanged)[-1]
    assert latest.totals == (Usage(name="big", prompt_tokens=2700, completion_tokens=300),)
    assert latest.costs == {"big": pytest.approx(0.0084)}
    assert len(timeline.all(Notice)) == 1
