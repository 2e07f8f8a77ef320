"""Confidence intervals: the formulas, and where they are written."""

import pytest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from stipule import InputError, scrub
from stipule.clinical.intervals import newcombe, number_needed, percent, wilson

SAMPLES = [(0, 1), (1, 1), (0, 20), (20, 20), (1, 29), (81, 263), (499_999, 1_000_000)]


@pytest.mark.parametrize("first", SAMPLES)
def test_the_formulas_agree_with_statsmodels(first):
    assert wilson(*first)[1:] == pytest.approx(proportion_confint(*first, method="wilson"))
    for second in SAMPLES:
        expected = confint_proportions_2indep(*first, *second, method="newcomb")
        assert newcombe(wilson(*first), wilson(*second))[1:] == pytest.approx(expected)


# The worked examples of Newcombe's two papers in Statistics in Medicine 17 (1998).
@pytest.mark.parametrize(
    ("sample", "limits"),
    [((81, 263), (0.2553, 0.3662)), ((15, 148), (0.0624, 0.1605)), ((0, 20), (0, 0.1611))],
)
def test_published_proportions(sample, limits):
    assert wilson(*sample)[1:] == pytest.approx(limits, abs=5e-5)


@pytest.mark.parametrize(
    ("first", "second", "limits"),
    [
        ((56, 70), (48, 80), (0.0524, 0.3339)),
        ((5, 56), (0, 29), (-0.0381, 0.1926)),
        ((0, 10), (0, 20), (-0.1611, 0.2775)),
        ((10, 10), (0, 20), (0.6791, 1)),
    ],
)
def test_published_differences(first, second, limits):
    assert newcombe(wilson(*first), wilson(*second))[1:] == pytest.approx(limits, abs=5e-5)


@pytest.mark.parametrize(
    ("treated", "control", "wording"),
    [
        ((56, 70), (48, 80), "NNT: 5.0 (95% CI: 3.0-19.1)"),
        ((48, 80), (56, 70), "NNH: 5.0 (95% CI: 3.0-19.1)"),
        ((5, 56), (0, 29), "NNT: 11.2 (95% CI: NNT 5.2 to ∞ to NNH 26.2)"),
        ((0, 10), (0, 20), "NNT: ∞ (95% CI: NNT 3.6 to ∞ to NNH 6.2)"),
    ],
)
def test_the_number_needed_to_treat(treated, control, wording):
    assert number_needed(newcombe(wilson(*treated), wilson(*control))) == wording


def test_rounding_never_claims_none_or_all():
    assert [percent(share) for share in (0, 0.0002, 0.9998, 1)] == ["0.0", "0.02", "99.98", "100.0"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It worked in 81 of 263 (30.8%).", "It worked in 81 of 263 (30.8%; 95% CI: 25.5-36.6%)."),
        ("0 of 20 patients improved.", "0 of 20 patients (0.0%; 95% CI: 0.0-16.1%) improved."),
        ("Sensitivity was 80% (56/70).", "Sensitivity was 80% (95% CI: 69.2-87.7%) (56/70)."),
        (
            "56 of 70 (80%) and 48 of 80 (60%) responded, an NNT of 5.",
            "56 of 70 (80%; 95% CI: 69.2-87.7%) and 48 of 80 (60%; 95% CI: 49.0-70.0%) responded, "
            "an NNT of 5 (95% CI: 3.0-19.1).",
        ),
    ],
)
def test_counts_in_the_text_get_an_interval(text, expected):
    assert scrub(text).text == expected


@pytest.mark.parametrize(
    "text",
    [
        "It is effective in 80% of patients.",
        "It worked in 81 of 263 patients (50%).",
        "It worked in 30 of 20 patients.",
        "The NNT is 12.",
    ],
)
def test_a_figure_without_sound_counts_gets_a_warning_only(text):
    result = scrub(text)
    assert (result.text, len(result.warnings)) == (text, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Blood pressure improved to 120/130.",
        "Pain improved to 3/10.",
        "It works for 9 out of 10 people.",
        "Symptoms improved on 3 of 7 days.",
        "She improved in 3/2024.",
        "Give 1 of the 2 inhalers for relief.",
    ],
)
def test_other_pairs_of_numbers_are_no_sample(text):
    assert scrub(text).text == text


def test_counts_in_a_record_follow_its_qualifier():
    trial = {"subject": "aspirin", "level": "rct", "events": 48, "total": 80}
    trial |= {"control_events": 56, "control_total": 70}
    assert scrub("Take aspirin.", evidence=[trial | {"outcome": "harm"}]).text == (
        "Take aspirin. Strong evidence supports the use of aspirin. "
        "Event rate 60.0% (95% CI: 49.0-70.0%), NNT: 5.0 (95% CI: 3.0-19.1)."
    )
    with pytest.raises(InputError, match="benefit or a harm"):
        scrub("Take aspirin.", evidence=[trial])


def test_a_tests_record_gives_sensitivity_and_specificity():
    record = {"subject": "rapid test", "level": "cohort", "true_positives": 56}
    record |= {"false_negatives": 14, "true_negatives": 20, "false_positives": 0}
    assert scrub("We use the rapid test.", evidence=[record]).text.endswith(
        "Sensitivity 80.0% (95% CI: 69.2-87.7%), Specificity 100.0% (95% CI: 83.9-100.0%)."
    )


@pytest.mark.parametrize("text", ["Avoid aspirin.", "Is aspirin right?", "Take ibuprofen."])
def test_a_qualifier_follows_only_a_statement_in_favour(text):
    assert scrub(text, evidence=[{"subject": "aspirin", "level": "rct"}]).text == text
