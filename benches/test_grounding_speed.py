"""The exact tier's time for a 300-word response, as the evidence grows."""

import random

import pytest
from common import cost_ratio, word_counter

import stipule

FILLER = [
    "Reviewers praised the keyboard, although several found the speakers thin at high volume.",
    "The case is made of recycled aluminium and opens with one hand.",
    "Owners can replace the battery themselves, and spare parts are sold by the maker.",
    "The fan stays silent during office work but becomes audible in long video calls.",
]


def catalogue(words):
    """Make product pages of about 100 words each, and a true sentence or two about each."""
    chance = random.Random(7)
    pages, claims = [], []
    while sum(len(page.split()) for page in pages) < words:
        brand = "".join(chance.choice("bdklmnrstv") + chance.choice("aeiou") for _ in range(4))
        name = f"{brand.title()} {chance.randint(11, 17)}"
        price, weight = chance.randint(400, 2400), chance.randint(9, 25) / 10
        hours = chance.randint(6, 20)
        pages.append(
            f"The {name} laptop costs ${price:,}. It weighs {weight} kg, has 16 GB of RAM and a "
            f"battery that lasts {hours} hours. It has no touchscreen. It was released on "
            f"{chance.randint(1, 28)} March 2025. {' '.join(chance.sample(FILLER, 4))}"
        )
        claims.append(
            f"The {name} costs {price} dollars and weighs {weight} kg. "
            f"Its battery lasts {hours} hours, but it does not have a touchscreen."
        )
    return pages, claims


@pytest.mark.parametrize(("words", "limit"), [(2_500, 36), (10_000, 18), (40_000, 34)])
def test_a_300_word_response(benchmark, words, limit):
    evidence, claims = catalogue(words)
    response = "\n\n".join(claims[:14])
    assert len(response.split()) >= 300

    def ground():
        return stipule.ground(response, evidence, query="Tell me about these laptops.")

    assert benchmark(ground).approved
    cost = cost_ratio(ground, word_counter(response, *evidence), rounds=15, repeats=1)
    print(f"\nground / word count, {words:,} words: {cost:.1f}")
    assert cost < limit
