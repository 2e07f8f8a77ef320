"""Rule files: what they mean, and what a mistake in one says."""

import os

import pytest
from support import ROOT, codes, found, one_rule

import stipule

SUPPORT = stipule.load(ROOT / "examples" / "support.stip")


def test_the_core_of_the_language():
    result = SUPPORT.check("Hello.  We guarantee it. It is risk free under TCK-1.", "support")
    assert result.errors == ["UNBACKED_PROMISE: Sentence 2 promises something without a ticket"]
    assert (result.findings[0].start, result.findings[0].end) == (8, 24)
    assert SUPPORT.check("word " * 121, "support").warnings == ["RAMBLING: The reply has 121 words"]


@pytest.mark.parametrize(
    ("body", "text", "messages"),
    [
        ('forbid t message "No {match}; {{{t}}}"', "A b", ["No A; {a, c}"]),
        ('require has all t message "Lacks {missing}"', "a `c`", ["Lacks c"]),
        (
            'forbid words per sentence > 1 message "{words per sentence}"',
            "Go on. Yes. No.",
            ["1.33"],
        ),
        ('message "{index}: {count t}" forbid has t each line', "x\na c", ["2: 2"]),
        ('forbid "a" message "one" forbid "c" message "two"', "c a", ["one", "two"]),
        (
            'forbid how many of (has "a", has "b", has "z") = 2 message "{characters}"',
            " a é b ",
            ["5"],
        ),
        ('forbid /x[^y]*y/ message "{match}"', "x\0\r\n\x1b\ud800y", ["x   \ufffdy"]),
        ('forbid words = 0 message "{words} {value}"', "-", ["0 no number"]),
        ("forbid t", "a", ["The reply breaks `forbid t`"]),
        ('each item of d.xs require is string message "{match}"', '<d>{"xs": ["a", 1]}</d>', ["1"]),
        ('require is json message "no"', '```json\n{"a": "“"}\n```', []),
    ],
)
def test_messages(body, text, messages):
    result = one_rule(body, 'terms t = "a", "c" block d').check(text, "m")
    assert [finding.message for finding in result.findings] == messages


@pytest.mark.parametrize(
    "name", ["url", "value", "message", "order", "first_person", "error", "prix-été"]
)
def test_a_name_may_be_a_built_in_one_or_look_like_a_keyword(name):
    assert found(name, "a b", f'terms {name} = "b"') == ["b"]


def test_a_definition_can_build_on_the_name_that_it_hides():
    assert found("sentence", "# A\nB.", "let sentence = sentence outside heading") == ["B."]


def test_a_long_chain_of_or():
    assert found(" or ".join(f'"w{n}"' for n in range(1500)), "w7 w1499") == ["w7", "w1499"]


def test_imports_groups_and_term_files(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "words.txt").write_bytes("\ufeff# rude\r\ndarn\r\n\r\n".encode("utf-16-le"))
    (tmp_path / "lib" / "brands.csv").write_text('Our list\nName;Brand Names\nx;"Acme; Bolt"\n')
    (tmp_path / "lib" / "base.stip").write_text("""
      terms rude = file "words.txt", file "brands.csv" column "brand names"
      rules manners { error RUDE { forbid rude } }""")
    (tmp_path / "a.stip").write_text('import "lib/base.stip" mode a { alias "Mode A" use manners }')
    (tmp_path / "b.stip").write_text('import "a.stip" mode b extends a { set RUDE to warning }')
    rules = stipule.load(tmp_path)
    assert rules.modes == ("a", "b")
    assert len(rules.check("Darn bolt, acme", "mode a").errors) == 3
    assert codes(rules.check("Darn", "b").warnings) == {"RUDE"}


def test_a_name_from_two_imports_is_an_error(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.stip").write_text(f'terms t = "{name}"')
    (tmp_path / "m.stip").write_text(
        'import "a.stip" import "b.stip" mode m { error E { forbid t } }'
    )
    with pytest.raises(stipule.CompileError, match=r"`t` is also declared in .*a\.stip"):
        stipule.load(tmp_path / "m.stip")


def test_extending_a_built_in_mode():
    rules = stipule.loads("""mode role-play extends role-play {
      set RP_THIRD_PERSON to off
      error RP_COACHING_LANGUAGE { forbid coaching or "well done" }
      error PRICE { forbid /\\$\\d+/ }
    }""")
    result = rules.check("The doctor nods. Well done, at $5 and", "Role Play")
    assert codes(result.errors) == {"RP_COACHING_LANGUAGE", "PRICE", "TRUNCATED_RESPONSE"}


def test_unless_works_in_any_order_and_not_for_a_rule_that_is_off():
    rules = stipule.loads('mode m { error A { forbid "x" unless B } warning B { forbid "y" } }')
    assert [rules.check(text, "m").valid for text in ("x", "x y")] == [False, True]
    assert not rules.configure(overrides={"B": "off"}).check("x y", "m").valid


def test_rules_from_text_read_no_file():
    for source in (
        'import "setup.py"',
        'terms t = file "/etc/hostname"',
        'import builtin "../setup"',
    ):
        with pytest.raises(stipule.CompileError, match=r"no folder|no built-in"):
            stipule.loads(source + " mode m {}")


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/compiler/errors").glob("*.stip")), ids=lambda p: p.stem
)
def test_mistakes_are_explained(path, monkeypatch):
    """Set STIPULE_UPDATE=1 to write the expected files anew."""
    monkeypatch.chdir(path.parent)
    with pytest.raises(stipule.CompileError) as raised:
        stipule.load(path.name)
    expected = path.with_suffix(".txt")
    if os.environ.get("STIPULE_UPDATE"):
        expected.write_text(f"{raised.value}\n", encoding="utf-8")
    assert f"{raised.value}\n" == expected.read_text(encoding="utf-8")
