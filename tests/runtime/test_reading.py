"""How a reply is read, whatever the rule."""

import pytest
from support import found, one_rule

import stipule


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("médicament", "Le MÉDICAMENT, le me\u0301dicament", ["MÉDICAMENT", "me\u0301dicament"]),
        ("straße", "STRASSE und Straße", ["STRASSE", "Straße"]),
        ("λόγος", "ΛΌΓΟΣ", ["ΛΌΓΟΣ"]),
        ("cur", "curé, cur_x, écur, cur.", ["cur"]),
        ("да", "вода, да", ["да"]),
        ("保証", "全額保証します", ["保証"]),
        (
            "risk free",
            "risk **free**, risk\r\n free, risk\n\nfree",
            ["risk **free", "risk\r\n free"],
        ),
        ("risk free", "_risk_ <b>free</b>, risk\n* free", ["risk_ <b>free"]),
        ("off-label", "**off**‑label, ｏｆｆ–label", ["off**‑label", "ｏｆｆ–label"]),
        ("guarantee", "®™ \u200bguar\u00adantee\u200b", ["guar\u00adantee"]),
        ("cure", "\x1b[1;31mcure\x1b[0m cu\0re", ["cure", "cu\0re"]),
        ("I'd", "I’d", ["I’d"]),
        ("c++", "C++ and c++11", ["C++", "c++"]),
        (
            "cure",
            "`cure` https://x.org/cure www.cure.org [a](/cure) <i cure='1'>\n~~~\ncure\n~~~",
            [],
        ),
    ],
)
def test_terms(term, text, expected):
    assert found(f'"{term}"', text) == expected


@pytest.mark.parametrize(
    ("selection", "text", "expected"),
    [
        (r"/\d{2,3}/", "12345", ["123", "45"]),
        (r"/\[[^\]]{1,80}\]/", "[a] [é]", ["[a]", "[é]"]),
        (r"/\p{Lu}{2}/", "ÉÈ éè", ["ÉÈ"]),
        (r"/https?:\S+/", "See https://x.org/1 now", ["https://x.org/1"]),
        (r"/\d/", "https://x.org/1 `2` 3", ["3"]),
        (r"/\d/ anywhere", "https://x.org/1 `2` 3", ["1", "2", "3"]),
        ("/don’t/", "don't", ["don't"]),
        ("word", "- **Zoë's** 2.5 — (ok)", ["Zoë's", "2.5", "ok"]),
        ("quote", "A 5\" nail, “one”, it's 'two's' and \"open", ["“one”", "'two's'"]),
        (
            "citation",
            "[1-3][^4] 【5】 [1](https://x.org) [COVID-19] [A-B1-2]",
            ["[1-3]", "[^4]", "【5】", "[A-B1-2]"],
        ),
        ("bullet", "1) a\n b\n+ c • d\n\n-5 is cold", ["1) a\n b", "+ c", "• d"]),
        ("heading", "# A\n**B**\n\n**It works.**\n\nC\n===", ["# A", "**B**", "C"]),
        ("numbered_citation", "[1999] [2024] [1899] [1,2]", ["[1899]", "[1,2]"]),
        ("bracket", r"\[ x \] [y]", ["[y]"]),
        ("heading", "**A** and **B**\n\n**2*3**", ["**2*3**"]),
        ("citation", "[1](see above) [2](/page)", ["[1]"]),
        ("/a/ or /b/", "ab", ["a", "b"]),
        ("unclosed", 'It opens with "(" here', []),
        ("row", "| a |\n|---|\nb", ["| a |", "|---|", "b"]),
        ("line", " a \r\n\r\nb\rc", ["a", "b", "c"]),
        (
            "url",
            "(https://x.org/a_(b)). https://x.org[1]",
            ["https://x.org/a_(b)", "https://x.org"],
        ),
        ("unclosed", "Fine :( but (see [1] and", ["(see [1] and"]),
        ('"a" in last half', "a b c a", ["a"]),
        ('(sentence where starts with "yes")', '"Yes, it is." It is, yes.', ['"Yes, it is."']),
        ('(sentence where ends with "yes")', "Yes, it is. It is, yes.", ["It is, yes."]),
        (r"(/[\d,.]+ mg/ where value > 1000)", "1,500 mg or 999.5 mg", ["1,500 mg"]),
    ],
)
def test_spans(selection, text, expected):
    assert found(selection, text) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "It works.|Does it?|It does!",
        "Dr. Osei gave 2.5 mg vs. 5 mg, e.g. at night.|It helped.",
        "Lee et al. (2020) agree.|So do we.",
        "It was shown by Lee et al.|The effect was small.",
        "She has MS.|Treatment helps.",
        "It was mr. Lee's.",
        "The QTc was 450 ms.|Nothing changed.",
        "Screen for hepatitis A.|Costs are low.",
        "Ask Mary K. Olsen about E. coli.",
        "It is sold in the U.S. and Canada.|It is made in the U.K.|The price differs.",
        "Take it at 8 a.m. with food.|See Fig. 2 on p. 4.",
        "Bring pens, paper, etc.|Then sit down.",
        'He said "Stop."|She did.',
        '"Stop." he said.',
        "It works. [1] [2]|It is safe.[3]|Good.",
        "It works (mostly).|(So they say.)|Fine.",
        "Wait... what now?|Nothing.",
        "It was . . . Tuesday, or so [...] they say....|Then it stopped . . . .|Good.",
        "We saw Oklahoma! in May.|Really?!|Yes!!",
        "Ask Ruiz & Co. at once.|Or ask Hale Ltd.|They know.",
        "It was just you and I.|Was Peter I. Lund there?",
        "She left (it was late.) without a word.",
        "St. Anne's is on Mt. Hood, by Tom Jr.'s farm.",
        "**It works.**|*Really?*",
        "Steps: 1. Wash.|2. Dry.",
        "Her score: 12.|That is high.",
        "See https://x.org/a.b?c=1.|Mail a.b@x.org.",
        "It was better\nthan warfarin.",
        'It says "go on. "|Then it ends',
    ],
)
def test_sentence_ends(marked):
    assert found("sentence", marked.replace("|", " ")) == marked.split("|")


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        ("impact: a", ["impact:"]),
        ("**Impact**: a\n__Impact:__ b", ["**Impact**:", "__Impact:__"]),
        ("### **Impact** ##\na\n**Impact**\nb", ["### **Impact** ##", "**Impact**"]),
        ("Done. Impact: a. impact: b", ["Impact:"]),
        ("Ask Dr. Impact: a", []),
        ("## 1: Impact\n## 2 – Impact", ["## 1: Impact", "## 2 – Impact"]),
        (
            "**📈 Impact:** a\n## Impact 📈\nb\n1️⃣ Impact: c",
            ["**📈 Impact:**", "## Impact 📈", "1️⃣ Impact:"],
        ),
        (
            "1. **Impact:** a\n**2) Impact:** b\n## 7. Impact",
            ["1. **Impact:**", "**2) Impact:**", "## 7. Impact"],
        ),
        ("Impact:\n1. a\n2. Impact: b", ["Impact:"]),
        ("## Impact of cost\nThe Impact: a\n- Impact: b\n**Impact** c\nImpacts: d", []),
    ],
)
def test_headers(text, headers):
    assert found("header", text, 'section impact = "Impact"') == headers


def test_markers_headers_blocks_and_fences_are_no_words():
    rules = one_rule('forbid words > 0 message "{words}"', 'section s = "Notes" block think')
    text = "Notes: one\n1. two [1]\n- `three` — <THINK>no</think> <b>fo</b>ur\n```\nno\n```"
    assert rules.check(text, "m").errors == ["E: 5"]


def test_lines_and_columns_count_code_points():
    finding = one_rule('forbid "x"').check("🎉\r\né\u200b x", "m").findings[0]
    assert finding == stipule.Finding("E", "error", finding.message, 6, 7, 2, 4)
