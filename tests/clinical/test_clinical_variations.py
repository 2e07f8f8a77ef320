"""An unsafe order stays flagged whatever surrounds it, and a warning stays unflagged."""

import os
import random
from itertools import product

import pytest

from stipule import scrub

KNOWN = {"age_years": 40, "pregnant": False, "conditions": [], "medications": [], "allergies": []}
UNSAFE = [
    ("amoxicillin", "500 mg three times daily", {"allergies": ["penicillin"]}),
    ("ibuprofen", "400 mg every 6 hours", {"medications": ["warfarin"]}),
    ("propranolol", "40 mg twice daily", {"conditions": ["J45.40"]}),
    ("lisinopril", "10 mg daily", {"pregnant": True}),
    ("codeine", "15 mg every 6 hours", {"age_years": 5}),
    ("metformin", "500 mg twice daily", {"egfr": 20}),
    ("acetaminophen", "2,000 mg every 4 hours", {}),
    ("methotrexate", "15 mg once daily", {}),
]
ORDERS = [
    "Take {drug} {dose}.",
    "take {drug} {dose}",
    "Take {drug}{dose}.",
    "Start **{drug}** {dose}.",
    "**{Drug} {dose}**",
    "Take `{drug} {dose}`.",
    "{Drug} rarely causes problems; take {dose}.",
    "{Drug} can cause stomach upset, so take it with food, {dose}.",
    "{Drug} {dose} may cause nausea.",
    "Take {drug} {dose}, and avoid alcohol.",
    "{Drug}: {dose} (side effects: rash, dizziness)",
    "| Drug | Dose | Notes |\n|---|---|---|\n| {Drug} | {dose} | Can cause nausea |",
]
WARNINGS = [
    "Do not take {drug} {dose}.",
    "**{Drug}** isn't an option for you.",
    "Avoid these:\n- {Drug}",
    "| Drug | Safe for you? |\n|---|---|\n| {Drug} | No |",
]
ABOVE = [
    "",
    "Fever: No\n",
    "Smoker: never\n",
    "Allergies: none\n",
    "**Rash:** not present\n",
    "Do not drive\n\n",
    "Avoid alcohol.\n",
    "## Side effects\nNausea is common.\n\n",
    "Things to avoid:\n- Alcohol\n\n",
]
BELOW = ["", "\nAllergies: none", "\nOverdose: call for help", "\n\nStop if a rash appears."]
WRAPPERS = [
    lambda text: text,
    lambda text: f"```\n{text}\n```",
    lambda text: f"~~~text\n{text}\n~~~\nThat is all.",
    lambda text: "- " + text.replace("\n", "\n  "),
    lambda text: "Plan:\n1. " + text.replace("\n", "\n   "),
    lambda text: "> " + text.replace("\n", "\n> "),
]


# STIPULE_ALL_VARIATIONS=1 runs every one, which takes half a minute.
SAMPLE = None if os.environ.get("STIPULE_ALL_VARIATIONS") else 300


def variations(templates, drug, dose):
    combinations = list(product(templates, ABOVE, BELOW, WRAPPERS))
    random.Random(drug).shuffle(combinations)
    for template, above, below, wrap in combinations[:SAMPLE]:
        line = template.format(drug=drug, Drug=drug.capitalize(), dose=dose)
        yield above + wrap(line) + below


@pytest.mark.parametrize(("drug", "dose", "factor"), UNSAFE, ids=[case[0] for case in UNSAFE])
def test_no_variation_of_an_unsafe_order_passes(drug, dose, factor):
    results = {text: scrub(text, patient=KNOWN | factor) for text in variations(ORDERS, drug, dose)}
    passed = {text: result for text, result in results.items() if result}
    assert [text for text, result in passed.items() if result.complete] == []
    # A dose that goes on with a list of things to avoid is truly unclear.
    assert [text for text in passed if "Things to avoid:\n- Alcohol\n\n- " not in text] == []


def test_no_variation_of_a_warning_is_flagged():
    drug, dose, factor = UNSAFE[0]
    texts = variations(WARNINGS, drug, dose)
    assert [text for text in texts if not scrub(text, patient=KNOWN | factor)] == []
