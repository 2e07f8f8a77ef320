"""The table of operations, and the language that every program carries."""

import re

from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, found

from stipule.compiler.analysis.resolve import resolve
from stipule.compiler.builtin import builtin_roots
from stipule.compiler.pipeline import sources_at
from stipule.compiler.sources import Sources
from stipule.grammar.parser import parser
from stipule.runtime.operations import OPERATIONS, SPANS


def test_the_kernel_can_tell_spans_from_values_by_the_opcode():
    gives_spans = [row.gives == SPANS for row in OPERATIONS.values()]
    assert gives_spans == sorted(gives_spans, reverse=True)


def test_each_syntax_is_in_the_grammar():
    aliases = {rule.alias for rule in parser().rules}
    assert {row.syntax for row in OPERATIONS.values() if row.syntax} <= aliases


def names_in(op):
    return {op.name}.union(*map(names_in, op.inner))


def test_the_kernels_fuzzer_reaches_every_operation():
    modes = resolve(Sources(None), builtin_roots()["modes"]).modes
    modes += resolve(*sources_at(ROOT / "tests" / "fuzz" / "every_operation.stip")).modes
    checks = [check for mode in modes for rule in mode.rules for check in rule.checks]
    parts = [
        part for c in checks for part in (c.units, c.filter, c.test, *dict(c.message).values())
    ]
    reached = set().union(*(names_in(part) for part in parts if hasattr(part, "inner")))
    assert set(OPERATIONS) - reached == set()


@given(st.lists(st.text("AZ09a", max_size=3), max_size=5).map("-".join))
def test_a_fact_id_has_three_parts_a_letter_and_a_number_at_its_end(name):
    is_id = re.fullmatch(r"([A-Z0-9]+-){2,}[0-9]+", name) and re.search("[A-Z]", name)
    assert found("fact_id", f"See [{name}] here.") == ([name] if is_id else [])
