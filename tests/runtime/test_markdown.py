"""What a reader will see is checked: Markdown, and the strings of JSON."""

import json
import random

import pytest
from markdown_pages import RENDERER, WORD, Page, soup
from support import codes, found, one_rule

import stipule


@pytest.mark.parametrize(
    "text",
    [
        "1. ```\n   x\n   ```\n2. It is risk free.",
        "> ```\n> x\nIt is risk free.",
        "```python\nx = 1\n\nIt is risk free.",
        "~~~ Welcome ~~~\nIt is risk free.",
        "    It is risk free.",
        "```markdown\n# Plan\n```py\nx\n```\nIt is risk free.\n```",
        "A \\` is risk free \\` here.",
        "`a\nb` is risk free `c`",
        "a | b\n-|-\n`x | risk free` y",
        "<div>\n`risk free`\n</div>",
        "｀risk free｀",
        "It is risk-free.",
        "It is risk [free](https://x.org).",
        'It is [risk](/a "b") free.',
        "It is [risk][1] free.",
        "It is risk ~~free~~.",
        "It is ri**sk** fr<b>e</b>e.",
        "It is risk&nbsp;fr&#101;e.",
        "It is risk\\\nfree.",
        "> It is risk\n> free.",
        "见 https://x.org/a，risk free",
        '{"a": "Good news.\\nRisk free."}',
        '[1, {"a": ["risk\\u0020free"]}]',
        'Here it is: {"a": "Good news.\\nRisk free."}',
        '"Good news.\\nRisk free."',
        '{"a": "```\\nx", "b": "risk free", "c": "\\n```"}',
        '{"a": "Cut off.\\nRisk free',
    ],
)
def test_what_is_shown_is_checked(text):
    assert len(found('"risk free"', text)) == 1
    stream = one_rule('forbid "risk free"').stream("m")
    released = "".join(map(stream.feed, text)) + stream.close().text
    assert "risk" not in released.lower()


@pytest.mark.parametrize(
    "text",
    [
        "- a\n\n  ```\n  risk free\n  ```",
        "> ~~~\n> risk free\n> ~~~",
        "`a\nrisk free`",
        "Run:\n```text\nrisk free\n```",
        "[a](<risk free>)",
        "The risk - free of charge",
        "The risk\n- free",
        '["risk", "free"]',
        '{"a": "`risk free`"}',
    ],
)
def test_what_is_not_prose_or_not_one_phrase(text):
    assert found('"risk free"', text) == []


@pytest.mark.parametrize(
    ("text", "links", "urls"),
    [
        ('a <a href="/b" download>c</a> d', ['<a href="/b" download>c</a>'], ["/b"]),
        ("<img alt='<' src = //x/a>", ["<img alt='<' src = //x/a>"], ["//x/a"]),
        ("[x](//host/a)", ["[x](//host/a)"], ["//host/a"]),
        ('[x](/a "t")', ['[x](/a "t")'], ["/a"]),
        ("[x][1] and [y][2]\n\n[1]: /a", ["[x][1]", "[1]: /a"], ["/a"]),
        ("![a [b] c](/d(e))", ["![a [b] c](/d(e))"], ["/d(e)"]),
        ("[![a](/b)](/c)", ["[![a](/b)](/c)"], ["/b", "/c"]),
        ("<mailto:a@b.c>", ["<mailto:a@b.c>"], ["mailto:a@b.c"]),
        ('["Hamlet"](/a)', ['["Hamlet"](/a)'], ["/a"]),
        ('{"a": "![x](\\/b)"}', ["![x](\\/b)"], ["\\/b"]),
        ("\\[x](/a) [y] (/b) [z](c d) a[i][j]", [], []),
    ],
)
def test_links(text, links, urls):
    assert (found("link", text), found("url", text)) == (links, urls)


@pytest.mark.parametrize(
    ("unit", "text", "expected"),
    [
        ("row", "Prices:\na | b\n--|--\n1 | 2\n\nc | d", ["a | b", "--|--", "1 | 2"]),
        ("list_item", "1. a\n   - b\n\n   c\n2. d\n\ne", ["1. a\n   - b\n\n   c", "2. d"]),
        ("sentence", '{"a": "One. Two", "b": [3, "Four"]}', ["One.", "Two", "3", "Four"]),
        ("bullet", '{"a": "List:\\n- b\\n- c"}', ["- b", "- c"]),
        ("bracket", '{"a": [1], "b": "See [2]."}', ["[2]"]),
        ("unclosed", '{"a": [1, 2]', ['{"a": [1, 2]']),
        ("unclosed", "a\n```py\nx```", []),
        ("unclosed", "1. a\n   ```\nx\n   ```\n2. b", []),
        ("unclosed", "~~~ Welcome ~~~\nHello.", []),
        (r'"a_b" or "R&D"', r"a\_b, R&amp;D", [r"a\_b", "R&amp;D"]),
        ('"amp"', "R&amp;D", []),
    ],
)
def test_units(unit, text, expected):
    assert found(unit, text) == expected


def test_a_mode_can_read_json_as_one_text():
    rules = stipule.loads("""mode m {
      reads json as text
      error E { each sentence where has "price" forbid "risk free" }
    }""")
    assert codes(rules.check(json.dumps({"price": "Low,\nrisk free"}), "m").errors) == {"E"}


def test_generated_pages_against_a_commonmark_library():
    chance, pages, missed = random.Random(5), 3000, []
    for text in (soup(chance) for _ in range(pages)):
        page, tokens = Page(text), RENDERER.parse(text)
        targets = set(WORD.findall(" ".join(page.targets)))
        prose = set(WORD.findall(" ".join(page.prose))) - targets
        spans = (
            t.content for each in tokens for t in each.children or () if t.type == "code_inline"
        )
        checked = set(found(f"/{WORD.pattern}/", text))
        if not (
            prose <= checked
            and checked.isdisjoint(WORD.findall(" ".join(spans)))
            and targets <= set(WORD.findall(" ".join(found("url", text))))
            and (found("link", text) or not page.targets)
        ):
            missed.append(text)
    assert missed == []


@pytest.mark.parametrize("unit", ["link", "url", "row", "code", "bracket", "list_item", "unclosed"])
def test_a_stream_of_generated_markdown_stops_before_the_first_finding(unit):
    chance, rules = random.Random(unit), one_rule(f"forbid {unit}")
    for text in (soup(chance) for _ in range(200)):
        stream, result = rules.stream("m"), rules.check(text, "m")
        released = "".join(map(stream.feed, text))
        assert len(released) <= min((f.start for f in result.findings), default=len(text)), text
        assert stream.close().result == result
        assert stream.blocked != result.valid, text
