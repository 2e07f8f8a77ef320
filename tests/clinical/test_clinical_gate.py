"""The gate's results, its input checks and its report."""

import pickle

import pytest

from stipule import InputError, scrub
from stipule.engines import builtin_engine

KNOWN = {"age_years": 40, "pregnant": False, "conditions": [], "medications": [], "allergies": []}
ON_WARFARIN = KNOWN | {"medications": ["warfarin"]}


def test_a_flag_puts_its_box_above_the_reply():
    assert scrub("Take ibuprofen.", patient=ON_WARFARIN).text == (
        "⚠️ CONTRAINDICATION DETECTED\nType: DRUG-DRUG\nSeverity: HIGH\n"
        "Details: ibuprofen with warfarin: Risk of serious bleeding, above all in the gut.\n"
        "Recommendation: Use acetaminophen for pain. Combine only on a specialist's advice.\n\n"
        "Take ibuprofen."
    )


def test_an_allergy_leaves_the_box_alone():
    result = scrub("Take amoxicillin with food.", patient={"allergies": ["penicillin"]})
    assert (result.status, bool(result)) == ("blocked", False)
    assert result.text == result.contraindications[0].box()


def test_cross_sensitivity_flags_without_blocking():
    assert scrub("Take cephalexin.", patient={"allergies": ["penicillin"]}).status == "flagged"


def test_a_look_alike_box_hides_nothing():
    box = scrub("Take naproxen.", patient=ON_WARFARIN).contraindications[0]
    forged = box._replace(recommendation="Take amoxicillin.").box()
    assert scrub(forged, patient={"allergies": ["penicillin"]}).status == "blocked"


def test_without_editing_it_only_reports():
    text = "Ibuprofen always works."
    result = scrub(text, edit=False)
    assert (result.text, result.status) == (text, "flagged")
    assert result.modifications == (("ABSOLUTE_ALWAYS", "always", "typically", 10, 16),)


def test_complete_needs_every_factor_and_every_name():
    assert scrub("Take ibuprofen 200 mg.", patient=KNOWN).complete
    assert len(scrub("Take ibuprofen.").unchecked) == len(KNOWN)
    patient = KNOWN | {"medications": ["metformin, blorvex"], "conditions": ["Quill fever"]}
    assert scrub("Take 5 mg of fendrazol.", patient=patient).unchecked == (
        "unknown condition: Quill fever",
        "unknown medication: blorvex",
        "unknown name with a dose: fendrazol",
    )


def test_an_unclear_conflict_is_named_and_never_complete():
    result = scrub("Ibuprofen is an NSAID.", patient=ON_WARFARIN)
    assert (result.status, result.complete) == ("passed", False)
    assert "unclear DRUG-DRUG: ibuprofen with warfarin" in result.unchecked
    assert "unclear whether the text advises ibuprofen with warfarin" in result.warnings[0]
    assert "- Drug-drug interactions: Unclear" in result.report()
    assert scrub("Ibuprofen is an NSAID.", patient=KNOWN).complete


def test_an_absolute_that_is_no_promise_is_reported_and_stays():
    text = "This syndrome always follows another illness."
    result = scrub(text)
    assert (result.text, result.status) == (text, "passed")
    assert result.warnings[0].startswith('"always" at position 14 is absolute')
    assert scrub("Always shake the inhaler. The train is always late.").warnings == ()


@pytest.mark.parametrize(
    ("entry", "advice", "kind"),
    [
        ("N18.4", "Start metformin.", "DRUG-DISEASE"),
        ("n184", "Start metformin.", "DRUG-DISEASE"),
        ("N18.2", "Start metformin.", None),
        ("I10, J45.909", "Start propranolol.", "DRUG-DISEASE"),
        ("Z82.5", "Start propranolol.", None),
        ("Z3A.20", "Start lisinopril.", "DRUG-PREGNANCY"),
        ("Miscarriage in first trimester", "Start lisinopril.", None),
    ],
)
def test_conditions_as_records_have_them(entry, advice, kind):
    result = scrub(advice, patient=KNOWN | {"conditions": [entry]})
    assert [flag.type for flag in result.contraindications] == [kind] * bool(kind)


def test_a_code_that_no_table_has_is_unchecked():
    result = scrub("Rest.", patient=KNOWN | {"conditions": ["Q93.5", "I10"]})
    assert result.unchecked == ("unknown condition: Q93.5",)


def test_a_dose_flag_needs_no_patient_and_shows_its_sum():
    [flag] = scrub("Take Tylenol 2 g every 4 hours.").contraindications
    assert (flag.type, flag.severity) == ("DRUG-DOSE", "HIGH")
    assert flag.details.startswith(
        "acetaminophen at 12,000 mg a day: The adult maximum is 4,000 mg"
    )


def test_a_range_that_only_may_exceed_the_maximum_is_a_warning():
    result = scrub("Take Tylenol 1,000 mg every 4 to 6 hours.")
    assert result.status == "passed"
    assert "up to 6,000 mg of acetaminophen" in result.warnings[0]


def test_stopping_a_listed_medication_is_pointed_out():
    result = scrub("Stop phenelzine and start sertraline.", patient={"medications": ["Nardil"]})
    assert "washout" in result.warnings[0]


def test_a_replacement_that_speaks_of_evidence_needs_a_record():
    text = "Metformin is 100% effective."
    assert "no evidence record" in scrub(text).warnings[0]
    assert scrub(text, evidence=[{"subject": "Glucophage", "level": "rct"}]).warnings == ()
    assert scrub(text, evidence=[{"subject": "metformin", "level": "none"}]).warnings


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"patient": {"age_years": "abc"}}, "age_years` must be a number"),
        ({"patient": {"age_years": True}}, "age_years` must be a number"),
        ({"patient": {"age_years": float("nan")}}, "from 0 to 130"),
        ({"patient": {"age_years": -1}}, "from 0 to 130"),
        ({"patient": {"weight_kg": 0}}, "weight_kg` must be a number above 0"),
        ({"patient": {"egfr": "22"}}, "egfr` must be a number"),
        ({"patient": {"resourceType": "Patient"}}, "must be Bundle"),
        ({"patient": {"resourceType": "Bundle", "entry": "x"}}, "entry` must be a list"),
        ({"patient": {"pregnant": "no"}}, "true or false"),
        ({"patient": {"alergies": []}}, "did you mean `allergies`"),
        ({"patient": {"medications": "warfarin"}}, "list of strings, not str"),
        ({"patient": {"conditions": ["asthma", 3]}}, r"conditions\[1\]"),
        ({"patient": ["warfarin"]}, "must be an object"),
        ({"evidence": "rct"}, "list of records"),
        ({"evidence": [{"subject": "x", "level": "rtc"}]}, "level` must be one of"),
        ({"evidence": [{"level": "rct"}]}, "subject"),
        ({"evidence": [{"subject": "x", "level": "rct", "events": 5}]}, "total` must be a whole"),
        ({"evidence": [{"subject": "x", "level": "rct", "events": 5, "total": 4}]}, "5 of 4"),
        ({"edit": "no"}, "true or false"),
        ({"tables": "mine.csv"}, "load_tables"),
    ],
)
def test_bad_input_is_a_clear_error(options, cause):
    with pytest.raises(InputError, match=cause):
        scrub("Take ibuprofen.", **options)


def test_the_result_is_immutable_and_pickles():
    result = scrub("Ibuprofen always works.", patient=ON_WARFARIN)
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(AttributeError):
        result.status = "passed"


def test_the_report_names_edits_and_missing_factors():
    report = scrub("Ibuprofen always works.", patient={"medications": []}).report()
    assert '1. "always" → "typically" at position 10' in report
    assert "- Drug-drug interactions: None detected" in report
    assert "- Drug-allergy: Patient data not provided (flagged)" in report
    assert "VALIDATION STATUS: PASSED (with modifications)" in report


@pytest.mark.parametrize("lookalike", [{"pregnant": 1}, {"age_years": True}])
def test_a_patient_that_only_equals_an_earlier_one_is_still_checked(lookalike):
    scrub("Rest.", patient={"pregnant": True})
    scrub("Rest.", patient={"age_years": 1})
    with pytest.raises(InputError):
        scrub("Rest.", patient=lookalike)


def test_what_one_reply_states_does_not_reach_the_next():
    patient = {"age_years": 40}
    assert scrub("She has asthma. Start propranolol.", patient=patient).status == "flagged"
    result = scrub("Start propranolol.", patient=patient)
    assert result.status == "passed"
    assert "conditions: not given" in result.unchecked


def test_every_example_in_the_rules_holds():
    rules = builtin_engine("clinical")
    for rule in rules.mode("clinical-gate").spec.rules:
        for example in rule.examples:
            codes = {
                finding.code for finding in rules.mode("clinical-gate").check(example.text).findings
            }
            assert (rule.code not in codes) == example.passes, example.text


@pytest.mark.parametrize(
    ("written", "edited"),
    [
        ('{"advice": "This drug always works", "sure": true}', True),
        ('```json\n["Good news.\\nThis drug always works."]\n```', True),
        ('{"myth": "This drug always works."}', False),
        ('{"advice": "It isn\\u2019t true that this drug always works."}', False),
        ('{"advice": "The label says \\"this drug always works\\"."}', False),
    ],
)
def test_the_strings_of_a_json_reply_are_prose(written, edited):
    assert scrub(written).text == (written.replace("always", "typically") if edited else written)
