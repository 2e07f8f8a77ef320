"""`stipule fmt`: one layout, comments kept, meaning unchanged."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from stipule.cli import main
from stipule.compiler import compile_text
from stipule.grammar.formatter import format_source
from stipule.grammar.syntax import Source

FILES = sorted([*(ROOT / "rules").rglob("*.stip"), *(ROOT / "examples").glob("*.stip")])
TOKENS = re.findall(
    r"\S+",
    r"""terms t = "a#b" , "c" block b mode m { alias "M" error E { each sentence where
    has ( t or /#\d+/i ) and not is question forbid t not after "no" within 2 words
    message "x" fails "c" with finish_reason "stop" }
    warning W { require has b . k message "y" } }""",
)


def formatted(text):
    return format_source(Source("r.stip", "r.stip", text))


def program(text):
    return [(mode.program, mode.aliases) for mode in compile_text(text).modes]


def test_the_layout():
    messy = (
        '\n\nterms  t="a" ,"b"#why\n\n\n## Doc.\nmode m{\n\nerror E{forbid(t)\n# note\n'
        'fails """\n a\n   b\n"""\n\n}}# end'
    )
    assert formatted(messy) == (
        'terms t = "a", "b"  #why\n\n## Doc.\nmode m {\n  error E {\n    forbid (t)\n    # note\n'
        '    fails """\n      a\n        b\n    """\n  }\n}  # end\n'
    )
    assert formatted("") == ""


def test_a_long_list_is_filled_and_rows_are_kept():
    lines = formatted("terms t = " + ",\n".join(f'"word{n}"' for n in range(40))).splitlines()
    assert (len(lines), max(map(len, lines)) <= 100) == (5, True)
    assert formatted('terms t =\n"a", "b",\n"c"') == 'terms t =\n  "a", "b",\n  "c"\n'


GAPS = st.sampled_from([" ", " ", "\t ", "\n", "\n\n\n", " # one\n", "\n## two\n", "\n\n# 3\n\n"])


@settings(max_examples=60)
@given(st.lists(GAPS, min_size=len(TOKENS), max_size=len(TOKENS)))
def test_any_spacing_keeps_its_comments_and_settles(gaps):
    text = "".join(token + gap for token, gap in zip(TOKENS, gaps, strict=True))
    new = formatted(text)
    assert "".join(new.split()) == "".join(text.split())
    assert formatted(new) == new


def test_the_compiled_program_stays_the_same():
    text = " ".join(TOKENS)
    assert program(formatted(text)) == program(text)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_our_own_files_are_formatted(path):
    text = path.read_text(encoding="utf-8")
    assert formatted(text) == text, "run `stipule fmt rules examples`"


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, run = Path("r.stip"), CliRunner().invoke
    path.write_bytes(old := b"\xef\xbb\xbfblock   b\r\n")
    assert (run(main, ["fmt", "--check"]).exit_code, path.read_bytes()) == (1, old)
    Path("bad.stip").write_text("mode {")
    done = run(main, ["fmt"])
    assert (done.exit_code, path.read_bytes()) == (2, b"\xef\xbb\xbfblock b\r\n")
    assert "bad.stip:1:6: error" in done.stderr
    assert run(main, ["fmt", "-"], input="block   b").stdout == "block b\n"
