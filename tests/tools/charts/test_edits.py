from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.jobs import ChartEdit, Point
from services.tools.charts.edit_phrases import EditParser
from services.tools.charts.edits import apply
from services.tools.charts.table import why_not_drawable
from services.tools.tool import Refused
from tests.background.jobs import plotted
from tests.tools.charts.fruit import CHART, FRUIT

NAMES = st.sampled_from([*FRUIT, "pear", "figs", "<b>", ""])
POINTS = st.lists(st.builds(Point, label=NAMES, value=st.integers(-3, 9)), max_size=2)
EDITS = st.builds(
    ChartEdit,
    kind=st.sampled_from(["same", "bar", "pie", "scatter"]),
    add=POINTS,
    change=POINTS,
    increase=POINTS,
    remove=st.lists(NAMES, max_size=2),
    sort=st.sampled_from(["same", "ascending", "by_label"]),
)


def edited(drawing, words):
    return apply(EditParser(drawing).read(words), drawing)


@pytest.mark.parametrize(
    ("other", "meant"),
    [
        ("Virginia", "West Virginia"),
        ("Product A", "Product B"),
        ("Electricity", "Electronics"),
        ("Week 2", "Week 1"),
        ("2019", "2020"),
        ("B", "A"),
        ("Fish", "Fish and chips"),
    ],
)
def test_an_edit_touches_only_the_row_that_is_named(other, meant):
    last = CHART.model_copy(update={"labels": (other, meant, "Rest")})
    assert plotted(edited(last, f"Remove {meant}").drawing) == {other: 3, "Rest": 8}
    assert plotted(edited(last, f"Change {meant} to 9").drawing) == {other: 3, meant: 9, "Rest": 8}


@pytest.mark.parametrize("words", ["Add figs at 2 to 4", "Add figs at 2 and kiwis at 4 kg"])
def test_an_edit_is_not_read_by_halves(words):
    assert EditParser(CHART).read(words) is None


@pytest.mark.parametrize("title", ["Pie Sales", "My Harvest", "Stock and Change"])
def test_a_title_is_only_a_title(title):
    assert edited(CHART, f"Call it {title}.").drawing == CHART.model_copy(update={"title": title})


def test_a_pie_that_is_given_a_negative_slice_becomes_bars():
    result = edited(CHART.model_copy(update={"kind": "pie"}), "Change pears to minus 3")
    assert (result.drawing.kind, plotted(result.drawing)) == ("bar", FRUIT | {"Pears": -3})
    assert result.remark.startswith("A pie chart needs")


@given(st.lists(EDITS, max_size=4))
def test_any_edits_leave_a_chart_that_can_be_drawn_and_say_what_changed(edits):
    drawing = CHART
    for edit in edits:
        with suppress(Refused):
            result = apply(edit, drawing)
            assert result.drawing != drawing and result.done
            drawing = result.drawing
    assert drawing.id == CHART.id and not why_not_drawable(drawing, drawing.kind)
    assert len(plotted(drawing)) == len(drawing.labels) > 0


@given(st.sampled_from(["figs", "red plums", "Q4"]), st.integers(-(10**7), 10**7))
def test_a_row_that_is_added_and_removed_leaves_the_chart_as_it_was(label, value):
    longer = edited(CHART, f"Add {label} at {value:,}").drawing
    assert longer.series[0].values[-1] == value
    assert edited(longer, f"Remove {label}").drawing == CHART
