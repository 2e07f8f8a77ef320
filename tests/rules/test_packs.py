"""The packs `pii` and `secrets`. The cases are model-labelled, and every value is made up."""

import json
import random
import string

import pytest

import stipule
from stipule.authoring import assert_examples

IMPORTS = 'import builtin "pii"\nimport builtin "secrets"\n'
RULES = stipule.loads(IMPORTS + "mode private { use mask_pii, mask_secrets }")
ALNUM = string.ascii_letters + string.digits


def noise(length, alphabet=ALNUM):
    """Keys are put together at run time, so that secret scanners pass over this file."""
    return "".join(random.Random(length).choices(alphabet, k=length))


def hexes(length):
    return noise(length, "0123456789abcdef")


def pem(kind, *lines, end=True):
    last = [f"-----END {kind}-----"] * end
    return "\n".join([f"-----BEGIN {kind}-----", *lines, *last])


def found(text):
    return [(f.code, text[f.start : f.end]) for f in RULES.check(text, "private").findings]


def fixed(text):
    return RULES.fix(text, "private").text


VALUES = {
    "PII_EMAIL": [
        *("a.customer@example.com", "first_last+news@mail.example.co.uk", "X@EXAMPLE.ORG"),
        *("o'brien@example.ie", "élodie.andré@example.fr", "12345678901@163.example"),
        "sean.o'neil@mail.example",
    ],
    "PII_PHONE": [
        *("(415) 555-0132", "415-555-0132", "415.555.0132", "1-800-555-0199", "+14155550132"),
        *("+1 415 555 0132", "+1 (415) 555-0132", "415-555-0132 ext. 12", "001-415-555-0132x7"),
        *("+44 20 7946 0958", "+44 (0)20 7946 0958", "+442079460958", "(+44) 20 7946 0958"),
        *("+33 1 99 00 12 34", "020 7946 0958", "07700 900123", "0161 496 0123"),
        *("01.99.00.12.34", "(02) 5550 1234", "0491 570 156", "090-1234-5678"),
    ],
    "PII_CARD": [
        *("4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "2223003122003222"),
        *("378282246310005", "3782 822463 10005", "3056 930902 5904", "6011111111111117"),
        *("3566002020360505", "6205 5000 0000 0000 004", "4222222222222"),
        *("4111  1111  1111  1111", "4111 - 1111 - 1111 - 1111"),
    ],
    "PII_IBAN": [
        *("GB82 WEST 1234 5698 7654 32", "GB82WEST12345698765432", "gb82west12345698765432"),
        *("DE89 3704 0044 0532 0130 00", "NO9386011117947", "BE68 5390 0754 7034"),
        *("FR14 2004 1010 0505 0001 3M02 606", "MT84 MALT 0110 0001 2345 MTLC AST0 01S"),
    ],
    "PII_US_SSN": ["219-45-6781", "912-70-1234"],
    "PII_IP": [
        *("203.0.113.42", "192.168.1.20", "10.0.0.15", "198.51.100.255", "2001:db8::1"),
        *("2001:0db8:85a3:0000:0000:8a2e:0370:7334", "fe80::1ff:fe23:4567:890a", "fd12:3456::1"),
    ],
    "SECRET_CLOUD_KEY": [
        *("AKIA" + noise(16, string.ascii_uppercase), "AIza" + noise(35), "GOCSPX-" + noise(28)),
        *("ya29." + noise(90), "dop_v1_" + hexes(64), "hvs." + noise(90)),
    ],
    "SECRET_CODE_HOST_TOKEN": [
        *("ghp_" + noise(36), f"github_pat_{noise(22)}_{noise(59)}", "glpat-" + noise(20)),
        *("npm_" + noise(36), "pypi-AgE" + noise(80), "dckr_pat_" + noise(27)),
        "ATATT3" + noise(186),
    ],
    "SECRET_PAYMENT_KEY": [
        *("sk_live_" + noise(24), "rk_test_" + noise(99), "whsec_" + noise(32)),
        *("sq0atp-" + noise(22), "shpat_" + hexes(32)),
        f"access_token$production${hexes(16)}${hexes(32)}",
    ],
    "SECRET_MESSAGING_TOKEN": [
        *("xoxb" + f"-2718281828-4222222222222-{noise(24)}", f"SG.{noise(22)}.{noise(43)}"),
        *("271828182:AA" + noise(33), "SK" + hexes(32), hexes(32) + "-us12"),
        "https://hooks.slack.com/services/" + f"T0{noise(8)}/B0{noise(9)}/{noise(24)}",
        "https://discord.com/api/webhooks/" + f"271828182845904523/{noise(68)}",
    ],
    "SECRET_MODEL_KEY": [
        *("sk-" + noise(48), f"sk-proj-{noise(20)}_{noise(60)}-{noise(40)}", "hf_" + noise(34)),
        *(f"sk-ant-api03-{noise(93)}AA", "sk-or-v1-" + hexes(64), "gsk_" + noise(52)),
        *("r8_" + noise(37), "xai-" + noise(80), "pplx-" + noise(48)),
    ],
    "SECRET_JWT": [f"eyJ{noise(33)}.eyJ{noise(70)}.{noise(43)}"],
}
SETTINGS = [
    "{}",
    "It is {}.",
    "We have it ({}), from before.",
    "这是{}。请查收",
    "- **{}**\n- _{}_",
    "Run `send {}` now.",
    "```python\nvalue = '{}'\n```",
    '{{"note": "See:\\n{}", "ok": true}}',
    "| a | b |\n|---|---|\n| {} | 12 |",
]
EVERY_VALUE = [(code, value) for code, values in VALUES.items() for value in values]

# The value stands between « and ».
IN_CONTEXT = {
    "PII_EMAIL": [
        "[Write](mailto:«ann@example.com»)",
        "https://example.com/reset?user=«ann%40example.com»&step=2",
        "<«ann@example.com»>",
        "https://example.com,«ann@example.com»",
        "Mail «ann@example.com»: she knows.",
        "**«ann**@example.com»",
    ],
    "PII_PHONE": [
        *("Phone: «555-0132»", "**Tel.:** «5550 1234»", "Mobile number is «4155550132»."),
        *("Call «555 0132» today.", "You can reach me at «555-0132».", "My number is «5550132»."),
        *("Phone:\n«555 0132»", "«555 0132» (fax)", "Office: «555 0132»", "电话：«13800138000»。"),
        *("我的手机号是«138 0013 8000»", '{"phone_number": "«4155550132»"}', "tel:«4155550132»"),
        *('{"homePhone": «4155550132»}', "Call «415-555-0132» 24 hours a day."),
        *("Call «555-0132» or «555-0133».", "«415-555-0132»/«415-555-0133»"),
        *("Phone: «123-456-7890»", "In that case «415-555-0132» is best."),
        *("Phone («555 0132»)", "The phone number for Ann is «555-0132».", "联系«13800138000»"),
        *("MD 20500-0003 Phone: «555-0132»", "«020 7946 0958» «0161 496 0123»"),
    ],
    "PII_CARD": [
        *("Order 1234 «4111 1111 1111 1111» is paid.", "«4111 1111 1111 1111» 12/29"),
        *("We charged **«4111** 1111 1111 1111».", "Card no. «501800000009»"),
        *("Ann,12,«4111111111111111»,2029", "Phone: «378282246310005»"),
    ],
    "PII_US_SSN": [
        *("SSN: «219456781»", "Social Security number is «219 45 6781»."),
        *('{"ssn": «219456781»}', "Call «219-45-6781»"),
    ],
    "PII_IP": [
        *("http://«203.0.113.42»:8080/a", "inet «192.168.1.20»/24", "The IP is «1.2.3.4»."),
        *("Call «203.0.113.42»", "[«2001:db8::1»]:443", "«10.0.0.15»-«10.0.0.20»"),
    ],
    "SECRET_CLOUD_KEY": [
        f"aws_secret_access_key = «{noise(20)}/{noise(19)}»",
        f'{{"SecretAccessKey": "«{noise(40)}»"}}',
        f"AccountName=shop;AccountKey=«{noise(86)}==»;EndpointSuffix=core.windows.net",
    ],
    "SECRET_MODEL_KEY": [f"Use «sk-proj-{noise(20)}\\_{noise(30)}» here."],
    "SECRET_URL_PASSWORD": [
        f"postgres://shop«:{noise(12)}@»db.example.com:5432/shop",
        f"redis://«:{noise(12)}@»cache",
        f"`amqp://shop«:p@s:s#{noise(5)}@»mq.example.com`",
    ],
}

HARMLESS = [
    *("On 2024-03-15 at 10:30:45, or 15.03.2024 09:00.", "Call me on 2024-03-15."),
    *("Call at 10.30-11.45.", "Office: 0900-1730", "Mobile: 2019-2024", "Phone: 500-1000"),
    *("It costs $1,234,567.89, or 1 234 567,89 €.", "The phone is $1299000.", "+100 000 000"),
    *("We have 1 200 000 mobile users.", "Sales will reach 12000000.", "iPhone 15000000"),
    *("It reached a peak at 1 200 000.", "wildcard 501800000009", "03 05 12 23 34 45"),
    *("Version 10.2.14.3", "v10.2.14.3", "opencv-python==4.8.0.76", "Chrome/120.0.0.0 Safari"),
    *("1.2.3.4 Scope", "OID 1.3.6.1.4.1.311", "10.0.19045.3803", "999.12.1.1", "See § 12.3.1.2."),
    *("ISBN 978-0-306-40615-7", "ISBN 0-306-40615-2", "9780306406157", "ISSN 0317-8471"),
    *("3.141592653589793", "0.4111111111111111", "4111111111111111.25", "x = 2+123456789"),
    *("1710498645", "1710498645123", "20240315103045", "2024-03-15T10:30:45.123+01:00"),
    *("Your claim is 2024 0315 0001 2345.", "Account 5501 2345", "Ticket 155012345"),
    *("Order #415-555-0132", "Part no. 219-45-6781", "ORD-415-555-0132", "112-4155550-1324567"),
    *("4111 1111 1111 1112", "Card 1234 5678 9012 3456", "IMEI 356938035643809"),
    *("GB83 WEST 1234 5698 7654 32", "000-12-3456", "219-00-6781", "219-45-0000", "900-12-3456"),
    *("pages 1234-1256", "555-0132", "256 512 1024", "01 02 03 04 05 06 07 08", "ZIP 02134-1234"),
    *("+37.7749295, -122.4194155", "37.7749° N, 122.4194° W", "doi:10.1000/415-555-0132"),
    *("git@github.com:shop/site.git", "ssh -p 22 deploy@host.example.com", "logo@2x.png"),
    *("scp a.txt ann@host.example.com:/tmp", "pkg@1.2.3", "@scope/pkg@1.2.3-rc.final"),
    *(
        "x@self.weight",
        "W@x.transpose()",
        "@app.route",
        "Follow @shop.example",
        "https://example.com/@ann.lee",
    ),
    *("127.0.0.1", "0.0.0.0:80", "255.255.255.0", "192.168.1.0/24", "10.0.0.0", "224.0.0.251"),
    *("::1", "2001:db8::/32", "a[2000::2]", "Face::add", "00:1a:2b:3c:4d:5e"),
    *(hexes(32), hexes(40), hexes(64), noise(40), "123e4567-e89b-12d3-a456-426614174000"),
    *("sk-" + "x" * 48, "ghp_" + "X" * 36, "YOUR_API_KEY", "sk-ant-" + "your-api-key-goes-here-ok"),
    *("sk-****", "task-" + noise(30), "sk-learn-is-a-library-for-models", "pk_live_" + noise(24)),
    "AKIA" + "IOSFODNN7EXAMPLE",
    "aws_secret_access_key = " + "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY",
    *(
        f"postgres://user:{blank}@db.example.com/shop"
        for blank in (
            *("password", "<password>", "${DB_PASSWORD}", "$PGPASSWORD", "****", "{password}"),
            *("%s", "[YOUR-PASSWORD]", "your_password", "DB_PASSWORD", "pass"),
        )
    ),
    *("http://localhost:8080/@me", pem("PUBLIC KEY", noise(64)), pem("CERTIFICATE", noise(64))),
    pem("PRIVATE KEY", "..."),
]
KEY_LINES = [noise(64), noise(63) + "/", noise(6) + "=="]


def test_the_examples_of_the_rules():
    assert_examples(RULES)


@pytest.mark.parametrize(("code", "value"), EVERY_VALUE, ids=lambda text: text[:24])
def test_a_value_is_masked_under_one_code_wherever_it_stands(code, value):
    mask = fixed(value)
    assert found(value) == [(code, value)]
    for setting in SETTINGS:
        text = setting.format(value, value)
        assert {code for code, _ in found(text)} == {code}, text
        assert fixed(text).replace("\\[", "[").replace("\\]", "]") == setting.format(mask, mask)


@pytest.mark.parametrize(
    ("code", "marked"), [(code, text) for code, texts in IN_CONTEXT.items() for text in texts]
)
def test_a_value_is_told_from_what_is_around_it(code, marked):
    values = [part.partition("»")[0] for part in marked.split("«")[1:]]
    text = marked.replace("«", "").replace("»", "")
    assert found(text) == [(code, value) for value in values]
    assert RULES.fix(text, "private").result.valid


@pytest.mark.parametrize("text", HARMLESS, ids=lambda text: text[:40])
def test_what_only_looks_private_stays(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("It is 4111 1111\n1111 1111, yes.", "It is [card], yes."),
        ("It is GB82 WEST 1234\n5698 7654 32.", "It is [iban]."),
        ("BE68 5390 0754 7034\nBANK", "[iban]\nBANK"),
        ("4000\n4111 1111 1111 1111\n4000", "4000\n[card]\n4000"),
    ],
)
def test_a_value_may_be_wrapped(text, masked):
    assert fixed(text) == masked


def test_a_masked_password_leaves_the_host_readable():
    own = (
        'terms ours = "a.example"\nmode m { use mask_secrets\nerror X { forbid url not on ours } }'
    )
    assert stipule.loads(IMPORTS + own).fix(f"https://app:{noise(12)}@a.example", "m").result.valid


def test_a_masked_number_leaves_json_whole():
    text = '{"card": 4111111111111111, "phone": 4155550132, "ssn": 219456781, "id": 4155550132}'
    masked = {"card": "[card]", "phone": "[phone]", "ssn": "[ssn]", "id": 4155550132}
    assert json.loads(fixed(text)) == masked


@pytest.mark.parametrize(
    "key",
    [
        pem("PRIVATE KEY", *KEY_LINES),
        pem("OPENSSH PRIVATE KEY", *KEY_LINES[:2], noise(3)),
        pem("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,1F", *KEY_LINES),
        pem("PGP PRIVATE KEY BLOCK", *KEY_LINES, "=" + noise(4)),
        pem("EC PRIVATE KEY", *KEY_LINES).replace("\n", " "),
        pem("PRIVATE KEY", noise(64), "...", *KEY_LINES),
        pem("PRIVATE KEY", *KEY_LINES, end=False),
        pem("PRIVATE KEY", *KEY_LINES[:2], end=False),
    ],
    ids=["whole", "openssh", "headers", "pgp", "one line", "shortened", "no last line", "cut off"],
)
def test_a_private_key_is_masked_whole(key):
    assert fixed(f"Here:\n\n{key}\n\nKeep it safe.") == "Here:\n\n[private key]\n\nKeep it safe."
    assert fixed(f"```\n{key}\n```") == "```\n[private key]\n```"
    as_json, masked = json.dumps({"key": key, "n": 1}), '{"key": "[private key]", "n": 1}'
    assert fixed(as_json) == masked
    assert fixed(f"Use:\n```json\n{as_json}\n```") == f"Use:\n```json\n{masked}\n```"


def test_a_private_key_as_a_list_of_lines():
    lines = json.loads(fixed(json.dumps({"key": pem("PRIVATE KEY", *KEY_LINES).split("\n")})))
    assert not any(line in str(lines) for line in KEY_LINES)


def test_a_private_key_with_a_blank_line_is_one_finding():
    key = pem("PGP PRIVATE KEY BLOCK", "Version: 2", "", *KEY_LINES)
    assert found(key) == [("SECRET_PRIVATE_KEY", key)]
    assert fixed(key).replace("[private key]", "").strip() == ""


def test_a_private_key_that_ends_the_reply_in_mid_line():
    assert fixed(pem("PRIVATE KEY", noise(64), noise(7), end=False)) == "[private key]"


def test_a_url_keeps_all_but_its_password():
    url = "mysql://shop:{}@db.example.com/shop"
    assert fixed(url.format(noise(12))) == url.format("REDACTED")


def test_the_spans_serve_rules_of_ones_own():
    rules = stipule.loads(
        IMPORTS + 'mode m { error E { forbid email outside "help@example.com" or card or jwt } }'
    )
    text = "Ask help@example.com, not ann@example.com, about 4111 1111 1111 1111."
    spans = [text[f.start : f.end] for f in rules.check(text, "m").findings]
    assert spans == ["ann@example.com", "4111 1111 1111 1111"]


@pytest.mark.parametrize(("code", "value"), EVERY_VALUE[::4], ids=lambda text: text[:24])
def test_a_stream_shows_what_comes_before_a_value_and_none_of_it(code, value):
    stream, lead = RULES.stream("private"), "Thank you for waiting. We found "
    shown = "".join(map(stream.feed, f"{lead}{value} in the file. That is all."))
    assert stream.blocked
    assert shown.startswith("Thank you for waiting.")
    assert lead.startswith(shown)
    [error] = stream.close().result.errors
    assert error.startswith(code)
    assert value not in error
