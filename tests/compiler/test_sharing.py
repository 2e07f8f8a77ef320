"""Modes share what they have in common, and each comes out as if it were compiled alone."""

import pytest

import stipule
from stipule.compiler import compile_text
from stipule.compiler.emit import database
from stipule.runtime.bundle import Bundle

# Each differs from some other in one small way, and has a text that sets it apart.
NEAR_TWINS = {
    "plain": ('forbid "cat"', {"cat", "Cat", "cat dog"}),
    "exact": ("forbid cased", {"cat", "cat dog"}),
    "stem": ("forbid stemmed", {"cat", "Cat", "cats", "cat dog"}),
    "longer": ('forbid "cats"', {"cats"}),
    "one_order": ('forbid "cat" before "dog"', {"cat dog"}),
    "other_order": ('forbid "dog" before "cat"', set()),
    "pattern": (r"forbid /id-\d+/", {"id-1", "id-12"}),
    "other_pattern": (r"forbid /id-\d\d+/", {"id-12"}),
    "context": (r"forbid /\d+/ outside /id-\d+/", {"7"}),
    "other_context": (r"forbid /\d+/ outside /id-\d\d+/", {"7", "id-1"}),
}
TEXTS = ["cat", "Cat", "cats", "cat dog", "id-1", "id-12", "7"]


def source_of(rules):
    listed = ", ".join(f'"word{n} thing{n % 7}"' for n in range(20))
    lists = f'terms shared = {listed}, "é" terms cased = exactly "cat" stems stemmed = "cat"\n'
    return lists + "".join(
        f"mode {name} {{ error SHARED {{ forbid shared }} error OWN {{ {rule} }} }}\n"
        for name, rule in rules.items()
    )


def test_the_same_matchers_are_compiled_and_stored_once(monkeypatch):
    built, build = [], database.hyperscan.dumpb
    monkeypatch.setattr(database.hyperscan, "dumpb", lambda db: built.append(db) or build(db))
    bundle = compile_text(source_of({f"m{n}": f"require words <= {n}" for n in (1, 2, 3)}))
    data = bundle.to_bytes()
    assert (len(built), data.count(bundle.modes[0].database)) == (1, 1)
    rules = stipule.Rules(Bundle.from_bytes(data, "rules.stipc"))
    codes = [[f.code for f in rules.check("word1 thing1", mode).findings] for mode in rules.modes]
    assert codes == [["SHARED", "OWN"], ["SHARED"], ["SHARED"]]


def test_modes_that_differ_a_little_keep_their_own_matchers():
    bundle = compile_text(source_of({name: rule for name, (rule, _) in NEAR_TWINS.items()}))
    bundle = Bundle.from_bytes(bundle.to_bytes(), "rules.stipc")
    rules = stipule.Rules(bundle)
    for mode, (name, (rule, faulty)) in zip(bundle.modes, NEAR_TWINS.items(), strict=True):
        assert {text for text in TEXTS if rules.check(text, name).errors} == faulty, name
        assert mode.program == compile_text(source_of({name: rule})).modes[0].program


def test_the_same_terms_at_other_places_in_a_program():
    others = """
        mode titled { section steps = "Steps" error SHARED { forbid shared } }
        mode wide { error SHARED { forbid shared } error WIDE { forbid /[é-ü]x/ } }
    """
    rules = stipule.loads(source_of({"bare": "forbid url"}) + others)
    for mode in rules.modes:
        (finding,) = rules.check("A word2 thing2.", mode).findings
        assert (finding.code, finding.start, finding.end) == ("SHARED", 2, 14)


def test_a_refused_pattern_is_placed_in_each_mode():
    rule = r"forbid /a\bx?b/"
    with pytest.raises(stipule.CompileError, match="Hyperscan refuses this pattern") as caught:
        compile_text(source_of({"one": rule, "fine": "forbid url", "other": rule}))
    assert [each.line for each in caught.value.diagnostics] == [2, 4]
