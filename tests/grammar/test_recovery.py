"""Parsing past syntax errors."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from stipule import CompileError
from stipule.grammar.parser import parse
from stipule.grammar.recovery import MAX_ERRORS, recover
from stipule.grammar.syntax import Source
from stipule.grammar.words import keywords, words_in

EVERY_OPERATION = (ROOT / "tests" / "fuzz" / "every_operation.stip").read_text(encoding="utf-8")


def recovered(text):
    return recover(Source("r.stip", "r.stip", text))


def shape(node):
    place = (node.place.start, node.place.end)
    return node.kind, place, node.keywords, node.tokens, node.doc, [*map(shape, node.children)]


def test_a_sound_file_gives_the_compilers_tree():
    for path in (ROOT / "rules").rglob("*.stip"):
        source = Source(path.name, path.name, path.read_text(encoding="utf-8"))
        result = recover(source)
        assert (result.errors, shape(result.tree)) == ([], shape(parse(source))), path


@pytest.mark.parametrize(
    ("text", "errors", "declared"),
    [
        ('terms a = "x",\nterms b = "y"', ["1: this ends too early"], "a b"),
        ('terms a = "x\nlet b = (a or\nlet c = b', ["1: this string", "2: this ends"], "a b c"),
        ("pattern a = /x\npattern b = /y/", ["1: this pattern is not closed"], "a b"),
        ('terms a = "\\q"\nterms b = "\\z"', ["1: unknown escape", "2: unknown escape"], "a b"),
        ("mode m {\n eror A {\n forbdi x\n }\n}", ["2: unexpected", "3: unexpected"], "m A"),
        ("mode m {\n error A {\n forbid x\n error B { forbid y }\n}", ["3: this ends"], "m A B"),
        ('mode m {\n error A {\n forbid\n message "a"\n }\n}', ["3: this ends"], "m A"),
        ("mode m {\n error A\n forbid x\n }\n}", ["2: this ends"], "m A"),
        ("mode m ? {\n error A { forbid x }\n}", ["1: unexpected character"], "m A"),
        ("mode m {\n error A { forbid x }\nmode n {}", ["2: this ends"], "m A n"),
        ("error A { forbid x }\n}\nmode m {}", ["1: unexpected `error`"], "m"),
        ("let a = " + "(" * 60 + "x" + ")" * 60, ["1: this nests deeper"], ""),
    ],
)
def test_each_error_is_told_once_and_the_rest_is_kept(text, errors, declared):
    result = recovered(text)
    said = [f"{error.line}: {error.message}" for error in result.errors]
    assert len(said) == len(errors), said
    assert all(map(str.startswith, said, errors)), said
    kinds = ("terms", "pattern", "let", "mode", "rule")
    assert [node.name for node in result.tree.walk() if node.kind in kinds] == declared.split()


def test_the_count_of_errors_is_bounded():
    assert len(recovered("let a = ?\n" * 500).errors) == MAX_ERRORS


@given(st.data())
def test_it_finds_fault_with_just_the_files_that_the_compiler_refuses(data):
    text, spare = EVERY_OPERATION, [*keywords(), "", "x", "1", '"', "/", "\n", "?"]
    for _ in range(data.draw(st.integers(1, 3))):
        word = data.draw(st.sampled_from(words_in(text, 0, len(text))))
        text = text[: word.start] + data.draw(st.sampled_from(spare)) + text[word.end :]
    source = Source("r.stip", "r.stip", text)
    result = recover(source)
    try:
        tree = parse(source)
    except CompileError:
        assert result.errors
    else:
        assert (result.errors, shape(result.tree)) == ([], shape(tree))
