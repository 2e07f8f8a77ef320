"""The kernel against slow, obvious Python."""

import json
import re

import reference
import strategies
from hypothesis import assume, given
from hypothesis import strategies as st
from support import one_rule

import stipule
from stipule.enforcement.rules import engine_of
from stipule.runtime.encoding import encode_json
from stipule.runtime.kernel._kernel import lib


def spans_of(result):
    return [(finding.start, finding.end) for finding in result.findings]


@given(strategies.rules, st.lists(strategies.replies, min_size=3, max_size=3))
def test_generated_rules_fire_where_the_reference_says(rule, replies):
    source = reference.rule_source(rule)
    rules = stipule.loads(source)
    for reply in replies:
        expected = reference.findings(rule, reply)[:100]
        assert spans_of(rules.check(reply.text, "m")) == expected, (source, reply.text)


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
