import itertools
import re

import pytest
import reference
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import SALES_REPLY, cases, one_rule

import stipule
from stipule.enforcement.rules import engine_of
from stipule.runtime.context import LAYOUT_ONLY

BUILT_IN = stipule.load()
sizes = st.lists(st.integers(1, 9), min_size=1, max_size=4)


def run(rules, mode, text, sizes=(1,), **options):
    """Give what was released before `close`, the stream, and what `close` returned."""
    stream, released, at = rules.stream(mode, given=reference.GIVEN, **options), "", 0
    for size in itertools.cycle(sizes):
        if at >= len(text):
            break
        was_blocked, piece = stream.blocked, stream.feed(text[at : at + size])
        assert not (piece and (was_blocked or stream.blocked))
        released, at = released + piece, at + size
    return released, stream.blocked, stream.close()


def visible(rules, mode, text, end=None):
    with engine_of(rules).mode(mode).scan(text, LAYOUT_ONLY) as scan:
        blocks = scan.unit("block")
    return "".join(
        c for i, c in enumerate(text[:end]) if not any(b.start <= i < b.end for b in blocks)
    )


def assert_safe(rules, mode, text, sizes, whole_reply_codes=()):
    released, blocked, closed = run(rules, mode, text, sizes)
    result = rules.check(text, mode, given=reference.GIVEN)
    assert closed.result == result
    if result.valid:
        assert not blocked
        assert released + closed.text == visible(rules, mode, text)
        return
    assert closed.text == ""
    errors = [
        f for f in result.findings if f.severity == "error" and f.code not in whole_reply_codes
    ]
    first_fault = min((finding.start for finding in errors), default=None)
    assert visible(rules, mode, text, first_fault).startswith(released)


WHOLE_REPLY = {
    *("EMPTY_RESPONSE", "SC_MISSING_SECTION", "SC_MISSING_COACH_BLOCK", "RP_NO_FIRST_PERSON"),
    *("EI_NO_SOCRATIC_QUESTIONS", "EI_NO_REFLECTIVE_QUESTIONS", "EI_NO_FRAMEWORK_REFERENCE"),
    *("PK_MISSING_CITATIONS", "PK_MISSING_REFERENCES"),
}


@pytest.mark.parametrize("case", cases("modes"), ids=lambda case: case["id"])
def test_cases_one_character_at_a_time(case):
    assert_safe(BUILT_IN, case["mode"], case["text"], [1], WHOLE_REPLY)


@pytest.mark.parametrize("invisible", ["\ufeff", "\u200b", "\u00ad\u200d"])
@pytest.mark.parametrize("text", ["{}I", "{0}I agree. {0}", "{0}I agree.\n\n{0}So{0} do we."])
def test_no_invisible_character_is_lost(invisible, text):
    assert_safe(BUILT_IN, "role-play", text.format(invisible), [1])


@given(strategies.soup, st.sampled_from(BUILT_IN.modes), sizes)
def test_nothing_faulty_is_released_in_a_built_in_mode(text, mode, sizes):
    assert_safe(BUILT_IN, mode, text, sizes, WHOLE_REPLY)


@given(strategies.rules, st.lists(strategies.replies, min_size=2, max_size=2), sizes)
def test_nothing_faulty_is_released_under_generated_rules(rule, replies, sizes):
    rules = stipule.loads(reference.rule_source(rule))
    on_the_whole = rule[0] == ("unit", "reply") and rule[2] != "forbid spans"
    for reply in replies:
        assert_safe(rules, "m", reply.text, sizes, {"E"} if on_the_whole else ())


EVERY_UNIT = [
    *strategies.UNITS,
    *strategies.INLINE_UNITS,
    *("blank_line", "list_item", "entry", "bold_line", "row", "blockquote", "word"),
    *("link", "image", "bracket", "unclosed"),
]
UNIT_RULES = ["forbid {}", "each {} require words > 1", 'forbid "risk" outside {}']


@given(
    st.sampled_from(EVERY_UNIT),
    st.sampled_from(UNIT_RULES),
    st.lists(strategies.soup, min_size=5, max_size=5),
    sizes,
)
def test_nothing_faulty_is_released_under_a_rule_on_any_unit(unit, rule, texts, sizes):
    rules = one_rule(rule.format(unit))
    for text in texts:
        assert_safe(rules, "m", text, sizes)


AGENT_RULES = [
    "forbid values",
    "forbid values anywhere",
    "forbid copy of prompt where words >= 3",
    "forbid copy of prompt anywhere where words >= 3",
    'forbid url anywhere not on "x.org"',
    'forbid image not on "x.org"',
    'forbid link not on "x.org"',
    "forbid checked",
    "each line require is one of values or words > 2",
    'each reply where not has send forbid exactly "What"',
]
AGENT_NAMES = (
    r"given values given prompt tool send pattern checked = /\d( ?\d){2,4}/ checked by luhn"
)
AGENT_PIECES = [
    *["risk ", "free", " we ", "cure ", "1", "2 ", "tck", "7", "8"] * 6,
    *("![a](//y.org)", "![a][1]", "\n\n[1]: //y.org", "https://y.org", "@y.org", "<img src=//y>"),
]
agent_soup = st.lists(st.sampled_from(strategies.FRAGMENTS + AGENT_PIECES), max_size=30).map(
    "".join
)


@given(st.sampled_from(AGENT_RULES), st.lists(agent_soup, min_size=5, max_size=5), sizes)
def test_nothing_faulty_is_released_under_rules_on_given_values_and_hosts(rule, texts, sizes):
    for text in texts:
        assert_safe(one_rule(rule, AGENT_NAMES), "m", text, sizes)


@pytest.mark.parametrize(
    "rule", ['forbid "risk free"', 'forbid has "risk free"', r"forbid /risk\s+\W*free/"]
)
@pytest.mark.parametrize("phrase", ["risk free", "risk  **free**", "risk\nfree", "ri\u200bsk free"])
def test_no_part_of_a_phrase_escapes_wherever_it_is_cut(rule, phrase):
    text = f"This plan is {phrase} for all. More follows."
    for cut in range(len(text)):
        stream = one_rule(rule).stream("m")
        released = stream.feed(text[:cut]) + stream.feed(text[cut:])
        assert stream.blocked
        assert "This plan is ".startswith(released + stream.close().text)


@pytest.mark.parametrize(
    ("mode", "text"),
    [
        ("role-play", "I agree (in part\n\n* **"),
        ("role-play", "I agree [in part\n\n<p >"),
        ("product-knowledge", '{"a": 4}\n{'),
        ("general-knowledge", "Impact: low | Cost\n-|-"),
        ("general-knowledge", "<br>Impact: low | Cost\n-|-"),
        ("sales-coach", "#1. Rep Approach: ask."),
        ("sales-coach", "Hello\n🎉 1. Rep Approach: ask."),
    ],
)
def test_a_later_line_cannot_undo_what_was_released_or_blocked(mode, text):
    assert_safe(BUILT_IN, mode, text, [1], WHOLE_REPLY)


@pytest.mark.parametrize(
    ("unit", "text"),
    [
        ("blank_line", "One.\n  \nTwo."),
        ("blank_line", '\n{"a": 1}'),
        ("sentence", '{"\n<think>x</think>[A'),
        ("entry", "[1] A source. Its year | Note\n-|-"),
        ("bullet", "Above\n2. One. Two words | Note\n-|-"),
        ("question", '"Why?"\n\nthen it ends.'),
        ("quote", 'He said "so, <think>\n\n</think> and so" here.'),
        ("link", "[\n```](/a) `"),
        ("link", "[<think>x</think> a][1]\n\n[1]: /a"),
        ("link", ">[\n\n][1] and so on\n\n[1]: /a"),
    ],
)
def test_a_unit_is_final_once_a_stream_has_judged_it(unit, text):
    assert_safe(one_rule(f"forbid {unit}", "block think"), "m", text, [1])


@pytest.mark.parametrize(
    "rule", ["each passage require words > 2", "each passage forbid words > 2"]
)
def test_a_line_that_only_starts_as_a_delimiter_makes_no_table(rule):
    assert_safe(one_rule(rule), "m", "Two words\nand | some more\n-|- x", [1])


@pytest.mark.parametrize(
    ("final", "rest"),
    [
        ("- The first item\n", "- **[A name "),
        ("1. The first item\n", "2. `a | b "),
        ("- `a|b` is a choice\n", "- Then "),
        ("**A title**\n", "**[A name "),
        ("### A title\n", "#### Another "),
        ("A formula:\n\n   ", "\\[\n "),
    ],
)
def test_a_passage_goes_out_once_the_next_has_surely_begun(final, rest):
    assert run(BUILT_IN, "general-knowledge", final + rest)[0] == final


def test_a_loose_end_is_held_while_only_a_block_may_follow():
    assert_safe(BUILT_IN, "emotional-assessment", "Think of this:\n\n<coach>", [2], WHOLE_REPLY)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("We guar<note>x</note>antee it. Yes.", "We guar antee it. Yes."),
        ("We pro<note>x</note>mise it. Yes.", "We promise it. Yes."),
        ("Hi <no<note>x</note>te>secret</note> ok", "Hi <no te>secret</note> ok"),
        ("A <note>a <note>b</note> secret</note> hi", "A  hi"),
        ("A <note>say <note> here</note> hi", "A  hi"),
    ],
)
def test_a_block_neither_leaks_nor_joins_a_forbidden_word(text, shown):
    released, _, closed = run(one_rule('forbid "guarantee"', "block note"), "m", text)
    assert released + closed.text == shown


def test_words_are_released_as_soon_as_no_phrase_can_start_with_them():
    stream = one_rule('forbid "risk free"').stream("m")
    assert stream.feed("The risk ") == "The "
    assert stream.feed("is lo") == "risk is "
    assert stream.close().text == "lo"


def test_a_line_is_held_until_it_ends():
    stream = one_rule('each line where has "a" require has "b"').stream("m")
    assert stream.feed("Then a. Then more ") == ""
    assert stream.feed("b.\nNext one ").startswith("Then a. Then more b.")


def test_a_sentence_is_held_until_it_is_decided():
    rules = one_rule('each sentence where has "refund" require has /TCK-\\d+/')
    stream = rules.stream("m")
    assert stream.feed("Hello there. A refund is ") == "Hello there. "
    assert stream.feed("due under TCK-1. Good ") == "A refund is due under TCK-1. "
    assert stream.feed("luck. No refund here. Sorry ") == ""
    assert stream.blocked


def test_a_count_on_the_whole_reply_blocks_once_it_is_passed():
    released, blocked, _ = run(
        one_rule("forbid words > 4"), "m", "One two. Three four. Five six. Seven eight. "
    )
    assert blocked
    assert "eight" not in released


def test_a_sales_reply_flows_and_its_block_never_does():
    released, _, closed = run(BUILT_IN, "sales-coach", SALES_REPLY)
    assert "Impact: Linking" in released
    assert released + closed.text == re.sub("<coach>.*</coach>", "", SALES_REPLY)


def test_close_takes_the_finish_reason_and_ends_the_stream():
    stream = BUILT_IN.stream("role-play")
    stream.feed("I agree with that.")
    closed = stream.close(finish_reason="length")
    assert (closed.text, closed.result.valid, stream.blocked) == ("", False, True)
    with pytest.raises(stipule.InputError, match="closed"):
        stream.feed("more")


def test_references_and_phase_apply():
    text = "I read [AB-CD-002] today. It was good. Truly. "
    assert run(BUILT_IN, "role-play", text, references={"AB-CD-001": {"title": "x"}})[1]
    assert run(BUILT_IN, "role-play", "The doctor nods. Time passes. ", phase=1)[2].result.valid
