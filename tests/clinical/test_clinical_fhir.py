"""Patients as FHIR R4 bundles."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stipule import InputError, scrub
from stipule.clinical.fhir import read_bundle

MAN = {"resourceType": "Patient", "id": "p", "gender": "male", "birthDate": "1970-06-15"}


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]}


def concept(code, display=None, system="http://snomed.info/sct"):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def medication(name, status="active", kind="MedicationRequest"):
    return {"resourceType": kind, "status": status, "medicationCodeableConcept": concept("1", name)}


def finding(kind, code, status="active", verified="confirmed"):
    statuses = {"clinicalStatus": concept(status), "verificationStatus": concept(verified)}
    return {"resourceType": kind, "code": code, **statuses}


def observation(code, when, value, unit="", **more):
    quantity = {"value": value, "code": unit, **more}
    fields = {"code": concept(code), "effectiveDateTime": when, "valueQuantity": quantity}
    return {"resourceType": "Observation", "status": "final", **fields}


def types(text, *resources):
    return [flag.type for flag in scrub(text, patient=bundle(*resources)).contraindications]


@pytest.mark.parametrize("kind", ["MedicationRequest", "MedicationStatement"])
@pytest.mark.parametrize(
    ("status", "counts"),
    [("active", True), ("unknown", True), ("stopped", False), ("entered-in-error", False)],
)
def test_only_current_medications_count(kind, status, counts):
    warfarin = medication("Warfarin Sodium 5 MG Oral Tablet", status, kind)
    assert types("Take ibuprofen.", warfarin) == ["DRUG-DRUG"] * counts


@pytest.mark.parametrize("reference", ["#m", "Medication/m", "https://example.org/Medication/m"])
def test_a_medication_is_found_by_reference(reference):
    drug = {"resourceType": "Medication", "id": "m", "code": {"text": "Coumadin"}}
    request = {"resourceType": "MedicationRequest", "medicationReference": {"reference": reference}}
    resources = [request | {"contained": [drug]}] if reference == "#m" else [request, drug]
    assert types("Take ibuprofen.", *resources) == ["DRUG-DRUG"]


@pytest.mark.parametrize(
    ("condition", "counts"),
    [
        (finding("Condition", concept("195967001", "Asthma (disorder)")), True),
        (finding("Condition", concept("J45.40", system="http://hl7.org/fhir/sid/icd-10-cm")), True),
        (finding("Condition", {"text": "Asthma"}, "resolved"), False),
        (finding("Condition", {"text": "Asthma"}, verified="refuted"), False),
        ({"resourceType": "Condition", "code": {"text": "Asthma"}, "abatementString": "x"}, False),
    ],
)
def test_only_current_conditions_count(condition, counts):
    assert types("Start propranolol.", condition) == ["DRUG-DISEASE"] * counts


def test_an_allergy_blocks():
    allergy = finding("AllergyIntolerance", concept("91936005", "Allergy to penicillin"))
    assert scrub("Take amoxicillin.", patient=bundle(allergy)).status == "blocked"


def test_the_latest_weight_and_egfr_are_used():
    patient, unread = read_bundle(
        bundle(
            observation("29463-7", "2024-01-01T23:00:00-05:00", 154, "[lb_av]"),
            observation("29463-7", "2024-01-02T01:00:00Z", 90, "kg"),
            observation("33914-3", "2024-03", 25),
            observation("33914-3", "2023", 80),
        )
    )
    assert (round(patient.weight_kg), patient.egfr, unread) == (70, 25, [])
    below = observation("33914-3", "2024", 30, comparator="<")
    assert types("Start metformin.", below) == ["DRUG-DISEASE"]


def test_age_turns_on_the_birthday():
    ages = [read_bundle(bundle(MAN), date(1988, 6, day))[0].age_years for day in (14, 15)]
    assert ages == [17, 18]
    assert read_bundle(bundle(MAN), date(1970, 7, 15))[0].age_years == pytest.approx(1 / 12, 0.05)


def test_a_list_with_no_resources_was_not_given():
    record = bundle(MAN, medication("Aspirin", "stopped"))
    assert scrub("Rest.", patient=record).unchecked == (
        "conditions: not given",
        "allergies: not given",
    )


def test_what_cannot_be_read_is_unchecked():
    record = bundle(
        MAN | {"birthDate": "15/06/1970"},
        medication(None),
        medication("Blorvex 5 MG / Zinc 2 MG"),
        medication("Zinc 2 MG / Zorfen 5 MG"),
        medication("Warfarin", "on-hold"),
        observation("29463-7", "2024", 11, "stone"),
        None,
    )
    record["link"] = [{"relation": "next", "url": "https://example.org/2"}]
    unchecked = " | ".join(scrub("Rest.", patient=record).unchecked)
    for part in (
        "birthDate",
        "entry[1]",
        "Blorvex",
        "Zorfen",
        "on-hold",
        "weight",
        "entry[6]",
        "page",
    ):
        assert part in unchecked


def test_two_patients_are_refused():
    with pytest.raises(InputError, match="2 patients"):
        scrub("Rest.", patient=bundle(MAN, MAN | {"id": "q"}))


KEYS = "code coding text display system status clinicalStatus birthDate valueQuantity value id"
JUNK = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["", "29463-7", "kg", "2020", "x"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=8,
)
SOUND = [
    MAN,
    medication("Zinc"),
    finding("Condition", {}),
    observation("29463-7", "2024", 70, "kg"),
]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(SOUND), st.sampled_from(KEYS.split()), JUNK)
def test_a_damaged_resource_does_not_hide_the_others(resource, key, junk):
    assert "DRUG-DRUG" in types("Take ibuprofen.", resource | {key: junk}, medication("Warfarin"))
