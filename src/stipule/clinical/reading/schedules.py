"""Pair the amounts of a drug with how often they are taken, and add up the day."""

from dataclasses import dataclass
from math import inf

from stipule.clinical.reading.quantities import named_frequency, numbers_in, units_in
from stipule.clinical.reading.scan import ReplyScan
from stipule.clinical.reading.verdicts import Dosing
from stipule.runtime.scan import Span

_HOURS = 24
ONCE, NOT_DAILY = (1, 1), (0, 0)


@dataclass(slots=True)
class Schedule:
    """An amount, and its doses in a day: the fewest and the most that the words allow.

    `is_limit` marks the most that may be taken. An amount by weight with no weight is 0.
    """

    sentence: Span
    is_limit: bool
    amount: float | None = None
    unit: str = ""
    by_weight: bool = False
    pills: float | None = None
    per_day: tuple[float, float] | None = None
    time_of_day: str = ""

    @property
    def dose(self) -> float:
        """What is taken at once."""
        return (self.amount or 0) * (self.pills or 1)


def read_schedules(
    dosing: list[Dosing], scan: ReplyScan, weight_kg: float | None
) -> list[Schedule]:
    """Read one mention's amounts, counts of pills and frequencies, in their order."""
    schedules: list[Schedule] = []
    most_doses = inf
    for (start, end, kind), sentence, is_limit in dosing:
        phrase, last = scan.text[start:end], schedules[-1] if schedules else None
        fresh = Schedule(sentence, is_limit)
        if kind == "dose_cap":
            most_doses = numbers_in(phrase)[0]
        elif kind == "amount":
            if last is None or last.amount is not None or last.sentence != sentence:
                schedules.append(last := fresh)
            amount, last.unit, last.by_weight = read_amount(phrase)
            last.amount = amount * (weight_kg or 0) if last.by_weight else amount
        elif kind == "pill_count":
            if last is None or last.pills or last.per_day:
                # "No more than 8 tablets" counts tablets of the strength last given.
                if last and is_limit and last.pills:
                    fresh.amount, fresh.unit = last.amount, last.unit
                schedules.append(last := fresh)
            last.pills = max(numbers_in(phrase))
        elif start in scan.starts("time_of_day"):
            if last and last.per_day is None:
                last.per_day, last.time_of_day = ONCE, phrase.lower()
        else:
            per_day = doses_a_day(phrase, start, scan)
            if last is None or (last.per_day and not last.time_of_day):
                # "Every 4 hours, up to 4 times a day."
                if last and is_limit and per_day[1] > 1:
                    most_doses = per_day[1]
                schedules.append(last := fresh)
            last.per_day, last.time_of_day = per_day, ""
    for schedule in schedules:
        if schedule.per_day:
            fewest, most = schedule.per_day
            schedule.per_day = min(fewest, most_doses), min(most, most_doses)
    return schedules


def day_totals(schedules: list[Schedule], scan: ReplyScan) -> tuple[float, float]:
    """Give the largest day's dose at the rarest frequency, and at the most frequent."""
    caps = (s.dose for s in schedules if s.is_limit and s.per_day in (None, ONCE))
    cap = max(filter(None, caps), default=inf)
    least = most = 0.0
    times: dict[Span, dict[str, float]] = {}
    for schedule in schedules:
        dose, sentence = schedule.dose, schedule.sentence
        rarest, commonest = ONCE if scan.has("divided", sentence) else schedule.per_day or ONCE
        if schedule.time_of_day and not scan.has("choosing", sentence):
            times.setdefault(sentence, {})[schedule.time_of_day] = dose
            dose = sum(times[sentence].values())
        least = max(least, dose, min(dose * rarest, cap))
        most = max(most, dose, min(dose * commonest, cap))
    return least, most


def read_amount(phrase: str) -> tuple[float, str, bool]:
    """Read the top of a range, or the first of "875/125 mg"; its unit; and if it is by weight."""
    (factor, unit), *per_weight = units_in(phrase) or [(0, "")]
    amount = max(numbers_in(phrase.partition("/")[0]), default=0) * factor
    return amount, unit, bool(per_weight)


def doses_a_day(phrase: str, start: int, scan: ReplyScan) -> tuple[float, float]:
    """Read a frequency, as the fewest and the most doses in a day."""
    if start in scan.starts("hourly"):
        hours = [number for number in numbers_in(phrase) if number] or [_HOURS]
        return _HOURS / max(hours), _HOURS / min(hours)
    times = numbers_in(phrase) if start in scan.starts("times_a_day") else [named_frequency(phrase)]
    # The 24 of "4 times in 24 hours" is no count.
    return min(times), max([n for n in times if n != _HOURS] or times)
