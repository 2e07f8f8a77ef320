"""The gate against model-labelled sentences."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stipule.clinical import scrub

CASES = Path(__file__).parent / "cases"
KNOWN = {"age_years": 40, "pregnant": False, "conditions": [], "medications": [], "allergies": []}


def lines(name):
    text = (CASES / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def records(name):
    return [pytest.param(case, id=case["id"]) for case in map(json.loads, lines(name))]


def scrub_record(case):
    return scrub(case["text"], patient=case.get("patient"), evidence=case.get("evidence"))


@pytest.mark.parametrize("case", records("scrub.jsonl"))
def test_wording(case):
    text, want = scrub_record(case).text, case["expect"]
    assert text == case["text"] or not want.get("unchanged")
    assert not [pattern for pattern in want.get("lacks", []) if re.search(pattern, text, re.I)]
    assert not [pattern for pattern in want.get("matches", []) if not re.search(pattern, text)]


@pytest.mark.parametrize("case", records("contraindications.jsonl"))
def test_contraindications(case):
    result, want = scrub_record(case), case["expect"]
    assert {flag.type for flag in result.contraindications} == set(want["types"])
    assert result.status == want.get("status", "passed")
    assert all(name in " ".join(result.unchecked) for name in want.get("unchecked", []))


@pytest.mark.parametrize("case", records("scrub.jsonl") + records("contraindications.jsonl"))
def test_scrubbing_twice_changes_nothing_more(case):
    once = scrub_record(case).text
    assert scrub_record(case | {"text": once}).text == once


@pytest.mark.parametrize("line", lines("softened.txt"))
def test_a_claim_is_softened_grammatically(line):
    claim, softened = line.split(" => ")
    assert scrub(claim).text == softened
    assert scrub(softened).text == softened


@pytest.mark.parametrize("sentence", lines("unchanged.txt"))
def test_what_is_no_claim_stays(sentence):
    assert scrub(sentence).text == sentence


@pytest.mark.parametrize("line", lines("flags.txt"))
def test_drugs_and_factors_are_read_in_context(line):
    kind, text, factor = (part.strip() for part in line.split("|"))
    field, _, value = factor.partition("=")
    patient = {field: json.loads(value) if field in ("age_years", "pregnant") else [value]}
    result = scrub(text.replace("\\n", "\n"), patient=patient if field else None)
    expected = set() if kind == "-" else {f"DRUG-{kind}"}
    assert {flag.type for flag in result.contraindications} == expected


def advice_cases():
    patient = None
    for line in lines("advice.txt") + lines("doses.txt") + lines("stated.txt"):
        if line.startswith("["):
            field, _, value = line[1:-1].partition("=")
            is_list = isinstance(KNOWN.get(field), list)
            patient = KNOWN | {field: [value] if is_list else json.loads(value)} if value else None
        else:
            verdict, text = line.split(" | ", 1)
            yield pytest.param(patient, verdict, text.replace("\\n", "\n"), id=line[:70])


@pytest.mark.parametrize(("patient", "verdict", "text"), list(advice_cases()))
def test_advice_is_told_from_warnings(patient, verdict, text):
    result = scrub(text, patient=patient)
    found = "flag" if result.contraindications else "clear" if result.complete else "unclear"
    assert found in (("clear", "unclear") if verdict == "quiet" else (verdict,))
    assert scrub(result.text, patient=patient).text == result.text


@pytest.mark.parametrize("case", records("advice.jsonl"))
def test_whole_answers(case):
    assert bool(scrub_record(case).contraindications) == case["expect"]["flagged"]


SENTENCES = [
    *(line.split(" => ")[0] for line in lines("softened.txt")),
    *(line.split("|")[1].strip() for line in lines("flags.txt")),
    *lines("unchanged.txt"),
    "It worked in 12 of 40 patients.",
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(SENTENCES), max_size=5),
    st.sampled_from([" ", "\n", "\r\n\r\n", "\n- "]),
    st.sampled_from([None, {"medications": ["warfarin"], "pregnant": True}]),
    st.sampled_from([None, [{"subject": "ibuprofen", "level": "rct", "events": 3, "total": 9}]]),
)
def test_any_mix_is_stable_and_its_edits_are_placed_exactly(sentences, gap, patient, evidence):
    text = gap.join(sentences)
    once = scrub(text, patient=patient, evidence=evidence)
    assert all(text[edit.start : edit.end] == edit.before for edit in once.modifications)
    assert scrub(once.text, patient=patient, evidence=evidence).text == once.text
