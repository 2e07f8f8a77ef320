"""A value that stands in the evidence, but for something else."""

import pytest

import stipule


@pytest.mark.parametrize(
    ("evidence", "claim", "right", "wrong"),
    [
        ("It costs 1 299 €.", "It costs {} euros.", "1299", "299"),
        ("Basic plan: $10\nPro plan: $30", "The Basic plan costs {}.", "$10", "$30"),
        ("It cut admissions by 30% and deaths by 12%.", "It cut deaths by {}.", "12%", "30%"),
        ("It cut admissions by 30% and deaths by 12%.", "It cut admissions by {}.", "30%", "12%"),
        ("Add .1/2 or 5 cups.", "Add {} cups.", "5", "6"),
    ],
)
def test_only_the_right_value_is_approved(evidence, claim, right, wrong):
    assert stipule.ground(claim.format(right), [evidence]).decision == "APPROVE"
    assert stipule.ground(claim.format(wrong), [evidence]).decision == "REVISE"
