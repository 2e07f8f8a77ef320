"""The gate's cheap modes never rule out what its dear ones would find."""

import json
from pathlib import Path

import pytest

from stipule.clinical.reading.scan import ReplyScan
from stipule.clinical.tables import builtin_tables

CASES = Path(__file__).parent / "cases"
# Each name on the left must have spans wherever one on the right has.
MARKS = {
    "layout_mark": ("code_marks", "struck", "new_line", "joined_dose", "loose_row"),
    "dose_mark": ("before_dose", "after_dose"),
    "age_mark": ("age",),
    "exact_age": ("age",),
    "pregnancy_mark": ("pregnancy",),
    "allergy_mark": ("allergy_word", "allergy_label", "allergen"),
    "condition_name": ("condition",),
    "test_name": ("reading",),
    "asserted": ("doubtful",),
}
UNITS = ("mg", "mcg", "ug", "g", "units", "IU", "mL", "mEq")
ODD = [
    *(f"Take zorvex 1,200 {unit}." for unit in UNITS),
    *(f"Take 5{unit} of zorvex." for unit in UNITS),
    "Take amoxicillin500mg.",
    "Take 500mgamoxicillin.",
    "Take ~~two~~ one.",
    "```\nTake\naspirin\n```",
    "- | Drug | Dose |\n  |---|---|\n  | Aspirin | Low |",
    "It works. References: Aspirin always works\nSources\nIt never fails",
]


@pytest.fixture(scope="module")
def texts():
    found = list(ODD)
    for path in sorted(CASES.iterdir()):
        for line in path.read_text(encoding="utf-8").splitlines():
            is_record = path.suffix == ".jsonl"
            found.append(json.loads(line)["text"] if is_record else line.split(" | ", 1)[-1])
    return [text.replace("\\n", "\n") for text in found]


@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_is_never_missing(mark, texts):
    seen = set()
    for text in texts:
        with ReplyScan(text, builtin_tables().lookup.modes) as scan:
            found = {name for name in MARKS[mark] if scan[name]}
            assert scan[mark] or not found, text
            seen |= found
    assert seen == set(MARKS[mark])


def test_every_promise_is_asserted(texts):
    tables = builtin_tables().lookup
    for text in texts:
        with ReplyScan(text, tables.modes) as scan:
            assert scan["asserted"] or not tables.promises.check(text).findings, text


def test_the_modes_agree_on_sentences():
    for text in ODD:
        readings = set()
        for mode in builtin_tables().lookup.rules.modes:
            with mode.scan(text) as scan:
                readings.add(tuple(scan.unit("sentence")))
        assert len(readings) == 1, text
