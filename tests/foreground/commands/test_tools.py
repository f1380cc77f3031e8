import json
from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.actions import ListTriggers, Search, Timer, Watch
from services.foreground.commands.tools import TOOLS, call_in_text, parse_call

CALL = '{"name": "timer", "arguments": {"seconds": 300, "say": "Tea {now}"}}'


def test_tools_keep_to_the_plainest_schema():
    for tool in json.loads(json.dumps(TOOLS)):
        assert len(tool["function"]["description"]) < 1024
        for field in tool["function"]["parameters"]["properties"].values():
            assert field.keys() <= {"type", "enum", "description"}
            assert field["type"] in ("string", "number", "boolean")


def test_a_union_of_choices_is_one_enum():
    (cancel,) = (tool["function"] for tool in TOOLS if tool["function"]["name"] == "cancel")
    assert {"slouch", "latest"} < set(cancel["parameters"]["properties"]["target"]["enum"])


@pytest.mark.parametrize(
    ("name", "arguments", "action"),
    [
        ("list", "", ListTriggers()),
        ("timer", '{"at": "15:30", "seconds": null, "say": ""}', Timer(at=time(15, 30))),
        ("watch", '{"when": "slouch", "once": "true"}', Watch(when="slouch", once=True)),
        ("search", '{"query": ""}', Search(query="")),
    ],
)
def test_calls_as_models_write_them(name, arguments, action):
    assert parse_call(name, arguments) == action


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("email", "{}", "no tool 'email'"),
        ("timer", '{"seconds": 3', "not JSON"),
        ("timer", "[3]", "JSON object"),
        ("timer", "{}", "either `seconds` or `at`"),
        ("timer", '{"seconds": -1}', "timer.seconds"),
        ("timer", '{"seconds": NaN}', "timer.seconds"),
        ("timer", '{"at": "15:30Z"}', "local time"),
        ("watch", '{"when": "kettle"}', "watch.when"),
        ("watch", '{"when": "phrase"}', "needs `phrase`"),
    ],
)
def test_a_bad_call_names_its_fault(name, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        parse_call(name, arguments)


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"Sure. <tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]</tool_call>",
        f"```json\n{CALL}\n```",
        CALL.replace("arguments", "parameters"),
        f'{{"type": "function", "function": {CALL}}}',
        json.dumps({"name": "timer", "arguments": '{"seconds": 300, "say": "Tea {now}"}'}),
        '<function=timer>{"seconds": 300, "say": "Tea {now}"}</function>',
    ],
)
def test_fault_26_a_call_in_the_text_is_validated(text):
    assert call_in_text(text) == Timer(seconds=300, say="Tea {now}")


def test_fault_26_half_a_call_is_never_run():
    assert not any(call_in_text(f"<tool_call>{CALL[:cut]}") for cut in range(len(CALL)))
    assert call_in_text('{"a":' * 5000) is None


@given(
    st.sampled_from([tool["function"]["name"] for tool in TOOLS]),
    st.dictionaries(
        st.sampled_from(["kind", "when", "seconds", "at", "query", "target", "say"]),
        st.none() | st.floats() | st.text(max_size=5) | st.lists(st.integers(), max_size=1),
    ),
)
def test_any_arguments_give_that_action_or_nothing(name, arguments):
    action = call_in_text(json.dumps({"name": name, "arguments": arguments}))
    assert action is None or action.kind == name
