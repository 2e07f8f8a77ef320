"""The gates that CI runs: 10 ms at the 99th percentile, and ratios that noise cannot trip."""

import statistics

import pytest
from common import RULES, bare_scanner, cost_ratio, fixer, read_replies
from workloads import checker, streamer

REPLIES = read_replies()
# Under twice what is measured; docs/performance.md has the figures.
MOST_BARE_SCANS = 12
MOST_CHECKS_FOR_A_FIX = 5
MOST_CHECKS_FOR_A_STREAM = 42


@pytest.mark.parametrize("reply", REPLIES, ids=lambda reply: reply["id"])
def test_the_99th_percentile_is_under_10_ms(benchmark, reply):
    options = {"blocks": reply.get("blocks")}
    result = benchmark.pedantic(RULES.check, (reply["text"], reply["mode"]), options, rounds=2000)
    assert result.valid == reply["valid"]
    assert statistics.quantiles(benchmark.stats.stats.data, n=100)[-1] < 0.010


def test_a_check_costs_few_bare_scans():
    scans = cost_ratio(checker(REPLIES), bare_scanner(REPLIES))
    print(f"\ncheck / bare scan: {scans:.1f}")
    assert scans < MOST_BARE_SCANS


def test_a_fix_costs_few_checks():
    checks = cost_ratio(fixer(REPLIES), checker(REPLIES))
    print(f"\nfix / check: {checks:.1f}")
    assert checks < MOST_CHECKS_FOR_A_FIX


def test_a_stream_costs_few_checks():
    checks = cost_ratio(streamer(REPLIES), checker(REPLIES), rounds=60)
    print(f"\nstream / check: {checks:.1f}")
    assert checks < MOST_CHECKS_FOR_A_STREAM
