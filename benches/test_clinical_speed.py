"""The time that the clinical gate takes for one reply."""

import pytest
from common import cost_ratio, word_counter
from workloads import PATIENT

from stipule import scrub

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
# Each with its status, and the most that it may cost in counts of its words.
REPLIES = {
    "no drug": (ADVICE.replace("acetaminophen 500 mg", "a short rest"), "passed", 4.5),
    "usual": (ADVICE, "passed", 10),
    "flagged": (ADVICE + "Ibuprofen always works and has no side effects.", "flagged", 36),
    "long": (ADVICE * 4, "passed", 7),
}


@pytest.mark.parametrize("name", REPLIES)
def test_scrub(benchmark, name):
    text, status, limit = REPLIES[name]
    assert benchmark(scrub, text, patient=PATIENT).status == status
    cost = cost_ratio(lambda: scrub(text, patient=PATIENT), word_counter(text), rounds=100)
    print(f"\nscrub / word count, {name}: {cost:.1f}")
    assert cost < limit
