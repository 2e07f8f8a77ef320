"""Section summaries: keep what each section's own text supports, and warn of the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from stipule.grounding.claims import SURE, Claim, Response
from stipule.grounding.entailment import ModelChoice
from stipule.grounding.faults import find_faults
from stipule.grounding.reading.evidence import read_evidence
from stipule.grounding.reading.lexicon import scan
from stipule.grounding.requests import Passage, Section
from stipule.grounding.scorer import Scorer, WeightsChoice
from stipule.io.validation import read
from stipule.runtime.errors import InputError
from stipule.runtime.repair.edits import changed

SKIPPED = "Section skipped: no usable text was provided."
VERY_SHORT = "Section very short: summary may be incomplete."
NOT_ENOUGH_DETAIL = (
    "The source text does not provide enough detail to summarize this section "
    "in strict evidence mode."
)
NOTHING_SUPPORTED = "Summary removed: the section's text supports none of it."

_NO_TEXT = "the section has no usable text"
_FEWEST_WORDS = 50


class SummariesData(TypedDict):
    """Checked sections as JSON."""

    validated_section_summaries: list[dict[str, Any]]
    global_warnings: list[str]


@dataclass(frozen=True, slots=True)
class CheckedSummaries:
    """The caller's sections, each with `warnings` and `removed`, and the warnings for them all."""

    validated_section_summaries: tuple[dict[str, Any], ...]
    global_warnings: tuple[str, ...]

    @property
    def clean(self) -> bool:
        """Whether nothing was removed, and nothing needs a warning."""
        sections = self.validated_section_summaries
        return not self.global_warnings and not any(section["removed"] for section in sections)

    def to_dict(self) -> SummariesData:
        """Return the result as JSON data."""
        return {
            "validated_section_summaries": [dict(s) for s in self.validated_section_summaries],
            "global_warnings": list(self.global_warnings),
        }


def check_summaries(
    section_summaries: Sequence[Mapping[str, Any]],
    evidence_mode: str = "normal",
    *,
    model: ModelChoice = None,
    threshold: float | None = None,
    weights: WeightsChoice = None,
) -> CheckedSummaries:
    """Check each summary against its `section_text`, and drop what that does not support.

    `normal` allows paraphrase, and `strict` keeps only what the text states.
    """
    if evidence_mode not in ("normal", "strict"):
        raise InputError(f"`evidence_mode` must be normal or strict, not {evidence_mode!r}")
    read(list[Section], section_summaries, "section_summaries")
    scorer = Scorer(model, threshold, weights)
    sections, global_warnings = [], []
    for at, section in enumerate(section_summaries):
        checked, warnings = _check_section(section, evidence_mode == "strict", scorer)
        earlier = [warning for warning in section.get("warnings") or () if warning not in warnings]
        sections.append(checked | {"warnings": earlier + warnings})
        global_warnings += [f"{title_of(section, at)}: {warning}" for warning in warnings]
    return CheckedSummaries(tuple(sections), tuple(global_warnings))


def title_of(section: Mapping[str, Any], position: int) -> str:
    """Name a section for a reader."""
    title = section.get("section_title") or section.get("section_id")
    return str(title or f"Section {position + 1}")


def _is_flagged(section: Mapping[str, Any], flag: str) -> bool:
    """Read a flag from `status`, as one text or a list, or from a field of its own."""
    status = section.get("status")
    flags = status if isinstance(status, list | tuple) else [status]
    return flag in flags or section.get(flag) is True


def _check_section(
    section: Mapping[str, Any], strict: bool, scorer: Scorer
) -> tuple[dict[str, Any], list[str]]:
    source, summary = section.get("section_text") or "", section.get("section_summary_text") or ""
    points, words = list(section.get("key_points") or ()), len(scan(source, "words")["word"])
    if not words or _is_flagged(section, "missing"):
        texts = [("section_summary_text", summary), *(("key_points", point) for point in points)]
        cuts = [(field, text, _NO_TEXT) for field, text in texts if text.strip()]
        return _rebuilt(section, "", [], cuts), [SKIPPED]

    evidence = read_evidence([Passage(source)])
    claims = _claims(Response(summary, evidence), len(points), strict, scorer)
    others = len(claims) + len(points) - 1
    failed = [claim for claim in claims if not claim.supported]
    cuts = [("section_summary_text", claim.text, str(claim.reason)) for claim in failed]
    summary = "" if failed and failed == claims else _without(summary, failed)
    for point in list(points):
        found = _claims(Response(point, evidence), others, strict, scorer)
        if reasons := [claim.reason for claim in found if claim.reason]:
            cuts.append(("key_points", point, reasons[0]))
            points.remove(point)
    warnings = [VERY_SHORT] if words < _FEWEST_WORDS or _is_flagged(section, "too_short") else []
    if not summary.strip() and not points and (strict or cuts):
        summary = NOT_ENOUGH_DETAIL if strict else summary
        warnings.append(NOT_ENOUGH_DETAIL if strict else NOTHING_SUPPORTED)
    return _rebuilt(section, summary, points, cuts), warnings


def _claims(response: Response, others: int, strict: bool, scorer: Scorer) -> list[Claim]:
    response.others = others
    find_faults(response, citations=False)  # A "[12]" is one of the paper's own references.
    for trace in response.traces if strict else ():
        # Strict mode refuses any value that is out of place, and any word that is new.
        doubts = (fault for fault in trace.faults if fault.kind.endswith("value"))
        trace.sure_fault = trace.sure_fault or next(doubts, None)
        stated = " ".join(sentence.text.lower() for sentence in trace.near)
        guesses = [
            word for word in trace.sentence.texts("speculation") if word.lower() not in stated
        ]
        for word in [*trace.new.values(), *guesses]:
            trace.report("new_words", SURE, None, f'"{word}"')
    return scorer.claims(response)


def _rebuilt(
    section: Mapping[str, Any], summary: str, points: list[str], cuts: list[tuple[str, str, str]]
) -> dict[str, Any]:
    removed = [{"field": field, "text": text, "reason": reason} for field, text, reason in cuts]
    rebuilt = {**section, "section_summary_text": summary, "removed": removed}
    return rebuilt if section.get("key_points") is None else rebuilt | {"key_points": points}


def _without(text: str, claims: list[Claim]) -> str:
    """Cut claims out of a text. A line that is left with only its list marker goes too."""
    for claim in reversed(claims):
        start, end = claim.start, len(text) - len(text[claim.end :].lstrip(" \t"))
        if text[end : end + 1] in ("", "\r", "\n"):
            line = text[:start].rpartition("\n")[2]
            is_bare = not any(map(str.isalpha, line))
            start -= len(line) if is_bare else len(line) - len(line.rstrip(" \t"))
            end = (text.find("\n", end) + 1 or end) if is_bare else end
        text = changed(text, [(start, end, "")])
    return text.strip() if claims else text
