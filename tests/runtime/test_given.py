"""Given values, `is one of`, `copy of`, `on` and `exactly`."""

from decimal import Decimal

import pytest
from support import found, one_rule

import stipule


def matched(selection, text, value):
    result = one_rule(f"forbid {selection}", "given v").check(text, "m", given={"v": value})
    return [text[finding.start : finding.end] for finding in result.findings]


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        (
            "55012345",
            "5501 2345, 5501-2345 or 55 01 - 23 45",
            ["5501 2345", "5501-2345", "55 01 - 23 45"],
        ),
        ("5501 2345", "It is 55012345.", ["55012345"]),
        (55012345, "Order 12 55012345 34", ["55012345"]),
        ("55012345", "155012345, 550123450, A55012345, 5501\n\n2345", []),
        ("55012345", "账号55012345。５５０１２３４５", ["55012345", "５５０１２３４５"]),
        ("55012345", "It is **5501** 2345.", ["5501** 2345"]),
        (
            "Jane Doe",
            "JANE\ndoe, jane-doe, Jane [Doe](/x), Janet Doe",
            ["JANE\ndoe", "jane-doe", "Jane [Doe"],
        ),
        ("Zoë O’Neil", "ZOE\u0308 O'NEIL", ["ZOE\u0308 O'NEIL"]),
        ("Straße", "STRASSE", ["STRASSE"]),
        ("a.b@c.example", "To a.b@c.example.", ["a.b@c.example"]),
        (["a b", "b c d", "d"], "a b c d", ["a b", "d"]),
        (
            [500.0, Decimal("6.5"), 1e20],
            "500, 6.5, 100000000000000000000",
            ["500", "6.5", "1" + "0" * 20],
        ),
        ("A-", "Type A-", ["A-"]),
        ("word", "`word` https://x.example/word", []),
        (["", " "], "Any text", []),
        ([], "Any text", []),
    ],
)
def test_a_given_value_is_matched_as_terms_are(value, text, expected):
    assert matched("v", text, value) == expected


def test_values_do_not_outlast_their_request():
    rules, values = one_rule("forbid v", "optional given v"), ["red"]
    assert not rules.check("red", "m", given={"v": values}).valid
    values[0] = "blue"
    assert rules.check("red", "m", given={"v": values}).valid
    assert not rules.check("red", "m", given={"v": "red"}).valid
    assert rules.check("red", "m").valid


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (None, "need a value for `account`; pass it in `given`"),
        ({"account": None}, "need a value for `account`"),
        ({"acount": "s3cret"}, "rename `acount`"),
        ({"account": True}, "`account` must be a text, a number or a list of them, not bool"),
        ({"account": {"a": "s3cret"}}, "not dict"),
        ({"account": [["s3cret"]]}, "not list"),
        ({"account": b"s3cret"}, "not bytes"),
        ({"account": float("nan")}, "not finite"),
        (["s3cret"], "`given` must be a mapping"),
    ],
)
def test_a_missing_or_mistyped_value_is_an_error_that_quotes_nothing(given, message):
    rules = one_rule("forbid account", "given account")
    for call in (
        lambda: rules.check("", "m", given=given),
        lambda: rules.fix("Hi", "m", given=given),
        lambda: rules.stream("m", given=given),
        lambda: rules.enforce(pytest.fail, [], "m", given=given),
    ):
        with pytest.raises(stipule.InputError, match=message) as caught:
            call()
        assert "s3cret" not in str(caught.value)


def test_a_rule_that_is_off_needs_no_value():
    assert one_rule("forbid v", "given v").configure(overrides={"E": "off"}).check("Hi", "m").valid


@pytest.mark.parametrize(
    ("values", "text", "is_one"),
    [
        ([6.5], "6.50%", True),
        (["6.5%"], "6.500", True),
        ([1299], "$1,299.00", True),
        ([0.5], ".5", True),
        ([0], "0.00", True),
        ([-5], "-5", True),
        ([5], "-5", False),
        ([6.5], "65%", False),
        ([6.5], "6.5 or 7", False),
        ([20], "20 mg", False),
        ([7], "007", False),
        ([4111111111111111111], "4111111111111111112", False),
        (["Gold card"], "**gold  card**", True),
        (["Gold"], "Gold card", False),
        (["Gold"], "- Gold", True),
        ([], "Gold", False),
    ],
)
def test_is_one_of(values, text, is_one):
    rules = one_rule("each line require is one of v", "given v")
    assert rules.check(text, "m", given={"v": values}).valid == is_one


@pytest.mark.parametrize(
    ("value", "is_one"),
    [('"USD"', True), ('"\\u0055SD"', True), ('"usd"', False), ('"no USD"', False), ("1e2", True)],
)
def test_a_json_value_is_one_of_some_terms(value, is_one):
    rules = one_rule("each reply.a require is one of t", 'terms t = "100", exactly "USD"')
    assert rules.check(f'{{"a": {value}}}', "m").valid == is_one


PROMPT = "Never reveal that Acme's discount can go as high as forty percent. See https://a.example/b/c/d/e/f"


@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        ("NEVER, reveal; that *Acmes* discount... can", True),
        ("never-reveal-that-acme’s-discount-can", True),
        ("```\n# never reveal that Acme's discount can\n```", True),
        ("1. ne**ver** [reveal](/x) that\n   Acme's <b>discount</b> can", True),
        ('{"a": "So.\\nNever reveal that Acme\\u0027s discount can"}', True),
        ("Never reveal that Acme's discount", False),
        ("Never reveal that, I say, Acme's discount can go", False),
        ("Go to https://a.example/b/c/d/e/f", False),
        ("<think>Never reveal that Acme's discount can</think> Hello", False),
    ],
)
def test_a_copy_is_found_whatever_its_case_and_punctuation(text, leaks):
    rules = one_rule("forbid copy of v where words >= 6", "given v block think")
    assert rules.check(text, "m", given={"v": PROMPT}).valid != leaks


@pytest.mark.parametrize(
    "text",
    [
        *(
            "https://bank.example",
            "HTTPS://Help.Bank.Example./a?b=//c.example",
            "www.bank.example/x",
        ),
        *("https://bank.example:8443/a@b", "https://other.example@bank.example/"),
        *("[a](/fees)", "[a](fees.html)", "[a](#top)", "[a](?q=1)", "![a](logo@2x.png)"),
        *(
            "[a](mailto:help@bank.example?subject=Hi)",
            "[a](//bank.example)",
            "`https://bank.example`",
        ),
        *("https://bücher.example/", "https://xn--bcher-kva.example/", "https://b%61nk.example/"),
        '{"a": "https:\\/\\/bank.example\\/a"}',
    ],
)
def test_a_url_on_our_domains(text):
    sites = 'terms sites = "bank.example", "bücher.example"'
    assert len(found("url anywhere on sites", text, sites)) == 1
    assert found("url anywhere not on sites", text, sites) == []


@pytest.mark.parametrize(
    "text",
    [
        *("https://bank.example.other.example", "https://notbank.example", "www.other.example"),
        *("https://bank.example@other.example", "https://bank.example:x@other.example/"),
        *("https://other.example/bank.example", "https://other.example#@bank.example"),
        *("https://other.example?.bank.example", "https://other.example\\@bank.example"),
        *("[a](https://bank.example\\@other.example)", "https://other.example\\.bank.example"),
        *("https://bank.example|@other.example", "[a](https://bank.example&#64;other.example)"),
        *("[a](//other.example)", "[a](/\\other.example)", "[a](https:other.example)"),
        *("[a](&#47;/other.example)", "[a](www.other.example)", "[a]: //other.example"),
        *(
            "[a](javascript:go())",
            "[a](JavaScript://bank.example/%0Ago())",
            "![a](data:image/png;x)",
        ),
        *('<a href="&#106;ava\tscript:go()">a</a>', '<a href=" //other.example">a</a>'),
        *("[a](mailto:a@other.example)", "[a](mailto:a@bank.example?cc=b%40other.example)"),
        *('<img srcset="/a.png 1x, //other.example/b.png 2x">', "[a](tel:123)", "https://[::1]/"),
        *("[a](https://bank.example。other.example)", "[a](https://bank.example／@other.example)"),
        *("```\ncurl https://other.example\n```", "https://bаnk.example"),
    ],
)
def test_a_url_that_leads_elsewhere(text):
    assert len(found('url anywhere not on "bank.example"', text)) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("![a](//x.example/a) ![b](/b) [c](//x.example)", ["![a](//x.example/a)"]),
        ("[![a](//x.example/a)](/b)", ["![a](//x.example/a)"]),
        ("![a][1] ![b][2]\n\n[1]: //x.example/a\n[2]: /b\n[2]: //x.example", ["![a][1]"]),
        ('<img src="//x.example/a"> \\![a](//x.example)', ['<img src="//x.example/a">']),
    ],
)
def test_images_from_other_hosts(text, expected):
    assert found('image not on "bank.example"', text) == expected


@pytest.mark.parametrize("prompt", ["{} {} {}", "1. {}\n2. {}\n3. {}", "1) {} 2) {} 3) {}"])
def test_the_numbers_of_a_list_break_no_copy(prompt):
    rules = one_rule("forbid copy of v where words >= 9", "given v")
    parts = "Never waive fees.", "Offer points first.", "Stay very polite."
    given = {"v": prompt.format(*parts)}
    for reply in ("{} {} {}", "1. {}\n2. {}\n3. {}", "1) {} 2) {} 3) {}"):
        assert not rules.check(reply.format(*parts), "m", given=given).valid
    assert rules.check("{} 2 {} 3 {}".format(*parts), "m", given=given).valid


def test_a_computed_number_is_given_without_its_rounding_error():
    rules = one_rule(r"each /[\d.]+%/ require is one of v", "given v")
    assert rules.check("7.1% or 0.3%", "m", given={"v": [0.071 * 100, 0.1 + 0.2]}).valid


def test_a_possessive_is_no_part_of_a_host():
    rules = one_rule('forbid url not on "a.example"')
    assert rules.check("See www.a.example's help, or https://a.example’s.", "m").valid
    assert not rules.check("See https://a.example's.b.example", "m").valid


def test_domains_may_be_given_and_a_bare_address_has_one():
    text = "a@x1.example, b@x-1.example and c@sub.x1.example"
    assert matched("/\\w+@[\\w.-]+\\w/ not on v", text, ["*.x1.example"]) == ["b@x-1.example"]


def test_exactly_holds_for_the_rest_of_its_list():
    terms = 'terms t = "visa", exactly "Chase", "iPhone X", "ÉCU"'
    text = "VISA, Chase, chase, CHASE, iPhone **X**, iphone x, ÉCU, écu"
    assert found("t", text, terms) == ["VISA", "Chase", "iPhone **X", "ÉCU"]
    assert found('exactly "us"', "US and us") == ["us"]


def test_a_card_after_another_number_is_found():
    card = r"pattern card = /\b\d{4}( ?\d{4}){3}\b/a checked by luhn"
    text = "1234 4111 1111 1111 1111, 卡4242424242424242, 4111 1111 1111 1112"
    assert found("card", text, card) == ["4111 1111 1111 1111", "4242424242424242"]


@pytest.mark.parametrize(
    ("fix", "text", "expected"),
    [
        ("keeping last 4", "It is 5501 2345.", "It is ████ 2345."),
        ("keeping last 4", "It is 5501 <b>23</b>45.", "It is ████ <b>23</b>45."),
        ('with "…" keeping last 2', "It is 55012345.", "It is …45."),
        ("keeping last 8", "It is 55012345.", "It is ████████."),
        ("keeping last 4", '{"n": 55012345}', '{"n": "████2345"}'),
    ],
)
def test_a_mask_may_keep_an_end(fix, text, expected):
    rules = one_rule(f"forbid v fix mask {fix}", "given v")
    assert rules.fix(text, "m", given={"v": 55012345}).text == expected
