"""Section summaries: what is kept, what is dropped, and what is recorded."""

import copy
import json
from pathlib import Path

import pytest

import stipule

CASES = [
    json.loads(line)
    for line in Path(__file__).with_name("summary_cases.jsonl").read_text("utf-8").splitlines()
]
SOURCE = (
    "We planted 60 plots of wheat on two farms and gave half of them compost each spring. "
    "Soil moisture was measured weekly with a buried probe. Compost increased the grain yield by "
    "12%. It had no effect on the protein content of the grain. Four plots were lost to flooding "
    "in the second year, and were left out of the analysis."
)


def check(summary, mode="normal", **fields):
    section = {"section_title": "Results", "section_text": SOURCE, "section_summary_text": summary}
    return stipule.check_summaries([section | fields], mode).validated_section_summaries[0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_labelled_case(case):
    result = stipule.check_summaries(case["section_summaries"], case.get("evidence_mode", "normal"))
    for section in result.validated_section_summaries:
        expected = case["expect"]["sections"][section["section_id"]]
        shown = " ".join([section["section_summary_text"], *section.get("key_points", ())])
        assert section["warnings"] == expected["warnings"]
        assert all(part in shown for part in expected.get("keeps", ()))
        assert not any(part in shown for part in expected.get("drops", ()))
        for warning in section["warnings"]:
            assert f"{section['section_title']}: {warning}" in result.global_warnings


@pytest.mark.parametrize(
    "sentence",
    [
        "Compost raised grain yield by 12 percent.",
        "The researchers tracked soil moisture every week using a probe.",
        "Compost did not affect protein content.",
        "Four flooded plots were excluded from the analysis.",
        "The experiment used 60 wheat plots across two farms.",
    ],
)
def test_normal_mode_allows_paraphrase(sentence):
    assert check(sentence)["section_summary_text"] == sentence


@pytest.mark.parametrize("mode", ["normal", "strict"])
@pytest.mark.parametrize(
    "sentence",
    [
        "Compost decreased the grain yield by 12%.",
        "Compost had an effect on the protein content of the grain.",
        "Compost increased the protein content by 12%.",
        "Sixty plots were lost to flooding.",
        "Wheat is a staple crop in many countries.",
        "Compost will probably replace chemical fertilizer worldwide.",
    ],
)
def test_ungrounded_sentences_are_dropped_and_recorded(sentence, mode):
    kept = "Soil moisture was measured weekly."
    section = check(f"{sentence} {kept}", mode, key_points=[kept, sentence])
    assert (section["section_summary_text"], section["key_points"]) == (kept, [kept])
    assert [entry["text"] for entry in section["removed"]] == [sentence, sentence]


def test_strict_mode_keeps_only_what_is_stated():
    assert check("Flooding destroyed four plots.", "strict")["removed"]
    assert check("Compost probably increased the grain yield.", "strict")["removed"]


def test_a_dropped_bullet_takes_its_marker_along():
    summary = "- We planted 60 plots.\n- Wheat is a staple crop.\n- Four plots were lost."
    assert (
        check(summary)["section_summary_text"] == "- We planted 60 plots.\n- Four plots were lost."
    )


def test_other_fields_pass_through_and_the_input_is_untouched():
    sections = [
        {"section_text": SOURCE, "page": 4, "key_points": ["Pigs fly."], "warnings": ["OCR"]}
    ]
    before = copy.deepcopy(sections)
    section = stipule.check_summaries(sections).validated_section_summaries[0]
    assert (section["page"], section["warnings"][0], section["key_points"]) == (4, "OCR", [])
    assert sections == before


def test_bad_arguments_are_named():
    with pytest.raises(stipule.InputError, match="normal or strict"):
        stipule.check_summaries([], "loose")
    with pytest.raises(stipule.InputError, match=r"section_summaries\[0\]\.key_points\[1\]"):
        stipule.check_summaries([{"key_points": ["a", 2]}])
