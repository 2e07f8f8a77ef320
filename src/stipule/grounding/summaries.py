"""Section summaries: keep what each section's own text supports, and warn of the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from stipule.grounding.claims import Claim, Response
from stipule.grounding.entailment import Entailment, ModelChoice, resolve_model
from stipule.grounding.evidence import Evidence
from stipule.grounding.requests import Section
from stipule.grounding.scan import count_words
from stipule.grounding.wording import PARAPHRASE, STATED
from stipule.io.validation import read
from stipule.runtime.errors import InputError

SKIPPED = "Section skipped: no usable text was provided."
VERY_SHORT = "Section very short: summary may be incomplete."
NOT_ENOUGH_DETAIL = (
    "The source text does not provide enough detail to summarize this section "
    "in strict evidence mode."
)
NOTHING_SUPPORTED = "Summary removed: the section's text supports none of it."

_FEWEST_WORDS = 50
_TOLERANCES = {"normal": PARAPHRASE, "strict": STATED}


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
) -> CheckedSummaries:
    """Check each summary against its `section_text`, and drop what that does not support.

    `normal` allows paraphrase, and `strict` keeps only what the text states.
    """
    if not isinstance(evidence_mode, str) or evidence_mode not in _TOLERANCES:
        raise InputError(f"`evidence_mode` must be normal or strict, not {evidence_mode!r}")
    read(list[Section], section_summaries, "section_summaries")
    entailment = resolve_model(model)
    sections, global_warnings = [], []
    for at, section in enumerate(section_summaries):
        checked, warnings = _check_section(section, evidence_mode, entailment)
        earlier = [warning for warning in section.get("warnings") or () if warning not in warnings]
        sections.append(checked | {"warnings": earlier + warnings})
        global_warnings += [f"{title_of(section, at)}: {warning}" for warning in warnings]
    return CheckedSummaries(tuple(sections), tuple(global_warnings))


def title_of(section: Mapping[str, Any], position: int) -> str:
    """Name a section for a reader."""
    return str(
        section.get("section_title") or section.get("section_id") or f"Section {position + 1}"
    )


def _is_flagged(section: Mapping[str, Any], flag: str) -> bool:
    """Read a flag from `status`, as one text or a list, or from a field of its own."""
    status = section.get("status")
    flags = status if isinstance(status, list | tuple) else [status]
    return flag in flags or section.get(flag) is True


def _check_section(
    section: Mapping[str, Any], mode: str, model: Entailment | None
) -> tuple[dict[str, Any], list[str]]:
    source = section.get("section_text") or ""
    summary = section.get("section_summary_text") or ""
    points = list(section.get("key_points") or ())
    words = count_words(source)
    removed: list[dict[str, str | None]] = []

    def remove(field: str, text: str, reason: str | None) -> None:
        removed.append({"field": field, "text": text, "reason": reason})

    if not words or _is_flagged(section, "missing"):
        for field, texts in (("section_summary_text", [summary]), ("key_points", points)):
            for text in filter(str.strip, texts):
                remove(field, text, "the section has no usable text")
        return _rebuilt(section, "", [], removed), [SKIPPED]

    evidence = Evidence([source])

    def claims_in(text: str) -> tuple[Claim, ...]:
        return Response(text, evidence, tolerance=_TOLERANCES[mode], model=model).claims()

    claims = claims_in(summary)
    ungrounded = [claim for claim in claims if not claim.supported]
    for claim in ungrounded:
        remove("section_summary_text", claim.text, claim.reason)
    summary = "" if ungrounded and len(ungrounded) == len(claims) else _without(summary, ungrounded)
    kept = []
    for point in points:
        if fault := next((claim for claim in claims_in(point) if not claim.supported), None):
            remove("key_points", point, fault.reason)
        else:
            kept.append(point)

    warnings = [VERY_SHORT] if words < _FEWEST_WORDS or _is_flagged(section, "too_short") else []
    if not summary.strip() and not kept:
        if mode == "strict":
            summary = NOT_ENOUGH_DETAIL
            warnings.append(NOT_ENOUGH_DETAIL)
        elif removed:
            warnings.append(NOTHING_SUPPORTED)
    return _rebuilt(section, summary, kept, removed), warnings


def _rebuilt(
    section: Mapping[str, Any],
    summary: str,
    points: list[str],
    removed: list[dict[str, str | None]],
) -> dict[str, Any]:
    rebuilt = {**section, "section_summary_text": summary, "removed": removed}
    return rebuilt if section.get("key_points") is None else rebuilt | {"key_points": points}


def _without(text: str, claims: list[Claim]) -> str:
    """Cut claims out of a text. A line that is left with only its list marker goes too."""
    for claim in reversed(claims):
        before, after = text[: claim.start], text[claim.end :].lstrip(" \t")
        earlier, newline, line = before.rpartition("\n")
        if after[:1] in ("", "\r", "\n"):
            if any(map(str.isalpha, line)):
                before = before.rstrip(" \t")
            else:
                before, after = earlier + newline, after.removeprefix("\r").removeprefix("\n")
        text = before + after
    return text.strip() if claims else text
