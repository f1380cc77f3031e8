import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.jobs import Chart
from services.tools.charts.dictation import read_list
from services.tools.charts.evidence import NO_DATA
from services.tools.charts.ownership import numbers_by_label
from tests.background.jobs import assistant, chart_job, confirmed, found, job, plotted, user
from tests.tools.charts.fruit import FRUIT

DRAWN = (user("Plot apples 3, pears 5, plums 8"), confirmed("chart", "I will."))
TIMES = found("Reactions take 170 ms for sound, 250 ms for sight and 150 ms for touch. Dull, eh?")


def filled(*rows, title="Times"):
    return json.dumps({"rows": [{"label": a, "value": b} for a, b in rows], "title": title})


RIGHT = filled(("sound", "170"), ("sight", "250"), ("touch", "150"))


@pytest.mark.parametrize(
    ("words", "kind", "values"),
    [
        ("Plot apples 3, pears 5 and plums 8.", "bar", FRUIT),
        ("plot apples three pears five plums eight", "bar", FRUIT),
        ("Make a pie chart of 3 apples, 5 pears and 8 plums", "pie", FRUIT),
        ("Line graph please: apples: 3; pears: 5; plums: 8", "line", FRUIT),
        ("I spent $40 on food and $60 on gas, chart that", "bar", {"Food": 40, "Gas": 60}),
        ("Chart rent 1800 and car 1500", "bar", {"Rent": 1800, "Car": 1500}),
        ("Plot Q1 1.5 million, Q2 900,000", "bar", {"Q1": 1.5e6, "Q2": 9e5}),
        ("Graph 5 in 2019 and 8 in 2020", "bar", {"2019": 5, "2020": 8}),
        ("We sold 10 then 14 then 22, graph it", "bar", {"1": 10, "2": 14, "3": 22}),
        ("Scatter plot of (1, 2), (2, 4.5)", "scatter", {"1": 2, "2": 4.5}),
        ("Scatter heights 160, 170 against weights 55, 68", "scatter", {"160": 55, "170": 68}),
        ("Plot cats 10 to 15 years, dogs 12 years", "bar", {"Cats": (10, 15), "Dogs": (12, 12)}),
        ("Pie chart of Oslo -4 and Rome 12", "bar", {"Oslo": -4, "Rome": 12}),
    ],
)
async def test_a_dictated_list_needs_no_model(worker, words, kind, values):
    result = await (await worker()).do(chart_job(words, TIMES))
    assert (result.drawing.kind, plotted(result.drawing)) == (kind, values)
    assert result.drawing.id == result.job_id
    assert result.text.endswith(f"The {kind} chart is on the page.")


@given(
    st.dictionaries(
        st.sampled_from(["owls", "red deer", "Spain", "Q1", "tea"]),
        st.integers(0, 10**7),
        min_size=2,
    ),
    st.sampled_from(["{0} {1}", "{0} was {1:,}", "{1} {0}", "{1} for {0}"]),
    st.sampled_from([", ", " and ", ". "]),
)
def test_a_list_is_read_rightly_or_left_to_the_model(values, form, joint):
    table = read_list("Plot " + joint.join(form.format(*pair) for pair in values.items()))
    assert table is None or {row.label: row.cells[0].low for row in table.rows} == values


@pytest.mark.parametrize(
    ("words", "turns"),
    [
        ("Chart them.", []),
        ("Make it a line chart.", []),
        ("Chart that.", [assistant("Owls are fine birds, first described in 1758.")]),
        (
            "Chart that.",
            [user("Wake me in 5 or 10"), confirmed("timer", "5 or 10.")],
        ),
        ("Chart the rainfall in Peru.", [TIMES]),
        ("Plot the population of Peru.", [assistant("Population: Chad 18, Mali 23.")]),
    ],
)
async def test_with_no_data_it_says_so(worker, words, turns):
    result = await (await worker()).do(chart_job(words, *turns))
    assert (result.text, result.drawing, result.error) == (NO_DATA, None, None)


async def test_numbers_that_a_model_put_into_the_request_are_not_drawn(worker):
    request = job(Chart(request="Plot Lima 13 and Cusco 700"), "Chart the rainfall in Peru.", [])
    result = await (await worker()).do(request)
    assert (result.text, result.drawing) == (NO_DATA, None)


async def test_new_results_make_a_new_chart_from_a_constrained_form(worker, chat):
    chat.replies.append(RIGHT)
    request = chart_job("Can you visualize them in a bar chart?", *DRAWN, TIMES)
    drawing = (await (await worker()).do(request)).drawing
    assert plotted(drawing) == {"Sound": 170, "Sight": 250, "Touch": 150}
    assert (drawing.id, drawing.unit, drawing.sources) == (request.job.id, "ms", TIMES.sources)
    schema = chat.asked.get_nowait().body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["rows"]["items"]["properties"]["value"]["enum"] == [
        "170",
        "250",
        "150",
    ]


async def test_swapped_and_invented_pairs_never_reach_the_page(worker, chat):
    rows = ("sound", "250"), ("sight speed", "170"), ("touch", "999"), ("smell", "150")
    chat.replies.append(filled(*rows, title="Times of 1999"))
    drawing = (await (await worker()).do(chart_job("Chart them.", TIMES))).drawing
    assert plotted(drawing) == {"Sound": 170, "Sight": 250, "Touch": 150}
    assert "1999" not in drawing.title


async def test_a_server_that_refuses_schemas_is_asked_without(worker, chat):
    chat.replies += [(400, "response_format is unavailable"), f"Sure!\n```json\n{RIGHT}\n```"]
    assert (await (await worker()).do(chart_job("Chart them.", TIMES))).drawing


@pytest.mark.parametrize("reply", ['{"rows": [{"label": "sou', (500, "Out of memory")])
async def test_a_failing_model_is_a_spoken_failure(worker, chat, reply):
    chat.replies.append(reply)
    prose = found("Sound takes 170 ms to answer, whereas sight lags behind at about 250 ms.")
    result = await (await worker()).do(chart_job("Chart them.", prose))
    assert result.text.startswith("Sorry")
    assert result.error
    assert not result.drawing


@pytest.mark.parametrize("reply", ["Hello.", filled(("oaks", "170"))])
async def test_a_plain_list_is_charted_even_if_the_model_makes_nothing_of_it(worker, chat, reply):
    chat.replies.append(reply)
    listed = found("It takes about 170 ms for sound, 250 ms for sight and 150 ms for touch.")
    drawing = (await (await worker()).do(chart_job("Chart them.", listed))).drawing
    assert plotted(drawing) == {"Sound": 170, "Sight": 250, "Touch": 150}


async def test_two_numbers_for_each_label_make_two_series(worker, chat):
    chat.replies.append(filled(("Ann", "5"), ("Bob", "6")))
    told = assistant("Ann got 5 in maths and 7 in art. Bob got 6 in maths and 9 in art.")
    drawing = (await (await worker()).do(chart_job("Chart that.", told))).drawing
    assert plotted(drawing) == {"Ann": (5, 7), "Bob": (6, 9)}
    assert [series.name for series in drawing.series] == ["Maths", "Art"]


async def test_a_value_in_another_unit_is_left_out_and_that_is_said(worker, chat):
    chat.replies.append(filled(("sound", "170"), ("sight", "250"), ("pain", "1")))
    told = found("Sound takes 170 ms, sight 250 ms and pain 1 second.")
    result = await (await worker()).do(chart_job("Chart them.", told))
    assert plotted(result.drawing) == {"Sound": 170, "Sight": 250}
    assert "left out" in result.text


async def test_figures_from_two_searches_are_drawn_together(worker, chat):
    chat.replies.append(filled(("Lisbon", "545,796"), ("Porto", "231,800")))
    lisbon, porto = found("It has 545,796 people.", title="Lisbon"), found("Porto has 231,800.")
    result = await (await worker()).do(chart_job("Chart Lisbon and Porto", lisbon, TIMES, porto))
    assert plotted(result.drawing) == {"Lisbon": 545796, "Porto": 231800}


@pytest.mark.parametrize(
    ("text", "tea", "milk"),
    [
        ("Tea 3, juice 4, milk 5", [3], [5]),
        ("Of 100 people in 2020, 3 chose tea and 5 chose milk.", [3], [5]),
        ("Tea and milk cost 3 and 5 respectively.", [3], [5]),
        ("Tea is the cheapest, at 3. Milk is dear. It costs 5.", [3], [5]),
        ("Nothing is known of tea, but juice is 4 and milk 5.", [], [5]),
        ("We sell 3 tea, milk 5 and juice 4", [3], [5]),
        ("I like tea and milk. Juice is 4 and water 2.", [], []),
    ],
)
def test_a_number_belongs_to_the_label_that_the_text_gives_it(text, tea, milk):
    owns = numbers_by_label(text, ["tea", "milk"])
    assert [[one.low for one in own] for own in owns.values()] == [tea, milk]
