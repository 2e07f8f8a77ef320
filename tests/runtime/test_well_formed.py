"""After any fix, JSON is JSON, and the page has its structure but for what was removed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_pages import damage
from support import one_rule

import stipule

SECRETS = r'/\b\d{4}( ?\d{4}){3}\b/ or /token=\S+/ or /sk-\w+/ or "Project Falcon" or /Acme\W+Co/'
TABLE = "| a | b |\n|---|---|\n"


def fixed(body, text):
    return one_rule(body, "block data").fix(text, "m").text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"card":4111111111111111}', '{"card":"[x]"}'),
        ('{"cmd": "run token=abc", "n": 2}', '{"cmd": "run [x]", "n": 2}'),
        ('{"cmd":"run token=abc","n":2}', '{"cmd":"run [x]","n":2}'),
        ('{"a": "Project\\u0020Falcon\\n"}', '{"a": "[x]\\n"}'),
        ('Hi <data>[4111111111111111, "a"]</data>', 'Hi <data>["[x]", "a"]</data>'),
        ('```json\n{"a": "b\\n4111111111111111"}\n```', '```json\n{"a": "b\\n[x]"}\n```'),
        ('Here:\n{"cmd":"token=abc","n":2}', 'Here:\n{"cmd":"[x]","n":2}'),
        ("**Project** Falcon", "**[x]**"),
        ("Project `Falcon` is on", "`[x]` is on"),
        ("<b>Project</b> Falcon", "<b>[x]</b>"),
        (f"{TABLE}| Acme | Co |", f"{TABLE}| [x] | [x] |"),
        ("4242 4242 4242 **4242**", "**[x]**"),
        ("_4242 4242 4242 4242_", "_[x]_"),
        ("Use sk-abc\\_def here", "Use [x] here"),
        ("> 4242 4242 4242 4242\n> b", "> [x]\n> b"),
        ("[a](https://x.org/?token=abc) b", "[a](https://x.org/?[x]) b"),
        ("a**Project Falcon**", "a[x]"),
        ("Project Falcon: soon", "\\[x\\]: soon"),
    ],
)
def test_a_mask_covers_the_whole_value_and_no_mark(text, expected):
    assert fixed(f'forbid {SECRETS} fix mask with "[x]"', text) == expected


def test_the_plain_mask_keeps_each_mark_in_its_place():
    assert fixed(f"forbid {SECRETS} fix mask", "**Project** Falcon") == "**███████** ██████"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Tip**: Buy it.\n\nOk.", "Ok."),
        ("- a\n- Buy it.\n- b", "- a\n- b"),
        ("• Buy it.\n• b", "• b"),
        ("- a\n  - Buy it.\n- b", "- a\n- b"),
        ("Steps:\n1. Buy it.\n2. b", "Steps:\n\n2. b"),
        ("a\r\n\r\n1. Buy\r\n2. Buy\r\n\r\nb\r\n", "a\r\n\r\nb\r\n"),
        ("a\n## Buy it\nb", "a\n\nb"),
        ("> a\n>\n> Buy it.\n>\n> b", "> a\n>\n> b"),
        ("**Go. Buy** it. Ok", "**Go.** Ok"),
        (f"{TABLE}| Buy | 1 |\n| 2 | 3 |", f"{TABLE}| 2 | 3 |"),
        ("<ul><li>Buy it.</li><li>b</li></ul>", "<ul><li>b</li></ul>"),
        ("```md\n- Buy it.\n- b\n```", "```md\n- b\n```"),
        ('{"a": "Buy it. Ok.", "b": "- Buy\\n- c"}', '{"a": "Ok.", "b": "- c"}'),
        ("| Buy | b |\n|---|---|\n| 1 | 2 |", None),
        ("- a\n- Buy these:\n  - b", None),
    ],
)
def test_a_removed_sentence_leaves_nothing_empty_or_else_stays(text, expected):
    assert fixed('each sentence forbid has "buy" fix remove', text) == (expected or text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See [docs](https://x.org).", "See docs."),
        ("See it (https://x.org).", "See it."),
        ("- https://x.org\n- <img src=//x/a>\n- b", "- b"),
        ("a ![b](//x/c.png) <https://x.org> d", "a d"),
        ('a <a href="/b">c</a>', "a c"),
        ("a\n\n[1]: https://x.org", "a"),
    ],
)
def test_a_removed_url_leaves_no_empty_link(text, expected):
    assert fixed("forbid url fix remove", text) == expected


def test_a_rule_on_the_marks_themselves_may_change_the_page():
    assert fixed(r"forbid /\*\*|^#+ /m fix remove", "# a **b** c") == "a b c"
    assert fixed('forbid link fix replace with "(link)"', "a [b](/c) d") == "a (link) d"
    assert fixed('forbid "b" fix replace with "[c](/d)"', "a b") == "a [c](/d)"


def test_two_rules_together_empty_no_bullet():
    rules = stipule.loads("""mode m {
      error A { forbid "buy" fix remove }
      error B { forbid "now" fix remove }
    }""")
    assert rules.fix("- a\n- **Buy** *now*\n- b", "m").text == "- a\n- b"


def test_citations_in_json_are_not_numbered_since_their_list_has_no_place():
    text, table = '{"a": "It works [AB-CD-001]."}', {"AB-CD-001": {"title": "A source"}}
    assert stipule.load().fix(text, "general-knowledge", references=table).text == text


_FORMS = ["{}", "{}", "**{}**", "*{}*", "_{}_", "~~{}~~", "[{}](/u)", "`{}`", "<b>{}</b>", "{}."]
_phrases = st.lists(st.sampled_from(["hit", "Hit", "ok", "é", "12"]), min_size=1, max_size=3)
_styled = st.builds(str.format, st.sampled_from(_FORMS), _phrases.map(" ".join))
_lines = st.lists(_styled, min_size=1, max_size=3).map(" ".join)
_BLOCKS = [
    *(
        "{}\n{} {}",
        "# {}\n{}\n\n{}",
        "- {}\n- {}\n- {}",
        "1. {}\n   - {}\n2. {}",
        "> {}\n> {}\n\n{}",
    ),
    *("| a | {} |\n|---|---|\n| {} | {} |", "{}\n```\n{}\n```\n{}"),
]
_blocks = st.builds(str.format, st.sampled_from(_BLOCKS), _lines, _lines, _lines)
pages = st.lists(_blocks, min_size=1, max_size=3).map("\n\n".join)
FIXES = [
    'forbid "hit" or "hit ok" fix mask',
    r'forbid /hit\W+\d+/ fix mask with "X"',
    'forbid "hit" fix replace with "new"',
    'forbid "hit" or "ok hit" fix remove',
    'each sentence forbid has "hit" fix remove',
    "forbid url fix remove",
]


@pytest.mark.parametrize("body", FIXES)
@given(text=pages)
def test_the_page_keeps_its_structure(body, text):
    once = fixed(body, text)
    assert damage(text, once, removes="remove" in body or '"X"' in body) == {}
    assert fixed(body, once) == once


_values = st.recursive(
    _lines | st.text('hit 12"\\\n😀') | st.integers(0, 9999) | st.floats(0, 99) | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["hit", "a", "1"]), inner),
    max_leaves=5,
)


@pytest.mark.parametrize(
    "body", [*FIXES, r'forbid /\d\S*/ fix mask with "\"\\"', 'forbid "ok" fix new_paragraph']
)
@given(value=_values, ascii_only=st.booleans(), indent=st.sampled_from([None, 1]))
def test_json_stays_json(body, value, ascii_only, indent):
    text = json.dumps({"v": value}, ensure_ascii=ascii_only, indent=indent)
    assert len(json.loads(fixed(body, text))) == 1
