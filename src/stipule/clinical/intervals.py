"""95% confidence intervals from counts, and how they are written."""

from math import hypot, sqrt
from typing import NamedTuple

_Z = 1.959963984540054


class Estimate(NamedTuple):
    """A proportion, or a difference of two, with its limits."""

    value: float
    low: float
    high: float


def wilson(events: int, total: int) -> Estimate:
    """Wilson's score interval, without continuity correction."""
    centre = events + _Z**2 / 2
    spread = _Z * sqrt(events * (total - events) / total + _Z**2 / 4)
    low = (centre - spread) / (total + _Z**2) if events else 0.0
    high = (centre + spread) / (total + _Z**2) if events < total else 1.0
    return Estimate(events / total, low, high)


def newcombe(first: Estimate, second: Estimate) -> Estimate:
    """Newcombe's hybrid score interval for `first - second`, from their Wilson intervals."""
    difference = first.value - second.value
    return Estimate(
        difference,
        difference - hypot(first.value - first.low, second.high - second.value),
        difference + hypot(first.high - first.value, second.value - second.low),
    )


def percent(share: float) -> str:
    """Write a share to one decimal, or to more where it would round to none or all."""
    for digits in range(1, 12):
        text = f"{100 * share:.{digits}f}"
        if share in (0, 1) or float(text) not in (0, 100):
            break
    return text


def percent_interval(estimate: Estimate) -> str:
    """Write a proportion's limits."""
    return f"95% CI: {percent(estimate.low)}-{percent(estimate.high)}%"


def nnt_interval(benefit: Estimate) -> str:
    """Write the limits of the number needed to treat, where benefit is possible."""
    if benefit.low > 0:
        return f"95% CI: {1 / benefit.high:.1f}-{1 / benefit.low:.1f}"
    # A difference that spans zero inverts to a range through infinity, from benefit to harm.
    harm = f" to NNH {-1 / benefit.low:.1f}" if benefit.low else ""
    return f"95% CI: NNT {1 / benefit.high:.1f} to ∞{harm}"


def number_needed(benefit: Estimate) -> str:
    """Write the number needed to treat, or to harm where the treatment did worse."""
    if benefit.value < 0 and benefit.high < 0:
        limits = f"95% CI: {-1 / benefit.low:.1f}-{-1 / benefit.high:.1f}"
    else:
        limits = nnt_interval(benefit)
    if not benefit.value:
        return f"NNT: ∞ ({limits})"
    return f"{'NNT' if benefit.value > 0 else 'NNH'}: {1 / abs(benefit.value):.1f} ({limits})"
