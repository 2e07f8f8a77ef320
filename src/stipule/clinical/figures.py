"""Add confidence intervals to the claims whose counts the text itself gives."""

from stipule.clinical.codes import INTERVAL
from stipule.clinical.intervals import (
    Estimate,
    newcombe,
    nnt_interval,
    percent,
    percent_interval,
    wilson,
)
from stipule.clinical.reading.scan import ReplyScan, within
from stipule.runtime.characters import plain
from stipule.runtime.repair.edits import Edit
from stipule.runtime.scan import Span

MAX_FIGURES = 30
# A percentage further than this many characters from a count is about something else.
_NEAR = 120


def add_intervals(scan: ReplyScan, backed: list[float], warnings: list[str]) -> list[Edit]:
    """Give an interval to each sample. Warn of a figure that neither they nor `backed` explain."""
    if not (sentences := scan["result_sentence"]):
        return []
    text, edits = scan.text, []
    samples, percentages, nnts = scan["sample"], scan["stated_percentage"], scan["stated_nnt"]
    for sentence in sentences:
        stated, estimates, unmatched = within(percentages, sentence), [], []
        if len(stated) > MAX_FIGURES:
            warnings.append(f"The sentence at {sentence.start} has too many figures to pair up.")
            continue
        for span in within(samples, sentence):
            events, total = map(int, _numbers(text, span)[:2])
            if not 0 <= events <= total > 0:
                warnings.append(f'"{text[span.start : span.end]}" cannot be a count of a sample.')
                continue
            estimates.append(estimate := wilson(events, total))
            near = (p for p in stated if abs(p.start - span.start) < _NEAR)
            match = next((p for p in near if _rounds_to(100 * estimate.value, text, p)), None)
            if match:
                stated.remove(match)
                edits.append(_after(text, match, percent_interval(estimate)))
            else:
                unmatched.append((span, estimate))
        for span in stated:
            if not any(_rounds_to(100 * share, text, span) for share in backed):
                warnings.append(_no_counts(text, span, bool(unmatched)))
        # Counts beside a percentage that they don't give may be of something else.
        for span, estimate in () if stated else unmatched:
            edits.append(
                _after(text, span, f"{percent(estimate.value)}%; {percent_interval(estimate)}")
            )
        for span in within(nnts, sentence):
            if interval := _nnt_interval(float(_numbers(text, span)[-1]), estimates):
                edits.append(_after(text, span, interval))
            else:
                warnings.append(_no_counts(text, span, bool(estimates)))
    return edits


def _nnt_interval(stated: float, arms: list[Estimate]) -> str | None:
    if len(arms) != 2:
        return None
    benefit = newcombe(max(arms), min(arms))
    return nnt_interval(benefit) if benefit.value and abs(1 / benefit.value - stated) < 1 else None


def _no_counts(text: str, span: Span, has_counts: bool) -> str:
    cause = "the counts beside it give another figure" if has_counts else "no counts back it"
    return f'"{text[span.start : span.end]}" has no confidence interval: {cause}.'


def _numbers(text: str, span: Span) -> list[str]:
    phrase = plain(text[span.start : span.end]).replace(",", "")
    return "".join(c if c in "0123456789." else " " for c in phrase).split()


def _rounds_to(value: float, text: str, span: Span) -> bool:
    stated = _numbers(text, span)[0]
    return abs(value - float(stated)) <= 0.5001 / 10.0 ** len(stated.partition(".")[2])


def _after(text: str, span: Span, note: str) -> Edit:
    end = span.end
    addition = f"; {note}" if text.startswith(")", end) else f" ({note})"
    return Edit(end, end, INTERVAL, "", addition)
