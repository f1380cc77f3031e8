"""Drawing and editing, from the user's words to what is on the page."""

import pytest

from schemas.conversation import Source
from schemas.jobs import JobFinished, JobRequested
from services.tools.charts.edits import WHAT_CAN_CHANGE
from services.tools.charts.evidence import NO_DATA
from tests.background.jobs import plotted
from tests.tools.charts.fruit import CHART, FRUIT, NO_PEARS

PLOT = "Plot apples 3, pears 5 and plums 8."
TIMES = "It takes about 170 ms for sound, 250 ms for sight and 150 ms for touch."


@pytest.fixture
async def work(talk, worker, chat):
    """Has the real worker do every job, with a model that finds nothing. Returns what is told."""
    probe = await worker()

    async def done():
        told = []
        while talk.state.jobs:
            chat.replies.append("{}")
            talk.send(await probe.do(talk.all(JobRequested)[-1]))
            told += talk.listen(1)
        return told

    return done


@pytest.fixture
def drawn(talk):
    talk.say(PLOT)
    (job,) = talk.state.jobs
    drawing = CHART.model_copy(update={"id": job.id})
    talk.send(JobFinished(job_id=job.id, text="It is on the page.", drawing=drawing))
    talk.listen(1)
    return drawing


def page(talk):
    (drawing,) = talk.state.drawings
    return drawing


def search(talk, text=TIMES):
    talk.say("Look up human reaction times.")
    source = Source(title="Times", url="https://example.org/", text=text)
    talk.send(JobFinished(job_id=talk.state.jobs[0].id, text=text, sources=(source,)))
    talk.listen(1)


@pytest.mark.parametrize(
    ("words", "kind", "values"),
    [
        (PLOT, "bar", FRUIT),
        ("plot apples three pears five plums eight", "bar", FRUIT),
        ("Make a pie chart of 3 apples, 5 pears and 8 plums", "pie", FRUIT),
        ("pie chart: apples 3, pears 5, plums 8", "pie", FRUIT),
        ("I spent $40 on food and $60 on gas, chart that", "bar", {"Food": 40, "Gas": 60}),
        ("Plot apples 3, pears 5 and plums 8, and make it a line chart.", "line", FRUIT),
        ("Plot apples 3, pears 5 and plums 8, then tell me a joke.", "bar", FRUIT),
    ],
)
async def test_a_dictated_chart(talk, work, words, kind, values):
    assert talk.say(words).startswith("I'll work on the chart.")
    await work()
    assert (page(talk).kind, plotted(page(talk))) == (kind, values)


@pytest.mark.parametrize(
    "words",
    [
        "Visualize them in a bar chart",
        "Show them in a bar chart.",
        "Show those as a bar chart.",
        "Make a graph of those numbers.",
        "Plot that.",
        "I'd understand that better as a graph, could you draw one?",
        "Chart sound, sight and touch",
    ],
)
async def test_newer_figures_make_a_new_chart(talk, work, drawn, words):
    search(talk)
    talk.say(words)
    assert await work() == ["The bar chart is on the page."]
    first, second = talk.state.drawings
    assert (first, plotted(second)) == (drawn, {"Sound": 170, "Sight": 250, "Touch": 150})


@pytest.mark.parametrize(
    ("words", "kind", "values"),
    [
        ("Make it a line chart.", "line", FRUIT),
        ("Turn the bar chart into a pie", "pie", FRUIT),
        ("How about lines instead of bars?", "line", FRUIT),
        ("What about a pie?", "pie", FRUIT),
        ("Make it a pie instead.", "pie", FRUIT),
        ("okay now show it as a pie chart", "pie", FRUIT),
        ("sort it", "bar", {"Plums": 8, "Pears": 5, "Apples": 3}),
        ("Do you think you could sort it?", "bar", {"Plums": 8, "Pears": 5, "Apples": 3}),
        ("Swap that bar chart for a pie chart.", "pie", FRUIT),
        ("Put the biggest first.", "bar", {"Plums": 8, "Pears": 5, "Apples": 3}),
        ("remove pears", "bar", NO_PEARS),
        ("Could you take pears off the chart, please?", "bar", NO_PEARS),
        ("Drop the last one", "bar", {"Apples": 3, "Pears": 5}),
        ("Remove the smallest one", "bar", {"Pears": 5, "Plums": 8}),
        ("Remove apples and pears", "bar", {"Plums": 8}),
        ("Remove everything but pears and plums", "bar", {"Pears": 5, "Plums": 8}),
        ("add figs at 2", "bar", FRUIT | {"Figs": 2}),
        ("Add figs, 2", "bar", FRUIT | {"Figs": 2}),
        ("Add figs at two.", "bar", FRUIT | {"Figs": 2}),
        ("Put figs in at 2,500", "bar", FRUIT | {"Figs": 2500}),
        ("Add kiwis at 4 and figs at 2", "bar", FRUIT | {"Kiwis": 4, "Figs": 2}),
        ("Add green apples at 4", "bar", FRUIT | {"Green apples": 4}),
        ("change pears to 6", "bar", FRUIT | {"Pears": 6}),
        ("Change pears from 5 to 2", "bar", FRUIT | {"Pears": 2}),
        ("Pears should be 6, not 5", "bar", FRUIT | {"Pears": 6}),
        ("Change apples to 4 and pears to 2000", "bar", FRUIT | {"Apples": 4, "Pears": 2000}),
        ("Add 2 to pears", "bar", FRUIT | {"Pears": 7}),
        ("Reduce plums by 3", "bar", FRUIT | {"Plums": 5}),
        ("Remove pears and sort it", "bar", {"Plums": 8, "Apples": 3}),
        ("Remove pears, add figs at 2 and make it a pie", "pie", NO_PEARS | {"Figs": 2}),
    ],
)
def test_an_edit_is_made_at_once_and_can_be_undone(talk, drawn, words, kind, values):
    assert talk.say(words).startswith("Okay, I've ")
    assert (page(talk).id, page(talk).kind) == (drawn.id, kind)
    assert list(plotted(page(talk)).items()) == list(values.items())
    talk.say("Undo that.")
    assert page(talk) == drawn


def test_the_reply_says_what_was_changed(talk, drawn):
    assert talk.say("add figs at 2") == "Okay, I've added Figs at 2 to the chart."
    assert talk.say("add figs at 3") == "Okay, I've changed Figs to 3 on the chart."
    assert talk.say("call it Harvest") == "Okay, I've called the chart Harvest."
    assert talk.say("remove pears") == "Okay, I've removed Pears from the chart."
    assert (page(talk).title, plotted(page(talk))) == ("Harvest", NO_PEARS | {"Figs": 3})


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("Chart the drop in sales", NO_DATA),
        ("Chart the rainfall in Peru", NO_DATA),
        ("Show me the chart", "That chart is on the page already."),
        ("Remove bananas", "I can't find Bananas on the chart."),
        ("Remove pears and bananas", "I can't find Bananas on the chart."),
        ("Remove apples, pears and plums", "That would leave nothing on the chart."),
        ("Change pears to 5", "The chart is like that already."),
        ("Make it a scatter plot", "A scatter chart needs numbers on both axes."),
        ("Change the colours", WHAT_CAN_CHANGE),
        ("Make the chart 3D", WHAT_CAN_CHANGE),
        ("Rename pears to quinces", WHAT_CAN_CHANGE),
        ("Change pears to 4 kg", WHAT_CAN_CHANGE),
    ],
)
def test_what_cannot_be_done_is_said_and_changes_nothing(talk, drawn, words, reply):
    assert talk.say(words) == reply
    assert (page(talk), talk.state.jobs) == (drawn, ())


@pytest.mark.parametrize(
    "turns",
    [
        ["What is a pie chart good for?"],
        ["Thanks, that chart looks great."],
        ["Don't remove pears."],
        ["Remove pears, no, plums."],
        ["What is a pie chart?"],
        ["Is that a line chart?"],
        ["I love pie."],
        ["Name this song."],
        ["Let's call it a day."],
        ["Add pears to my shopping list."],
        ["Add a meeting at 2."],
        ["Why do pears drop in autumn?"],
        ["We have a new puppy.", "Call it Rex."],
        ["We have a new puppy. Call it Rex."],
    ],
)
def test_other_talk_leaves_the_chart_alone(talk, drawn, turns):
    for words in turns:
        talk.say(words)
    assert (page(talk), talk.state.jobs) == (drawn, ())


def test_with_no_chart_it_says_so(talk):
    assert talk.say("Remove pears from the chart.") == "There's no chart to change."
    assert talk.say("Make it a line chart.") == NO_DATA


def test_a_row_without_a_number_is_asked_about(talk, drawn):
    assert talk.say("Add Canada to that chart.") == "What's the number for Canada?"
    talk.say("Twelve.")
    assert plotted(page(talk)) == FRUIT | {"Canada": 12}


async def test_a_rows_number_may_have_been_told_earlier(talk, work):
    search(talk)
    talk.say("Chart them without touch.")
    await work()
    without = page(talk)
    talk.say("Add touch.")
    assert await work() == ["I've added Touch at 150 to the chart."]
    talk.say("Undo that.")
    assert (page(talk), list(without.labels)) == (without, ["Sound", "Sight"])


async def test_an_edit_waits_for_its_chart(talk, work):
    talk.say(PLOT)
    assert talk.say("Remove pears.") == "I'll change the chart once it's drawn."
    assert (await work())[-1] == "I've removed Pears from the chart."
    assert plotted(page(talk)) == NO_PEARS


def test_undo_takes_a_new_chart_off_the_page(talk, drawn):
    talk.say("Undo that.")
    assert not talk.state.drawings
