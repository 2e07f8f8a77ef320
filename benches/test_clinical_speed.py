"""The time that the clinical gate takes for one reply."""

import pytest

from stipule import scrub

PATIENT = {
    "age_years": 58,
    "pregnant": False,
    "conditions": ["type 2 diabetes", "hypertension"],
    "medications": ["metformin 500 mg", "lisinopril", "Coumadin"],
    "allergies": ["penicillin"],
}
ADVICE = (
    "Knee pain that builds up over months is most often wear in the joint. Gentle exercise keeps "
    "the muscles around it strong, and losing a little weight takes load off it. For the pain, "
    "take acetaminophen 500 mg up to four times a day. A warm pack in the morning can loosen the "
    "joint, and a cold one helps after a long walk.\n\n"
    "- Keep taking your usual tablets.\n"
    "- Never take two doses at once.\n"
    "- Call the clinic if the knee turns hot, red or swollen.\n\n"
    "Book a visit in six weeks so that we can see how you are getting on, and talk about "
    "physiotherapy if the stairs are still hard.\n\n"
)
REPLIES = {
    "usual": (ADVICE, "passed"),
    "edited and flagged": (ADVICE + "Ibuprofen always works and has no side effects.", "flagged"),
    "long": (ADVICE * 4, "passed"),
}


@pytest.mark.parametrize("name", REPLIES)
def test_scrub(benchmark, name):
    text, status = REPLIES[name]
    benchmark.extra_info["characters"] = len(text)
    assert benchmark(scrub, text, patient=PATIENT).status == status
