"""Values in any spelling, and in their places. Only sure faults count here."""

# One case to a line reads best.
# ruff: noqa: E501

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
        ("The hall seats 2,506 guests.", "The hall seats {} guests.", "two thousand five hundred and six", "two thousand"),
        ("The fund holds $4.2m.", "The fund holds {}.", "4,200,000 dollars", "$4.2bn"),
        ("The fund holds $2,499,999.", "The fund holds {}.", "$2.5 million", "$2,500,000"),
        ("The error rate is 4e-06.", "The error rate is {}.", "0.000004", "6"),
        ("Bake at 180°C.", "Bake at {}.", "356°F", "180°F"),
        ("The limit is 2000 mg.", "The limit is {}.", "2 g", "2000 mcg"),
        ("Give 5 mg twice a day.", "Give 5 mg {}.", "b.i.d.", "TID"),
        ("Give 5 mg twice a day.", "Give 5 mg {}.", "every 12 hours", "daily"),
        ("Give 5 mg twice a day.", "Give {} per day.", "10 mg", "5 mg"),
        ("Inject 80 mg every four weeks.", "Inject 80 mg {}.", "q4w", "q2w"),
        ("Give 15 mg per kilogram.", "Give {}.", "15 mg/kg", "15 mg"),
        ("Give 50 mg.", "Give {}.", "50 mg", "50 mg/kg"),
        ("Treat at 7 mmol/L or higher.", "Treat at {} 7 mmol/L.", "≥", "<"),
        ("Take at most 8 tablets.", "Take {} 8 tablets.", "no more than", "no less than"),
        ("The desk was $300 and is now $240.", "The desk costs {}.", "$240", "$300"),
        ("Rash and fever occurred in 4% and 9%, respectively.", "Fever occurred in {}.", "9%", "4%"),
        ("Give cefalexin 500 mg.", "Give {} 500 mg.", "cefalexin", "zorbacillin"),
        ("Files are limited to 25 MB.", "Files can be up to {}.", "25 megabytes", "25 GB"),
        ("Take no more than 300 mg.", "Take no more than {}.", "0.3 g", "400 mg"),
        ("The desk costs $849.", "The desk costs under {}.", "$900", "$800"),
        ("There is a monthly fee of $12.", "There is {} fee of $12.", "a monthly", "an annual"),
        ("You may send 60 requests per minute.", "You may send 60 requests per {}.", "minute", "second"),
        ("In type 2 diabetes, start at 4 mg.", "Start at {}.", "4 mg", "2 mg"),
        ("Adults take 30 mg every 2 weeks. Children take 30 mg every 4 weeks.", "Adults take 30 mg {}.", "q2w", "q4w"),
        ("The two-year loan costs 4.8%. The five-year loan costs 4.3%.", "The two-year loan costs {}.", "4.8%", "4.3%"),
        ("You earn 3% back on food, and 2% on fuel.", "You earn {} back on fuel.", "2%", "3%"),
        ("Boats are not carried on the ferry.", "Boats {} carried on the ferry.", "aren't", "are"),
        ("The saver ticket is non-refundable.", "The saver ticket is {}.", "not refundable", "refundable"),
        ("Cough was more common with ramipril than with losartan.", "Cough was more common with {}.", "ramipril than with losartan", "losartan than with ramipril"),
        ("Give apixaban 5 mg.", "## {} dosing\n\n- Give 5 mg.", "Apixaban", "Rivaroxaban"),
        ("We do not ship to Guam.", "Sorry, we {} to Guam.", "don't ship", "ship"),
        ("See https://a.example/x_(y).", "See [it]({}).", "https://a.example/x_(y)", "https://a.example/x"),
    ],
)  # fmt: skip
def test_only_the_right_value_passes(evidence, claim, right, wrong):
    assert stipule.ground(claim.format(right), [evidence]).issues == ()
    assert stipule.ground(claim.format(wrong), [evidence], threshold=0).claims[0].support == 0
