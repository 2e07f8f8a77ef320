"""Evidence as products have it: passages with ids, JSON records and tool results."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stipule

PASSAGES = [
    {"id": "fees", "text": "A late return costs $2 a day."},
    {"id": 7, "text": "The reading room closes at 6 pm."},
    "Members may borrow 12 books.",
]
SHOPS = [
    {"name": "Alder Cycles", "rating": 4.5, "attributes": {"BikeRepair": True, "WiFi": None}},
    {"name": "Birch Wheels", "rating": 3.5, "attributes": {"BikeRepair": False, "WiFi": "free"}},
]


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ("A late return costs $2 a day [fees].", None),
        ("A late return costs $2 a day [1].", None),
        ("The reading room closes at 6 pm [7].", None),
        ("Members may borrow 12 books (passage 3).", None),
        ("Members may borrow 12 books [1-3].", None),
        ("Members may borrow 12 books [fees][3].", None),
        ("The reading room closes at 6 pm [2].", "there is no passage 2"),
        ("Members may borrow 12 books [LIB-LOAN-001].", "there is no passage LIB-LOAN-001"),
        ("A late return costs $2 a day [7].", "it is passage fees that says this"),
        ("According to passage 1, members may borrow 12 books.", "it is passage 3 that says this"),
    ],
)
def test_a_citation_names_an_id_or_else_a_position(response, reason):
    [claim] = stipule.ground(response, PASSAGES, threshold=0).claims
    assert claim.reason is None if reason is None else claim.reason.startswith(reason)


@pytest.mark.parametrize(
    "written", [list, lambda shops: [json.dumps({"results": shops}, indent=2)]]
)
@pytest.mark.parametrize(
    ("response", "is_true"),
    [
        ("Alder Cycles offers bike repair.", True),
        ("Birch Wheels does not offer bike repair.", True),
        ("Birch Wheels has free Wi-Fi.", True),
        ("Alder Cycles is rated 4.5.", True),
        ("Birch Wheels offers bike repair.", False),
        ("Alder Cycles has no bike repair.", False),
        ("Alder Cycles has no Wi-Fi.", False),
        ("Alder Cycles is rated 3.5.", False),
    ],
)
def test_false_denies_and_null_says_nothing(written, response, is_true):
    assert stipule.ground(response, written(SHOPS)).approved == is_true


TOOL_RESULTS = [
    {"day": "Friday", "rain_mm": 4, "ferry": {"running": True}, "storm_alert": {"active": False}},
    {"day": "Sunday", "rain_mm": 31, "ferry": {"running": False}, "storm_alert": {"active": True}},
    {"test": "Ferritin", "value": 11, "unit": "ng/mL"},
]


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        ("Sunday will have {} of rain.", "3.1 cm", "31 cm"),
        ("{} will have 4 mm of rain.", "Friday", "Sunday"),
        ("There is a storm alert on {}.", "Sunday", "Friday"),
        ("Ferritin is 11 {}.", "ng/mL", "mg/mL"),
    ],
)
def test_a_record_has_its_unit_in_a_key_and_is_known_by_its_texts(claim, right, wrong):
    assert stipule.ground(claim.format(right), TOOL_RESULTS).approved
    assert not stipule.ground(claim.format(wrong), TOOL_RESULTS).approved


def test_brackets_cite_only_what_looks_like_an_id():
    passages = [{"id": "doc_1", "text": "Members may borrow 12 books."}]
    reasons = [
        stipule.ground(f"Members may borrow 12 books [{mark}].", passages).claims[0].reason
        for mark in ("doc_1", "sic", "doc_6")
    ]
    assert reasons == [None, None, "there is no passage doc_6"]


def test_a_claim_points_into_the_json():
    text = json.dumps(SHOPS[1])
    [claim] = stipule.ground("Birch Wheels offers bike repair.", [text]).claims
    assert claim.evidence.text == '"BikeRepair": false'
    assert text[claim.evidence.start : claim.evidence.end] == claim.evidence.text


_WORDS = st.sampled_from(["name", "id", "text", "WiFi", "", "no", "$5", "{", "[]", '"\\', "\n```"])
_VALUES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | _WORDS
_JSON = st.recursive(
    _VALUES, lambda inner: st.lists(inner) | st.dictionaries(_WORDS, inner), max_leaves=8
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(_JSON, max_size=3) | st.dictionaries(_WORDS, _JSON, max_size=3))
def test_any_json_is_evidence(record):
    verdict = stipule.ground("It has no WiFi and costs $6,137.25.", [record])
    assert verdict.decision in ("REVISE", "RETRY")


def test_a_record_that_is_not_json_is_named():
    with pytest.raises(stipule.InputError, match=r"`evidence\[1\]` is not JSON data"):
        stipule.ground("It is red.", ["It is red.", {"colour": object()}])
