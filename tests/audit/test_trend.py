"""A change is reported only when the counts support it."""

import random

import pytest
from audited import day

from stipule.audit.trend import Count, trend_of


def counts(failures, size=1000, group="m", first=0):
    return [Count(day(first + n), group, size, failed) for n, failed in enumerate(failures)]


def drawn(shares, size, seed):
    chance = random.Random(seed).random
    return counts([sum(chance() < share for _ in range(size)) for share in shares], size)


@pytest.mark.parametrize(
    ("failures", "verdict", "since"),
    [
        ([100] * 15 + [160] * 15, "worse", 15),
        ([160] * 15 + [100] * 15, "better", 15),
        ([100] * 29 + [300], "worse", 29),
        ([100, 300], "worse", 1),
        ([0] * 9 + [20], "worse", 9),
        ([1000] * 5 + [0] * 5, "better", 5),
        ([100, 150, 200, 250, 300, 350, 400, 450], "worse", 4),
        ([100] * 15 + [300] * 11 + [100] * 4, "better", 26),
        ([100] * 10 + [400] * 10 + [350] * 10, "worse", 10),
        ([100] * 20 + [600] + [100] * 9, "steady", None),
        ([100, 100, 100, 100, 100, 200, 200] * 4, "steady", None),
        ([0] * 9 + [2], "steady", None),
        ([100, 120], "steady", None),
        ([0] * 10, "steady", None),
        ([1000] * 10, "steady", None),
        ([500], "too few", None),
        ([], "no dates", None),
    ],
)
def test_the_verdict_and_its_day(failures, verdict, since):
    trend = trend_of(counts(failures))
    assert (trend.verdict, trend.change and trend.change[1].first) == (
        verdict,
        since and day(since),
    )


def test_a_few_replies_show_nothing():
    assert trend_of(counts([0, 29], size=29)).verdict == "too few"
    assert trend_of(counts([0, 30], size=30)).verdict == "worse"


def test_more_traffic_in_a_strict_mode_is_no_change():
    mixed = counts([10] * 10, group="easy") + counts([500] * 5, group="strict", first=5)
    assert trend_of(mixed).verdict == "steady"
    assert trend_of(count._replace(group=None) for count in mixed).verdict == "worse"


@pytest.mark.parametrize(("share", "size"), [(0.005, 100), (0.1, 10), (0.5, 40)])
def test_chance_alone_is_seldom_taken_for_a_change(share, size):
    verdicts = [trend_of(drawn([share] * 30, size, seed)).verdict for seed in range(200)]
    assert verdicts.count("steady") >= 198


def test_a_doubling_among_some_thousand_replies_is_found():
    shares = [0.1] * 15 + [0.2] * 15
    assert {trend_of(drawn(shares, 100, seed)).verdict for seed in range(50)} == {"worse"}
