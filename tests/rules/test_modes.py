"""The built-in modes: labelled cases, and the examples in the rule files."""

import pytest
from support import cases, codes, options_of

import stipule
from stipule.authoring.examples import firings
from stipule.compiler.builtin import builtin_roots
from stipule.compiler.sources import Sources
from stipule.enforcement.rules import engine_of
from stipule.runtime.builtin import builtin_bundle

RULES = stipule.load()
EVERY_RULE = [
    pytest.param(mode, rule, id=f"{mode}-{rule.code}")
    for mode in RULES.modes
    for rule in engine_of(RULES).mode(mode).spec.rules
]


@pytest.mark.parametrize("case", cases("modes"), ids=lambda case: case["id"])
def test_cases(case):
    result, expect = stipule.check(case["text"], case["mode"], **options_of(case)), case["expect"]
    assert codes(result.errors) == set(expect["errors"])
    assert codes(result.warnings) >= set(expect.get("warnings", []))
    assert not codes(result.errors + result.warnings) & set(expect.get("quiet", []))
    assert result.valid == (not expect["errors"])


@pytest.mark.parametrize("case", cases("replies"), ids=lambda case: case["id"])
def test_replies_as_models_write_them(case):
    result, expect = stipule.check(case["text"], case["mode"], **options_of(case)), case["expect"]
    assert "errors" not in expect or codes(result.errors) == set(expect["errors"])
    assert codes(result.errors) >= set(expect.get("has", []))
    assert codes(result.warnings) >= set(expect.get("warnings", []))


@pytest.mark.parametrize(
    ("text", "is_structure"),
    [
        ("1. **Challenge:** Cost.\n2. **Impact:** Trust.", False),
        ("- **Impact:** Trust.", False),
        ("## 1. Challenge:\nCost.", True),
        ("🎯 **Challenge:** Cost.", True),
    ],
)
def test_an_item_of_a_list_is_no_sales_header(text, is_structure):
    assert stipule.check(text, "general-knowledge").valid != is_structure


@pytest.mark.parametrize(("mode", "rule"), EVERY_RULE)
def test_each_rule_is_documented_and_its_examples_hold(mode, rule):
    assert rule.doc
    assert {example.passes for example in rule.examples} == {True, False}
    for example in rule.examples:
        assert bool(firings(engine_of(RULES).mode(mode), rule, example)) != example.passes, (
            example.text
        )


@pytest.mark.parametrize("name", builtin_roots())
def test_the_built_bundle_is_current(name):
    stored = builtin_bundle(name).sources
    current = {file: Sources(None).read(file).text for file in stored}
    assert stored == current, "run `python -m stipule.compiler.builtin`"


@pytest.mark.parametrize(
    ("alias", "mode"),
    [
        ("Sales Coach", "sales-coach"),
        ("sales-simulation", "sales-coach"),
        ("Role Play", "role-play"),
        ("Emotional Intelligence", "emotional-assessment"),
        ("Product Knowledge", "product-knowledge"),
        ("General Assistant", "general-knowledge"),
    ],
)
def test_labels(alias, mode):
    assert stipule.check("Hello.", alias).mode == mode


@pytest.mark.parametrize(
    ("bracket", "malformed"),
    [
        (text, False)
        for text in (
            "[n = 40]",
            "[IQR 3-7]",
            "[PD-L1]",
            "[99mTc]",
            "[¹⁸F]",
            "[10 mg]",
            "[ng/mL]",
            "[2024]",
            "[HbA1c]",
            "[FTC/TAF]",
            "[Ca2+]",
            "[text][name]\n\n[name]: /page\n",
            "![a](/b.png)",
        )
    ]
    + [
        (text, True)
        for text in (
            "[REF]",
            "[Source]",
            "[ref 1]",
            "[Ref1]",
            "[Smith 2020]",
            "[1,]",
            "[AB-CD-EF]",
            "[ab-cd-001]",
            "[?]",
            "[ ]",
        )
    ],
)
def test_what_else_a_bracket_may_hold(bracket, malformed):
    result = stipule.check(f"It is a tablet [AB-CD-001] as shown {bracket}.", "product-knowledge")
    assert codes(result.errors) == ({"PK_MALFORMED_CITATIONS"} if malformed else set())
