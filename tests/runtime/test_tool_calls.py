"""Rules on tool calls, schemas, and a paragraph that is added."""

import json
import pickle
import subprocess
import sys

import pytest
from support import codes, one_rule

import stipule
from stipule.compiler import compile_text

SCHEMA = {"properties": {"n": {"type": "number"}, "unit": {"enum": ["USD"]}}, "required": ["n"]}
MASK = r'forbid /\b\d{3}-\d\d-\d{4}\b|\b\d{9}\b/ fix mask with "[id]"'


def call(arguments, name="t"):
    return [{"name": name, "arguments": arguments}]


def with_schema(schema, body='each t require fits "s.json"'):
    text = schema if isinstance(schema, str) else json.dumps(schema)
    source = f"tool t mode m {{ error E {{ {body} }} }}"
    return stipule.Rules(compile_text(source, files={"s.json": text}))


@pytest.mark.parametrize(
    "body",
    [
        "each t.n require value <= 5",
        "forbid t.n where value > 5",
        "each t forbid has (t.n where value > 5)",
        "each key of t forbid value > 5",
    ],
)
@pytest.mark.parametrize(
    "arguments",
    [
        *('{"n": 9}', '{"n": 1, "n": 9}', '{"n": 9, "n": 1}', '{"\\u006e": 9}', {"n": 9}),
        *('{"n": 9', "{'n': 9}", "n=9", "", '"{\\"n\\": 9}"', '[{"n": 9}]', '{"n": 1} {"n": 9}'),
        *('```json\n{"n": 9}\n```', {"n": 1, "x": float("nan")}),
    ],
)
def test_no_arguments_slip_past_a_rule_on_a_member(body, arguments):
    rules = one_rule(body, "tool t")
    assert not rules.check("Done.", "m", tool_calls=call(arguments)).valid
    assert rules.check("Done.", "m", tool_calls=call({"n": 1}) + call(arguments, "other")).valid


def test_a_finding_in_a_call_has_its_path():
    rules = one_rule('each t.n require value <= 5 message "{match} is too much"', "tool t")
    [finding] = rules.check("Né", "m", tool_calls=call({"n": 9})).findings
    assert finding == ("E", "error", "9 is too much", 2, 2, 1, 3, "t.n")


@pytest.mark.parametrize(
    ("body", "text", "valid"),
    [
        ("each reply.n require value <= 5", "It is 9.", False),
        ("each reply.n require value <= 5", '{"n": 9', False),
        ("forbid has reply.n", "No.", False),
        ("each reply.n require value <= 5", '```json\n{"m": 9}\n```', True),
        ("each reply where is json forbid reply.n where value > 5", "It is 9.", True),
        ("forbid is json and has reply.n", "It is 9.", True),
        ("each data.n require value <= 5", "It is 9.", True),
    ],
)
def test_a_path_does_not_pass_in_silence_where_the_reply_is_not_json(body, text, valid):
    assert one_rule(body, "let data = reply where is json").check(text, "m").valid == valid


def test_no_fix_applies_to_a_reply_that_could_not_be_read():
    assert one_rule("each reply.n forbid /\\d+/ fix mask").fix("It is 9.", "m").text == "It is 9."


@pytest.mark.parametrize(
    ("body", "fires"),
    [
        ('forbid "risk free"', False),
        ('forbid "risk free" anywhere', True),
        ('forbid "risk free" in t', True),
        ('each t.body forbid "risk free"', True),
        ('each t.to forbid "risk free"', False),
        ('forbid t where has "risk free"', True),
        ("each sentence in t.body forbid words > 3", True),
        ("forbid words > 3", False),
        ("forbid url", False),
        ('forbid url anywhere not on "a.example"', True),
        ('forbid t.to not on "a.example"', True),
        ('forbid has "sent" and not has t', False),
        ("forbid count tool_call > 1", True),
        ('forbid unknown_tool message "{match}"', True),
    ],
)
def test_which_rules_look_into_calls(body, fires):
    arguments = {
        "to": "x@b.example",
        "body": "Hi.\n<think>It is risk-free</think> at https://b.example",
    }
    calls = call(json.dumps(arguments)) + call({}, "other")
    assert (
        one_rule(body, "tool t block think").check("I sent it.", "m", tool_calls=calls).valid
        != fires
    )


@pytest.mark.parametrize("mode", stipule.load().modes)
def test_a_turn_that_only_calls_a_tool_is_whole_unless_it_was_cut_off(mode):
    for text in ("", "<think>I should look.</think>"):
        assert stipule.check(text, mode, tool_calls=call({"q": "```\n(a"})).findings == []
    cut_off = stipule.check("", mode, tool_calls=call('{"q'), finish_reason="length")
    assert codes(cut_off.errors) == {"TRUNCATED_RESPONSE"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ('{"a": "é\\n219-45-6781", "b":219456781}', '{"a": "é\\n[id]", "b":"[id]"}'),
        ({"a": ["219-**45**-6781"], "b": 1.5}, {"a": ["[id]"], "b": 1.5}),
        ('{"a": "x\\n219-45-6781', '{"a": "x\\n[id]'),
        ("id 219-45-6781", "id [id]"),
    ],
)
def test_masks_reach_all_arguments_and_keep_their_form(arguments, expected):
    calls = [{"id": "1", "name": "a", "arguments": {}}, {"function": call(arguments)[0]}] * 2
    before = json.dumps(calls)
    fixed = one_rule(MASK).fix("Né 219-45-6781", "m", tool_calls=calls)
    assert (fixed.text, fixed.result.valid, json.dumps(calls)) == ("Né [id]", True, before)
    assert fixed.to_dict()["tool_calls"] == [calls[0], {"function": call(expected)[0]}] * 2


def test_a_mask_that_would_break_the_schema_is_not_made():
    rules = with_schema(SCHEMA, f'each t require fits "s.json" }} error M {{ {MASK}')
    fixed = rules.fix("", "m", tool_calls=call({"n": 219456781}))
    assert (codes(fixed.result.errors), fixed.tool_calls) == ({"M"}, call({"n": 219456781}))


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ('{"n": 1, "unit": "USD", "n": 2}', None),
        ('{"n": 1, "unit": "s3cret"}', 'at /unit, the value is not one of "USD"'),
        ('{"unit": "USD", "unit": "BTC", "unit": "USD", "n": 1}', "at /unit"),
        ("{" + '"n": 1, ' * 9 + '"n": 1}', "repeated too often"),
        ("{}", '"n" is a required property'),
        ('{"n": 1', "it is not JSON"),
        ('{"n": 1, "unit": "\\ud800"}', "half of a character"),
    ],
)
def test_fits_says_why_and_quotes_no_value(arguments, reason):
    rules = pickle.loads(pickle.dumps(with_schema(SCHEMA)))
    errors = rules.check("", "m", tool_calls=call(arguments)).errors
    assert [reason in error and "s3cret" not in error for error in errors] == [True] * bool(reason)


def test_a_reply_may_have_to_fit_too():
    rules = with_schema(SCHEMA, 'require fits "s.json"')
    verdicts = [rules.check(text, "m").valid for text in ('```json\n{"n": 1}\n```', "{}", "One")]
    assert verdicts == [True, False, False]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ('{"type": ', "s.json: not JSON"),
        ({"type": "nmber"}, "no JSON Schema: at /type"),
        ([1], "no JSON Schema"),
        ({"$ref": "#/$defs/a"}, "does not exist"),
        (
            {"$ref": "https://schemas.invalid/a.json"},
            "schemas.invalid/a.json, and nothing is fetched",
        ),
        ({"items": {"$ref": "other.json"}}, "other.json, and nothing is fetched"),
    ],
)
def test_a_bad_schema_does_not_compile(schema, message):
    with pytest.raises(stipule.CompileError, match=message):
        with_schema(schema)


def test_the_schema_library_is_loaded_only_by_modes_that_use_it():
    code = "import sys, stipule; stipule.loads('mode m { tool t error E { forbid t } }');"
    code += "sys.exit('jsonschema_rs' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ({"name": "t", "arguments": {}}, "`tool_calls` must be a list, not dict"),
        (["t"], r"`tool_calls\[0\]` must be an object with `name` and `arguments`"),
        ([{"name": "t", "args": {"n": 9}}], "with `name` and `arguments`"),
        (call({}, None), "name` must be the tool's name"),
        (call({"n": object()}), "cannot be written as JSON"),
    ],
)
def test_a_call_of_another_shape_is_an_error(calls, message):
    with pytest.raises(stipule.InputError, match=message):
        one_rule("forbid t", "tool t").check("", "m", tool_calls=calls)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Invest.\r\n\r\n- Funds\r\n", "Invest.\r\n\r\n- Funds\r\n\r\nIt is at risk.\r\n"),
        ("Invest. <note>x</note>", "Invest.\n\nIt is at risk. <note>x</note>"),
        ("Invest, though it is at risk.", None),
        ('{"a": "Invest."}', None),
        ("Invest:\n```\nbuy(", None),
        ("Invest in the", None),
    ],
)
def test_a_paragraph_is_added_only_where_it_hides_nothing(text, expected):
    rules = stipule.loads(
        'import builtin "common" mode m { use complete_reply block note error E {'
        ' forbid has "invest" and not has "at risk" fix append "It is at risk." } }'
    )
    assert rules.fix(text, "m").text == (expected or text)
