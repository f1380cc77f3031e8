import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.tool_calls import Call
from services.chat.stream import ToolCall
from services.foreground.model_tools import calls_in_text, definitions, parse_call
from services.tools.registry import BadCall, arguments_of, tools

ARGUMENTS = {"when": "5 minutes", "say": "Tea {now}"}
CALL = json.dumps({"name": "timer", "arguments": ARGUMENTS})
TEA = Call(tool="timer", arguments=ARGUMENTS)


def fields(schema):
    yield schema
    for field in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from fields(field)


def test_every_tool_is_defined_in_the_plainest_schema():
    functions = [tool["function"] for tool in json.loads(json.dumps(definitions()))]
    assert [function["name"] for function in functions] == list(tools())
    for function in functions:
        assert len(function["description"]) < 1024
        for field in fields(function["parameters"]):
            assert field.keys() <= {
                "type",
                "enum",
                "description",
                "items",
                "properties",
                "required",
            }
            assert field["type"] in ("string", "number", "boolean", "array", "object")


def test_choices_are_one_enum():
    (watch,) = (it["function"] for it in definitions() if it["function"]["name"] == "watch")
    assert {"slouch", "phrase"} < set(watch["parameters"]["properties"]["when"]["enum"])


@pytest.mark.parametrize(
    ("name", "written", "arguments"),
    [
        ("list", "", {}),
        ("timer", '{"when": "15:30", "about": null, "say": ""}', {"when": "15:30"}),
        ("watch", '{"when": "slouch", "once": "true"}', {"when": "slouch", "once": True}),
        ("search", '{"query": ""}', {}),
    ],
)
def test_calls_as_models_write_them(name, written, arguments):
    assert parse_call(ToolCall(name, written)) == Call(tool=name, arguments=arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("email", "{}", "no tool 'email'"),
        ("timer", '{"when": "3', "not JSON"),
        ("timer", "[3]", "JSON object"),
        ("timer", '{"seconds": 3}', "timer.seconds"),
        ("timer", '{"when": NaN}', "timer.when"),
        ("cancel", '{"consent": "confirmed"}', "cancel.consent"),
        ("edit_chart", '{"add": [{"label": "figs", "value": NaN}]}', "edit_chart.add.0.value"),
        ("watch", '{"when": "kettle"}', "watch.when"),
        ("watch", "{}", "watch.when"),
    ],
)
def test_a_bad_call_names_its_error(name, arguments, cause):
    with pytest.raises(BadCall, match=cause):
        parse_call(ToolCall(name, arguments))


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"Sure. <tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]</tool_call>",
        f"```json\n{CALL}\n```",
        CALL.replace("arguments", "parameters"),
        f'{{"type": "function", "function": {CALL}}}',
        json.dumps({"name": "timer", "arguments": json.dumps(ARGUMENTS)}),
        f"<function=timer>{json.dumps(ARGUMENTS)}</function>",
    ],
)
def test_each_call_in_the_text_is_validated(text, count):
    assert [parse_call(call) for call in calls_in_text(text * count)] == [TEA] * count


def test_half_a_call_is_never_run():
    for half in [*(CALL[:cut] for cut in range(len(CALL))), '{"a":' * 5000]:
        assert calls_in_text(f"<tool_call>{half}") == [ToolCall()]
    assert [call.name for call in calls_in_text(CALL + CALL[:-1])] == ["timer", ""]


VALUES = st.none() | st.floats() | st.text(max_size=5) | st.lists(st.integers(), max_size=1)


@given(st.sampled_from(sorted(tools())), st.data())
def test_any_arguments_give_a_valid_call_of_that_tool_or_a_bad_call(name, data):
    keys = st.sampled_from(["tool", *tools()[name].arguments.model_fields])
    written = {"name": name, "arguments": data.draw(st.dictionaries(keys, VALUES, max_size=3))}
    (call,) = calls_in_text(json.dumps(written))
    with suppress(BadCall):
        assert type(arguments_of(parse_call(call))) is tools()[name].arguments
