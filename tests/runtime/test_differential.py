"""The kernel against slow, obvious Python."""

import json
import re
from urllib.parse import unquote, urlsplit

import jsonschema
import pytest
import reference
import strategies
from hypothesis import assume, given
from hypothesis import strategies as st
from support import one_rule

import stipule
from stipule.compiler import compile_text
from stipule.enforcement.rules import engine_of
from stipule.runtime.encoding import encode_json
from stipule.runtime.kernel._kernel import lib


def spans_of(result):
    return [(finding.start, finding.end) for finding in result.findings]


@pytest.mark.parametrize(
    "kind", [strategies.rules, strategies.pattern_rules], ids=["any", "patterns"]
)
@given(data=st.data(), replies=st.lists(strategies.replies, min_size=3, max_size=3))
def test_generated_rules_fire_where_the_reference_says(kind, data, replies):
    rule = data.draw(kind)
    source = reference.rule_source(rule)
    rules = stipule.loads(source)
    for reply in replies:
        expected = reference.findings(rule, reply)[:100]
        result = rules.check(reply.text, "m", given=reference.GIVEN)
        assert spans_of(result) == expected, (source, reply.text)


@given(strategies.rules | strategies.pattern_rules, strategies.replies, strategies.replies)
def test_a_tool_call_changes_no_verdict_on_the_prose(rule, reply, other):
    assume("anywhere" not in (source := reference.rule_source(rule)))
    calls = [{"name": "send", "arguments": {"body": other.text}}]
    result = stipule.loads(source).check(reply.text, "m", given=reference.GIVEN, tool_calls=calls)
    assert spans_of(result) == reference.findings(rule, reply)[:100], source


@given(strategies.leaves, strategies.replies, st.booleans())
def test_a_string_of_a_call_is_read_as_a_reply_is(spans, reply, ascii_only):
    definitions = ["given values", "given prompt", 'tool send = "mail.send"']
    body = f"each send.body forbid {reference.source(spans, definitions)}"
    calls = [
        {
            "name": "mail.send",
            "arguments": json.dumps({"body": reply.text}, ensure_ascii=ascii_only),
        }
    ]
    rules = one_rule(body, "\n".join(definitions))
    result = rules.check("We cure it.", "m", given=reference.GIVEN, tool_calls=calls)
    assert len(result.findings) == min(len(reference.select(spans, reply)), 100), body


@given(st.lists(st.text("ab ", min_size=1, max_size=6), max_size=6), st.text("ab ", max_size=30))
def test_given_values_match_as_the_same_terms_do(values, text):
    spans = reference.term_matches(filter(str.strip, values), False, text)
    result = one_rule("forbid v", "given v").check(text, "m", given={"v": values})
    assert spans_of(result) == reference.leftmost_longest(spans)


_few_words = st.lists(st.sampled_from("abc"), max_size=25).map(" ".join)


@given(_few_words, _few_words, st.integers(1, 6))
def test_copies_are_the_longest_shared_runs(source, text, least):
    rules = one_rule(f"forbid copy of v where words >= {least}", "given v")
    expected = [run for run in reference.copies(source, text) if run.size >= least]
    assert spans_of(rules.check(text, "m", given={"v": source})) == expected


@given(st.sampled_from(["luhn", "iban"]), st.text("0123456789 ", min_size=10, max_size=40))
def test_every_candidate_is_tried_for_its_check_digits(check, text):
    pattern, bears = r"\d( ?\d){4,9}", getattr(reference, f"bears_{check}")
    rules = one_rule("forbid p", f"pattern p = /{pattern}/ checked by {check}")
    spans = [s for s in reference.pattern_matches(pattern, text) if bears(text[slice(*s)])]
    assert spans_of(rules.check(text, "m")) == reference.joined(spans)


@given(
    st.lists(st.sampled_from(["a.example", "b.example", *"a.@:/?#", "x", "%2e", "A."]), max_size=7)
)
def test_a_host_is_what_python_finds(pieces):
    url = "https://x" + "".join(pieces) + "/end"
    host = unquote(urlsplit(url).hostname or "").lower().removesuffix(".")
    result = one_rule('forbid url not on "a.example"').check(f"[See]({url})", "m")
    assert result.valid == f".{host}".endswith(".a.example"), url


@given(strategies.replies, st.sampled_from(strategies.UNITS + strategies.INLINE_UNITS))
def test_segmentation_finds_the_parts_that_a_reply_was_built_from(reply, unit):
    assert spans_of(one_rule(f"forbid {unit}").check(reply.text, "m")) == reply.units[unit]


@given(strategies.patterns, st.lists(st.text("aab1 éÉ\n", max_size=10), min_size=4, max_size=4))
def test_patterns_are_leftmost_longest(pattern, texts):
    try:
        rules = one_rule(f"forbid /{pattern}/")
    except stipule.CompileError as error:
        assume(not re.search("empty text|never match", str(error)))
        raise
    for text in texts:
        expected = reference.leftmost_longest(reference.pattern_matches(pattern, text))
        assert spans_of(rules.check(text, "m")) == expected, text


def _refuse(name):
    raise ValueError(name)


JSON_PIECES = [
    *'{}[]:,"" \n\t\\-.0',
    "1",
    "e",
    "E+",
    '"a"',
    "\\u00e9",
    "\\n",
    "true",
    "null",
    "NaN",
    "“",
    "é",
]
json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(
    json_values,
    st.lists(st.sampled_from(JSON_PIECES), max_size=2),
    st.integers(0, 40),
    st.booleans(),
)
def test_json_is_what_python_accepts(value, damage, at, ascii_only):
    text = json.dumps(value, ensure_ascii=ascii_only)
    text = text[:at] + "".join(damage) + text[at:]
    try:
        json.loads(text, parse_constant=_refuse)
        is_json = True
    except ValueError:
        is_json = False
    rules = one_rule("each data require is json", "block data")
    assert rules.check("", "m", blocks={"data": text}).valid == is_json


@given(json_values, st.sampled_from(["integer", "number", "boolean", "null", "string", "object"]))
def test_the_kinds_of_json_are_those_of_json_schema(value, kind):
    assume("NaN" not in (text := json.dumps({"v": value})) and "Infinity" not in text)
    assume(not isinstance(value, float) or value == 0 or 1e-9 < abs(value) < 1e9)
    calls, schema = [{"name": "t", "arguments": text}], {"properties": {"v": {"type": kind}}}
    expected = jsonschema.Draft202012Validator(schema).is_valid(json.loads(text))
    assert (
        one_rule(f"each t.v require is {kind}", "tool t").check("", "m", tool_calls=calls).valid
        == expected
    )
    source = 'tool t mode m { error E { each t require fits "s.json" } }'
    rules = stipule.Rules(compile_text(source, files={"s.json": json.dumps(schema)}))
    assume(not re.search(r"\\ud[89a-f]", text))
    assert rules.check("", "m", tool_calls=calls).valid == expected


@given(
    st.lists(st.integers(0, 9), max_size=3),
    st.lists(st.sampled_from(JSON_PIECES), max_size=2),
    st.integers(0, 30),
)
def test_no_arguments_slip_past_a_rule_on_a_member(amounts, damage, at):
    text = "{" + ", ".join(f'"n": {amount}' for amount in amounts) + "}"
    text = text[:at] + "".join(damage) + text[at:]
    try:
        pairs = json.loads(text, parse_constant=_refuse, object_pairs_hook=tuple)
        is_safe = type(pairs) is tuple and all(
            type(v) in (int, float) and v <= 5 for k, v in pairs if k == "n"
        )
    except ValueError:
        is_safe = False
    rules = one_rule("each t.n require value <= 5", "tool t")
    assert rules.check("", "m", tool_calls=[{"name": "t", "arguments": text}]).valid == is_safe


@given(json_values | st.dictionaries(st.sampled_from("abé"), st.integers() | st.lists(st.none())))
def test_a_parsed_block_is_written_as_python_writes_it(value):
    assume(not isinstance(value, str))
    written = encode_json(value, "it").decode("utf-8", "surrogatepass")
    assert repr(json.loads(written)) == repr(value)
    assert encode_json({"a": [10, "é", True]}, "it") == '{"a": [10, "é", true]}'.encode()


@given(strategies.soup | st.text(), st.integers(0, 70), st.sampled_from(stipule.load().modes))
def test_the_portable_classifier_equals_the_vectorised_one(text, padding, mode):
    compiled, text = engine_of(stipule.load()).mode(mode), "x" * padding + " " + text
    answers = []
    for portable in (False, True):
        with compiled.scan("") as scan:
            lib.stipule_set_portable(scan.workspace, portable)
            scan.read(text, stipule.Context())
            units = [scan.unit(name) for name in ("word", "sentence", "quote", "bracket", "code")]
            answers.append((scan.report(compiled.grading().levels), units))
            lib.stipule_set_portable(scan.workspace, False)
    assert answers[0] == answers[1]


@given(strategies.soup, st.sampled_from(stipule.load().modes))
def test_line_ends_and_invisible_characters_change_no_verdict(text, mode):
    disguised = "\ufeff" + re.sub(r"\r?\n", "\r\n", text).replace("e ", "e\u00ad\u00a0")
    plain, other = stipule.check(text, mode), stipule.check(disguised, mode)
    assume("scores" not in text)
    assert [(f.code, f.line) for f in other.findings] == [(f.code, f.line) for f in plain.findings]
    assert all(0 <= f.start <= f.end <= len(disguised) for f in other.findings)


@pytest.mark.parametrize("ending", [r"\d+\z", r"\d+$", r"\d[\s\w]*"])
def test_a_match_at_the_end_calls_for_the_second_scan_beside_a_call(ending):
    rules = one_rule(f"forbid /{ending}/ outside /no\\. \\d/")
    calls = [{"name": "send", "arguments": {}}]
    verdicts = [rules.check(text, "m", tool_calls=calls).valid for text in ("See no. 5", "See 5")]
    assert verdicts == [True, False]
