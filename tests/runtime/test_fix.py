import re
from collections import Counter

import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from support import SALES_REPLY, cases, codes, one_rule, options_of

import stipule
from stipule.runtime.repair.edits import apply_edits

BUILT_IN = stipule.load()
TABLE = {
    "AB-CD-001": {"title": "The label", "url": "https://example.com/label"},
    "AB-CD-002": {"title": "A review"},
}
modes = st.sampled_from(BUILT_IN.modes)
gaps = st.lists(st.sampled_from([" ", "  ", "\n", "\n\n", " \n ", "\r\n"]), min_size=7, max_size=7)


@pytest.mark.parametrize("case", cases("fixes"), ids=lambda case: case["id"])
def test_cases(case):
    fixed, expect = BUILT_IN.fix(case["text"], case["mode"], **options_of(case)), case["expect"]
    assert fixed.result.valid == expect["valid"]
    assert not expect.get("unchanged") or fixed.text == case["text"]
    assert all(part in fixed.text for part in expect.get("contains", []))
    assert not any(part in fixed.text for part in expect.get("lacks", []))


def assert_sound(rules, text, mode, **options):
    fixed = rules.fix(text, mode, **options)
    assert apply_edits(text, fixed.edits) == fixed.text
    assert all(text[edit.start : edit.end] == edit.before for edit in fixed.edits)
    assert fixed.result == rules.check(fixed.text, mode, **options)
    assert rules.fix(fixed.text, mode, **options)[:2] == (fixed.text, [])
    before, after = (
        Counter(f.code for f in result.findings if f.severity == "error")
        for result in (rules.check(text, mode, **options), fixed.result)
    )
    assert not after - before
    return fixed


@given(strategies.soup, modes, st.none() | st.just(TABLE))
def test_fixing_twice_changes_nothing_and_adds_no_error(text, mode, references):
    assert_sound(BUILT_IN, text, mode, references=references)


CHAINED = stipule.loads("""mode m {
  error A { forbid "risk" fix replace with "the rep" }
  error B { forbid "the rep" or "should" fix remove }
  warning C { forbid /we|I/ fix replace with "risk" }
  error D { forbid /\\d+/ fix mask }
  error E { forbid "have" fix replace with "have you" }
}""")


@given(strategies.soup)
def test_fixes_that_feed_each_other_still_settle(text):
    assert_sound(CHAINED, text, "m")


@given(strategies.soup)
def test_layout_fixes_keep_every_word_in_order(text):
    fixed = BUILT_IN.fix("Challenge: Cost. Rep Approach: " + text, "sales-coach")
    assert "".join(fixed.text.split()) == "".join(
        ("Challenge: Cost. Rep Approach: " + text).split()
    )


@given(gaps)
def test_any_spacing_of_a_good_sales_reply_is_mended(gaps):
    pieces = re.split(r"\n+", SALES_REPLY)
    text = "".join(piece + gap for piece, gap in zip(pieces, [*gaps, ""], strict=True))
    fixed = assert_sound(BUILT_IN, text, "sales-coach")
    assert fixed.result.valid
    assert fixed.text.split() == text.split()


@pytest.mark.parametrize(
    ("fix", "text", "expected"),
    [
        ('replace with "low risk"', "It is risk free.", "It is low risk."),
        (
            'replace with "low risk"',
            "Risk free, RISK FREE, Risk Free",
            "Low risk, LOW RISK, Low Risk",
        ),
        ('replace with "low risk"', "It is risk **free**.", "It is **low risk**."),
        ('replace with "low risk"', "It is **all risk** free.", "It is **all low risk**."),
        ('replace with "low risk"', "It is risk <b>free</b>.", "It is <b>low risk</b>."),
        ('replace with "low risk"', "Say `risk free`.", "Say `risk free`."),
        ("remove", "A risk free plan, risk free.", "A plan."),
        ("remove", "**Risk free plans** and **all risk free** x", "**Plans** and **all** x"),
        ("remove", "Good.\nRisk free. Next", "Good.\nNext"),
        ("remove", "Risk free, it is, risk free, good.", "It is, good."),
        ("remove", "## The risk\nFree delivery.", "## The risk\nFree delivery."),
        ("remove", "A **risk free** plan", "A plan"),
        ("remove", "One.\nrisk free\n\nTwo.", "One.\n\nTwo."),
        ("mask", "Say `risk free`.", "Say `█████████`."),
        ('mask with "[hidden]"', "Risk free", "[hidden]"),
    ],
)
def test_a_users_fixes(fix, text, expected):
    assert one_rule(f'forbid "risk free" fix {fix}').fix(text, "m").text == expected


def test_overlaps_go_to_the_leftmost_then_longest_then_first_rule():
    rules = stipule.loads("""mode m {
      error A { forbid "b c" fix replace with "1" }
      error B { forbid "a" fix replace with "2" }
      error C { forbid "a b" fix replace with "3" }
      error D { forbid "a b" fix replace with "4" }
    }""")
    assert rules.fix("a b c", "m").edits == [stipule.Edit(0, 3, "C", "a b", "3")]


def test_overlapping_masks_leave_nothing():
    rules = stipule.loads(
        "mode m { error A { forbid /ab12/ fix mask } error B { forbid /12cd/ fix mask } }"
    )
    assert rules.fix("ab12cd", "m").text == "██████"


def test_only_the_harmful_edit_is_dropped():
    rules = stipule.loads("""mode m {
      error A { forbid "sure" fix replace with "likely" }
      error B { forbid "not likely" }
    }""")
    assert rules.fix("It is sure. It is not sure.", "m").text == "It is likely. It is not sure."


def test_the_cap_on_findings_does_not_limit_edits():
    fixed = one_rule('forbid "x" fix replace with "y"').fix("x " * 1000, "m")
    assert (fixed.text, len(fixed.edits)) == ("y " * 1000, 1000)


def test_a_block_goes_with_the_emphasis_around_it():
    assert BUILT_IN.fix("I am busy.\n**<coach>{}</coach>**", "role-play").text == "I am busy."


def test_a_block_that_holds_a_second_opening_tag_stays():
    text = "I agree. <coach>{ And I must go. <coach>{}</coach>"
    assert BUILT_IN.fix(text, "role-play").text == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "A [AB-CD-002, AB-CD-001].\r\n",
            "A [1, 2].\r\n\r\nReferences:\r\n1. A review\r\n2. The label (https://example.com/label)\r\n",
        ),
        (
            "A [4] [AB-CD-002].\n\n## Sources\n[4] Old\n\n## Notes\nEnd.",
            "A [4] [5].\n\n## Sources\n[4] Old\n[5] A review\n\n## Notes\nEnd.",
        ),
        (
            "A [AB-CD-001].\n\nSources:\n1. [AB-CD-001] Old",
            "A [1].\n\nSources:\n1. [AB-CD-001] Old",
        ),
        (
            "A [AB-CD-002].\n\nSources:\n1. Old\n  - x\n\nBye.",
            "A [2].\n\nSources:\n1. Old\n  - x\n2. A review\n\nBye.",
        ),
        ("See `[AB-CD-001]`.", "See `[AB-CD-001]`."),
        ("A [AB-CD-001] and", "A [AB-CD-001] and"),
    ],
)
def test_numbering(text, expected):
    assert BUILT_IN.fix(text, "general-knowledge", references=TABLE).text == expected


def test_references_go_before_the_coach_block():
    table = {fact: {"title": "A source"} for fact in re.findall(r"CV-AF-\w+-\d+", SALES_REPLY)}
    fixed = BUILT_IN.fix(SALES_REPLY, "sales-coach", references=table)
    assert "3. A source\n\n<coach>" in fixed.text
    assert codes(fixed.result.errors + fixed.result.warnings) == set()


def test_a_title_cannot_open_a_tag():
    table = {"AB-CD-001": {"title": "<script>alert(1)</script>\nmore"}}
    assert BUILT_IN.fix("A [AB-CD-001].", "general-knowledge", references=table).text.endswith(
        "1. &lt;script>alert(1)&lt;/script> more"
    )


def test_a_cited_row_without_title_or_url_is_a_clear_error():
    with pytest.raises(stipule.InputError, match="AB-CD-001 must have"):
        BUILT_IN.fix("A [AB-CD-001].", "general-knowledge", references={"AB-CD-001": "x"})
