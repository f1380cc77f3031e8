import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.actions import Chart, Timer
from schemas.jobs import Drawing, Series
from services.tools.charts.charting import NO_DATA, WHAT_CAN_CHANGE
from services.tools.charts.dictation import read_list
from services.tools.charts.edits import edited
from services.tools.charts.ownership import owned
from tests.background.jobs import assistant, chart_job, found, plotted, user

FRUIT = {"Apples": 3, "Pears": 5, "Plums": 8}
NO_PEARS = {"Apples": 3, "Plums": 8}
LAST = Drawing(
    id="old",
    kind="bar",
    title="Fruit",
    labels=tuple(FRUIT),
    series=(Series(name="Fruit", values=tuple(FRUIT.values())),),
)
DRAWN = (user("Plot apples 3, pears 5, plums 8"), assistant("I will.", action=Chart(request="x")))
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
    result = await (await worker()).do(chart_job(words, TIMES, last_drawing=LAST))
    assert (result.drawing.kind, plotted(result.drawing)) == (kind, values)
    assert result.drawing.id != LAST.id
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
    ("words", "kind", "values"),
    [
        ("Make it a line chart.", "line", FRUIT),
        ("Turn the bar chart into a pie", "pie", FRUIT),
        ("How about lines instead of bars?", "line", FRUIT),
        ("What about a pie?", "pie", FRUIT),
        ("Make it a scatter plot", "bar", FRUIT),
        ("Sort it from high to low", "bar", {"Plums": 8, "Pears": 5, "Apples": 3}),
        ("Remove pears from the chart", "bar", {"Apples": 3, "Plums": 8}),
        ("Drop the last one", "bar", {"Apples": 3, "Pears": 5}),
        ("Change pears to six", "bar", FRUIT | {"Pears": 6}),
        ("Add kiwis at 4 and figs at 2", "bar", FRUIT | {"Kiwis": 4, "Figs": 2}),
        ("Change pears from 5 to 6", "bar", FRUIT | {"Pears": 6}),
        ("Change pears from 5 to 2", "bar", FRUIT | {"Pears": 2}),
        ("Pears should be 6, not 5", "bar", FRUIT | {"Pears": 6}),
        ("Change pears to 2000", "bar", FRUIT | {"Pears": 2000}),
        ("Change apples to 4 and pears to 6", "bar", FRUIT | {"Apples": 4, "Pears": 6}),
        ("Add green apples at 4", "bar", FRUIT | {"Green apples": 4}),
        ("Add 2 to pears", "bar", FRUIT | {"Pears": 7}),
        ("Remove everything but pears and plums", "bar", {"Pears": 5, "Plums": 8}),
        ("Remove pears and sort it", "bar", {"Plums": 8, "Apples": 3}),
        ("Remove pears, add figs at 2 and make it a pie", "pie", NO_PEARS | {"Figs": 2}),
        ("Call it Pie Sales", "bar", FRUIT),
    ],
)
async def test_an_edit_keeps_the_id_and_needs_no_model(worker, words, kind, values):
    aside = assistant("Sound reaches the brain in 8 ms and light in 30 ms.")
    drawing = (
        await (await worker()).do(chart_job(words, *DRAWN, aside, last_drawing=LAST))
    ).drawing
    assert (drawing.id, drawing.kind) == (LAST.id, kind)
    assert list(plotted(drawing).items()) == list(values.items())


@pytest.mark.parametrize(
    ("other", "meant"),
    [
        ("Virginia", "West Virginia"),
        ("Product A", "Product B"),
        ("Electricity", "Electronics"),
        ("Week 2", "Week 1"),
        ("2019", "2020"),
        ("B", "A"),
    ],
)
def test_an_edit_touches_only_the_row_that_is_named(other, meant):
    last = LAST.model_copy(update={"labels": (other, meant, "Rest")})
    assert plotted(edited(last, f"Remove {meant}")) == {other: 3, "Rest": 8}
    assert plotted(edited(last, f"Change {meant} to 9")) == {other: 3, meant: 9, "Rest": 8}


@pytest.mark.parametrize("words", ["Add figs at 2 to 4", "Add figs at 2 and kiwis at 4 kg"])
def test_an_edit_is_not_done_by_halves(words):
    assert edited(LAST, words) is None


async def test_a_pie_that_is_given_a_negative_slice_becomes_bars(worker):
    pie = LAST.model_copy(update={"kind": "pie"})
    result = await (await worker()).do(chart_job("Change pears to minus 3", last_drawing=pie))
    assert (result.drawing.kind, plotted(result.drawing)) == ("bar", FRUIT | {"Pears": -3})
    assert result.text.startswith("A pie chart needs")


async def test_a_title_can_be_changed_and_a_colour_cannot(worker):
    probe = await worker()
    titled = await probe.do(chart_job("Change the title to My Harvest.", last_drawing=LAST))
    assert titled.drawing == LAST.model_copy(update={"title": "My Harvest"})
    tinted = await probe.do(chart_job("Change the colours", id="t2", last_drawing=LAST))
    assert (tinted.text, tinted.drawing) == (WHAT_CAN_CHANGE, None)


@pytest.mark.parametrize(
    ("words", "turns"),
    [
        ("Chart them.", []),
        ("Make it a line chart.", []),
        ("Chart that.", [assistant("Owls are fine birds, first described in 1758.")]),
        (
            "Chart that.",
            [user("Wake me in 5 or 10"), assistant("5 or 10.", action=Timer(seconds=5))],
        ),
        ("Chart the rainfall in Peru.", [TIMES]),
        ("Plot the population of Peru.", [assistant("Population: Chad 18, Mali 23.")]),
    ],
)
async def test_with_no_data_it_says_so(worker, words, turns):
    result = await (await worker()).do(chart_job(words, *turns))
    assert (result.text, result.drawing, result.error) == (NO_DATA, None, None)


async def test_new_results_make_a_new_chart_from_a_constrained_form(worker, chat):
    chat.replies.append(RIGHT)
    request = chart_job("Can you visualize them in a bar chart?", *DRAWN, TIMES, last_drawing=LAST)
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
    owns = owned(text, ["tea", "milk"])
    assert [[one.low for one in own] for own in owns.values()] == [tea, milk]
