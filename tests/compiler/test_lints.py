"""The compiler's warnings."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stipule
from stipule.compiler.analysis.lints import lint
from stipule.compiler.builtin import builtin_roots
from stipule.compiler.sources import Sources


def warnings(source, **files):
    return [w.message for w in lint(Sources(None, {"r.stip": source, **files}), ["r.stip"])]


def rule(body):
    return f"mode m {{ error E {{ {body} }} }}"


def test_unused_names():
    source = 'import "lib" terms a = "a" let n = 3 let b = /b/ rules g {}'
    found = warnings(source + rule('forbid b message "{n}"'), lib='terms spare = "s"')
    assert found == ["`a` is never used", "`g` is never used"]


@pytest.mark.parametrize(
    "body",
    [
        "forbid words > 10 and words < 5",
        "forbid words > 3 and words < 4",
        "forbid words between 9 and 2",
        'require count "a" >= 0',
        'each sentence where has "a" require count "a" > 0',
        'forbid "a" outside "a"',
        'forbid "a" in quote outside quote',
        "forbid (line where index = 0)",
    ],
)
def test_a_rule_that_can_never_fire(body):
    assert warnings(rule(body)) == ["`E` can never fire"]


def test_a_rule_that_another_always_quiets():
    source = 'mode m { error A { forbid "a" } error B { forbid "a" unless A } }'
    assert warnings(source) == ["`B` can never fire"]


def test_patterns():
    assert "this pattern can never match" in warnings(rule(r"forbid /$\d+/"))
    for busy in ("/./", r"/\w/", "/[^,]/", "/[a-z]{1,9}/"):
        assert "nearly every byte" in warnings(rule(f"forbid {busy}"))[0]
    for calm in (r"/\w+/", "/,/", "/.+/", "/./ at end of reply", r"/a$\n^b/m"):
        assert warnings(rule(f"forbid {calm}")) == []


TESTS = st.builds(
    "{} {} {}".format,
    st.sampled_from(["words", 'count "a"', "value"]),
    st.sampled_from(["<", "<=", "=", "!=", ">=", ">"]),
    st.sampled_from([0, 1, 1.5, 2]),
)
CONDITIONS = st.recursive(
    TESTS | st.just('has "a"'),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner)
        | st.builds("not {}".format, inner)
    ),
    max_leaves=4,
)


@settings(max_examples=100)
@given(CONDITIONS, CONDITIONS)
def test_the_engine_agrees_with_each_proof(first, second):
    source = rule(f"forbid {first} and {second}")
    if warnings(source):
        texts = ["", "a", "b", "a a", "a b", "0", "1 a", "1.5", "2 b b", "a a a 3", "b b b"]
        assert all(stipule.loads(source).check_many(texts, "m"))


def test_the_built_in_modes_have_no_warning():
    assert lint(Sources(None), builtin_roots()["modes"]) == []
