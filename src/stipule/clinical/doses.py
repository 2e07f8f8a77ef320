"""Compare the day's dose of each advised drug with the dose table."""

from collections.abc import Iterator
from math import inf

from stipule.clinical.codes import CODES, DOSE
from stipule.clinical.factors import Factors
from stipule.clinical.patient import not_given
from stipule.clinical.reading.mentions import Advice
from stipule.clinical.reading.quantities import numbers_in, units_in
from stipule.clinical.reading.scan import ReplyScan
from stipule.clinical.reading.schedules import (
    NOT_DAILY,
    Schedule,
    day_totals,
    doses_a_day,
    read_amount,
    read_schedules,
)
from stipule.clinical.reading.verdicts import Mention
from stipule.clinical.result import Contraindication
from stipule.clinical.tables.indexing import INJECTION, ORAL, DoseLimit
from stipule.clinical.tables.lookup import Lookup
from stipule.clinical.tables.names import Entry
from stipule.runtime.scan import Span

SEVERITY = CODES["tables"]["doses"]["severity"]
# Sums of decimal fractions are not exact, and equal is not above.
_ROUNDING = 1 + 1e-9


def find_excessive_doses(
    advice: Advice, scan: ReplyScan, factors: Factors, tables: Lookup
) -> list[Contraindication]:
    """Flag each day's dose above the maximum, and each weekly drug that is given daily."""
    flags: dict[Entry, Contraindication] = {}
    for drug, flag in _excesses(advice.advised, scan, factors, tables):
        flags.setdefault(drug, flag)
    for drug, flag in _excesses(advice.unclear, scan, factors, tables):
        if drug not in flags:
            subject, _, details = flag.details.partition(": ")
            factors.doubt(drug, DOSE, subject, details)
    return list(flags.values())


def could_exceed(drugs: list[Entry], scan: ReplyScan, tables: Lookup) -> bool:
    """Whether the reply's largest amount, at its highest frequency, is over any drug's limit."""
    limits = [limit for drug in drugs for limit in tables.dose_limits(drug)]
    weekly = [limit.weekly_from for limit in limits if limit.weekly_from is not None]
    if not limits or not (0 in weekly or scan["amount"]):
        return False
    if weekly and scan["stated_frequency"]:
        return True
    amounts, counts, frequencies = (
        [(scan.text[start:end], start) for start, end, _ in scan[name]]
        for name in ("amount", "pill_count", "stated_frequency")
    )
    if any(len(units_in(phrase)) != 1 for phrase, _ in amounts):
        return True
    largest = max((read_amount(phrase)[0] for phrase, _ in amounts), default=0)
    largest *= max([1, *(max(numbers_in(phrase)) for phrase, _ in counts)])
    largest *= max([1, len(frequencies), *(doses_a_day(*found, scan)[1] for found in frequencies)])
    return any(largest > (limit.max_daily or inf) for limit in limits)


def dose_flags_for(subject: str, tables: Lookup) -> list[Contraindication]:
    """List the flags that could have a subject such as "ibuprofen at 4,800 mg a day"."""
    name, _, dose = subject.removesuffix(" given daily").partition(" at ")
    drug, totals = tables.drugs.find(name), numbers_in(dose)
    limits = tables.dose_limits(drug) if drug else []
    flags = [_given_daily(name, limit) for limit in limits]
    return flags + [_above(name, t, limit) for limit in limits if limit.max_daily for t in totals]


def _excesses(
    mentions: list[Mention], scan: ReplyScan, factors: Factors, tables: Lookup
) -> Iterator[tuple[Entry, Contraindication]]:
    # A limit in one place caps the dose in another, so a drug's mentions are taken together.
    by_drug: dict[tuple[Entry, str], list[Schedule]] = {}
    for mention in mentions:
        if mention.dosing and not mention.use.local:
            route = INJECTION if scan.has("injected", mention.sentence) else ORAL
            own = read_schedules(mention.dosing, scan, factors.weight_kg)
            by_drug.setdefault((mention.use.drug, route), []).extend(own)
    for (drug, route), schedules in by_drug.items():
        limits = [limit for limit in tables.dose_limits(drug) if limit.route in ("", route)]
        if limits and not factors.weight_kg and any(s.by_weight for s in schedules):
            factors.unchecked.append(not_given("weight_kg"))
        weekly = next((limit for limit in limits if limit.weekly_from is not None), None)
        if weekly and _is_daily(schedules, weekly):
            yield drug, _given_daily(drug.name, weekly)
        # The first row for each unit is the one that counts.
        for unit, limit in {row.unit: row for row in limits[::-1] if row.max_daily}.items():
            own = [schedule for schedule in schedules if schedule.unit == unit]
            if flag := _over_the_maximum(drug.name, own, limit, scan, factors):
                yield drug, flag


def _over_the_maximum(
    name: str, schedules: list[Schedule], limit: DoseLimit, scan: ReplyScan, factors: Factors
) -> Contraindication | None:
    maximum = limit.max_daily or inf
    least, most = day_totals(schedules, scan)
    loading = any(scan.has("loading", schedule.sentence) for schedule in schedules)
    if least > maximum * _ROUNDING and not loading:
        return _above(name, least, limit)
    if most > maximum * _ROUNDING:
        factors.warnings.append(
            f"The text allows up to {_figure(most)} {limit.unit} of {name} a day; "
            f"the usual maximum is {_figure(maximum)} {limit.unit}."
        )
    return None


def _is_daily(schedules: list[Schedule], limit: DoseLimit) -> bool:
    """In "once a week, in three doses every 12 hours", the later words only divide the dose."""
    weekly: set[Span] = set()
    for schedule in schedules:
        if schedule.per_day == NOT_DAILY:
            weekly.add(schedule.sentence)
        elif schedule.per_day and not schedule.time_of_day and schedule.sentence not in weekly:
            same_unit = schedule.unit == limit.unit
            if not limit.weekly_from or (same_unit and schedule.dose >= limit.weekly_from):
                return True
    return False


def _figure(amount: float) -> str:
    return f"{amount:,.3f}".rstrip("0").rstrip(".")


def _above(name: str, total: float, limit: DoseLimit) -> Contraindication:
    most = f"{_figure(limit.max_daily or 0)} {limit.unit}"
    subject = f"{name} at {_figure(total)} {limit.unit} a day"
    details = f"{subject}: The adult maximum is {most}. {limit.details}"
    return Contraindication(DOSE, SEVERITY, details, limit.recommendation, limit.source)


def _given_daily(name: str, limit: DoseLimit) -> Contraindication:
    details = f"{name} given daily: {limit.details}"
    return Contraindication(DOSE, SEVERITY, details, limit.recommendation, limit.source)
