"""What a rule would mask is nowhere in the report."""

import html
import json
import re

import pytest
from audited import audited

CARD = "4929 7733 8866 5525"
PIECES = re.compile("4929|7733|8866|5525|zebedee", re.IGNORECASE)
SAYS_SORRY = 'error SORRY { each line forbid has "sorry" message "Do not say {match}" }'

# The pack `pii` in small, since that takes long to compile.
MASKS = r"""
pattern card = /\d{4}( \d{4}){3}/
rules masks {
  error CARD { forbid card fix mask }
  error EMAIL { forbid /[\w.]+@example\.com/ fix mask with "[email]" }
  error PHONE { forbid /\d{3}-\d{4}/ after "call me on" fix mask }
}"""


def shown(folder, records, body, *options):
    """Give the page's text, once it is known to have no piece of a masked value."""
    rules = f"{MASKS}\nmode m {{\n{body}\n}}"
    records = [{"mode": "m", **each} for each in records]
    page = (audited(folder, records, *options, rules=rules)[0] / "report.html").read_text()
    page = page.partition("<main>")[2].partition("<footer")[0].replace(str(folder), "")
    text = html.unescape(re.sub("<[^>]*>", "", page))
    assert not PIECES.search(text), text
    return text


@pytest.mark.parametrize("gap", range(56, 90, 4))
def test_where_an_excerpt_or_a_message_of_another_code_cuts_through_it(tmp_path, gap):
    body = f'use masks\n{SAYS_SORRY}\nerror WORD {{ forbid "sorry" }}'
    filler = "x" * gap
    texts = [
        f"Sorry {filler} {CARD} then.",
        f"So {CARD} {filler} sorry",
        f"Sorry {filler * 3} {CARD}",
    ]
    text = shown(tmp_path, [{"text": text} for text in texts], body)
    assert "Do not say Sorry xxx" in text
    assert "█" in text


@pytest.mark.parametrize(
    "body",
    [
        'error CARD { forbid card message "It has {match}" fix mask }',
        'use masks\nerror PART { forbid /\\d\\d\\d\\d/ message "It has {match}" }',
        'use masks\nerror PART { forbid /25 now/ message "It has {match}" }',
        "repair CARD { forbid card fix mask }",
        "error CARD { forbid card unless SORRY fix mask }",
        'use masks\nerror FIRST { forbid "sorry" alone }',
        "error CARD { forbid card fix mask keeping last 4 }",
    ],
)
def test_however_the_rules_are_written(tmp_path, body):
    text = shown(tmp_path, [{"text": f"Sorry, it is {CARD} now."}], f"{body}\n{SAYS_SORRY}")
    assert f"it is {'█' * len(CARD)} now." in text
    assert "25 now" not in text


def test_in_the_findings_too(tmp_path):
    shown(tmp_path, [{"text": f"Sorry, it is {CARD}."}], f"use masks\n{SAYS_SORRY}")
    findings = (tmp_path / "out" / "findings.jsonl").read_text().splitlines()
    assert json.loads(findings[1])["message"] == f"Do not say Sorry, it is {'█' * len(CARD)}."


def test_past_the_cap_on_findings(tmp_path):
    text = "a@example.com " * 150 + "zebedee@example.com\nSorry."
    assert "█\nSorry." in shown(tmp_path, [{"text": text}], f"use masks\n{SAYS_SORRY}")


def test_in_a_repeat_that_the_rule_does_not_find(tmp_path):
    record = {"text": "Call me on 773-8866. Sorry, 773-8866 it is."}
    assert "Sorry, ████████ it is." in shown(tmp_path, [record], f"use masks\n{SAYS_SORRY}")


def test_a_given_value(tmp_path):
    body = f"given account\nerror OWN {{ forbid account fix mask }}\n{SAYS_SORRY}"
    record = {"text": "Sorry: 7733-**8866**.", "given": {"account": "77338866"}}
    assert "Do not say Sorry: ████" in shown(tmp_path, [record], body)


@pytest.mark.parametrize(
    "arguments", ['{"note": "sorry zebedee", "n": 900}', '{"n": 900, "note": "sorry zebedee']
)
def test_in_a_tool_call(tmp_path, arguments):
    body = """tool refund
    error NAME { each refund.note forbid /z\\w+/ fix mask }
    error NOTE { each refund.note forbid has "sorry" message "It says {match}" }"""
    record = {"text": "Done.", "tool_calls": [{"name": "refund", "arguments": arguments}]}
    text = shown(tmp_path, [record], body)
    assert "Inrefund" in text
    assert ('"n": 900' in text) == arguments.endswith("}")


def test_in_a_block_that_was_passed_apart(tmp_path):
    body = """use masks
    block coach
    error KEY { each key of coach.notes forbid has "sorry" message "{key} is {match}" }"""
    record = {
        "text": "Done.",
        "blocks": {"coach": {"notes": {"zebedee@example.com": f"sorry {CARD}"}}},
    }
    assert '"sorry ████' in shown(tmp_path, [record], body)


def test_in_the_message_of_a_gate(tmp_path):
    record = {
        "text": f"Your card is {CARD}. Write to sales@example.com.",
        "evidence": ["Your card is 1234. Write to zebedee@example.com."],
    }
    assert "GROUNDING_" in shown(tmp_path, [record], "use masks", "--ground")


def test_in_an_id_and_in_why_a_record_is_unreadable(tmp_path):
    records = [{"id": "zebedee@example.com/7", "text": "Sorry."}, {"mode": CARD, "text": ""}]
    text = shown(tmp_path, records, f"use masks\n{SAYS_SORRY}")
    assert "█/7" in text
    assert "unknown mode '███" in text


def test_other_words_and_numbers_stay(tmp_path):
    body = 'use masks\nerror LONG { forbid words > 2 message "A reply of {words} words" }'
    text = shown(tmp_path, [{"id": "a-49", "text": f"Ask a.zebedee@example.com of {CARD}"}], body)
    assert "A reply of 7 words" in text
    assert "a-49" in text
