"""Streams that make their edits on the way."""

from functools import cache

import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from reference import GIVEN
from support import cases
from test_stream import run, sizes, visible

import stipule

MASKS = r"""
  error PHONE { forbid /\(?\d{3}\)?[ -]\d{3}-\d{4}/ fix mask with "[phone]" }
  error OWN { forbid values fix mask keeping last 2 }
  error SURE { forbid "risk free" fix replace with "low risk" }
  warning LOW { forbid "low risk dose" fix replace with "small dose" }
  error NOTE { forbid has "stress" and not has "at risk" fix append "It is at risk." }
  error RUDE { forbid "you should" }
"""
REMOVALS = """
  error GONE { each sentence forbid has "rep" fix remove }
  repair WORD { forbid "What" or url fix remove }
"""


@cache
def rules_of(body):
    return stipule.loads(f"mode m {{ given values block coach {body} }}")


def assert_as_fixed(rules, mode, text, sizes, **options):
    released, blocked, closed = run(rules, mode, text, sizes, fix=True, **options)
    fixed = rules.fix(text, mode, given=GIVEN, **options)
    assert closed.result.valid == fixed.result.valid
    if fixed.result.valid:
        assert not blocked
        assert released + closed.text == visible(rules, mode, fixed.text)
        assert closed.result == fixed.result
    else:
        assert closed.text == ""
    return released


PIECES = [
    " 415-555-2671",
    "(415) 555-2671 ",
    "415-",
    "555-2671",
    "risk free",
    " dose",
    " cure ",
    "12",
]
texts = st.lists(
    st.sampled_from([*strategies.FRAGMENTS, *PIECES * 3, *[" It works "] * 9]), max_size=30
)


@given(
    st.sampled_from([MASKS, MASKS + REMOVALS]),
    st.lists(texts.map("".join), min_size=3, max_size=3),
    sizes,
)
def test_however_it_is_cut_the_output_is_that_of_fix(body, texts, sizes):
    for text in texts:
        assert_as_fixed(rules_of(body), "m", text, sizes)


@given(st.sampled_from([MASKS, MASKS + REMOVALS]), strategies.replies, sizes)
def test_the_same_holds_on_well_formed_pages(body, reply, sizes):
    assert_as_fixed(rules_of(body), "m", reply.text, sizes)


@pytest.mark.parametrize("case", cases("fixes"), ids=lambda case: case["id"])
def test_the_built_in_fixes_give_what_fix_does(case):
    options = {name: case[name] for name in ("references", "phase") if name in case}
    assert_as_fixed(stipule.load(), case["mode"], case["text"], [3], **options)


@pytest.mark.parametrize(
    "number", ["415-555-2671", "(415) 555-2671", "**415-555-2671**", "415-**555**-2671"]
)
def test_a_number_is_covered_and_the_stream_goes_on(number):
    text = f"Call {number} today, and then ask for the front desk at once."
    released = assert_as_fixed(rules_of(MASKS), "m", text, [1])
    assert "[phone]" in released
    assert "front" in released


def test_an_error_with_no_fix_still_blocks():
    released, blocked, _ = run(
        rules_of(MASKS), "m", "Call 415-555-2671 as you should do now and then.", fix=True
    )
    assert blocked
    assert "Call [phone] as ".startswith(released)


def test_json_waits_until_it_is_whole():
    released = assert_as_fixed(
        rules_of(MASKS), "m", '{"a": "It works", "n": "415-555-2671", "b": [1, 2, 3]}', [2]
    )
    assert "phone" not in released


def test_an_edit_that_later_text_makes_harmful_is_never_delivered_as_valid():
    rules = stipule.loads(
        'mode m { repair R { forbid "big" fix replace with "large" }'
        ' error E { forbid count "large" > 1 } }'
    )
    text = "A big one comes first and then much later comes a large one."
    released, _, closed = run(rules, "m", text, fix=True)
    assert released.startswith("A large one")
    assert not closed.result.valid


def test_close_mends_the_tool_calls():
    stream = rules_of(MASKS).stream("m", given={"values": []}, fix=True)
    closed = stream.close(tool_calls=[{"name": "text", "arguments": {"to": "415-555-2671"}}])
    assert closed.tool_calls == [{"name": "text", "arguments": {"to": "[phone]"}}]
